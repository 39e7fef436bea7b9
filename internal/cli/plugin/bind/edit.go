package bind

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
)

// Edit names a Placement, and says how to change it.
type Edit struct {
	Name string
	// Change is nil to leave the spec as it is.
	Change func(*scheduling.PlacementSpec)
}

// ParseAlternatives reads selectors of which any may match. If one is empty it returns none, which selects everything.
func ParseAlternatives(texts []string) ([]metav1.LabelSelector, error) {
	var selectors []metav1.LabelSelector
	for _, text := range texts {
		selector, err := ParseSelector(text)
		if err != nil {
			return nil, err
		}
		if selector != nil {
			selectors = append(selectors, *selector)
		}
	}
	if len(selectors) < len(texts) {
		return nil, nil
	}
	return selectors, nil
}

var operators = map[selection.Operator]metav1.LabelSelectorOperator{
	selection.Equals:       metav1.LabelSelectorOpIn,
	selection.DoubleEquals: metav1.LabelSelectorOpIn,
	selection.In:           metav1.LabelSelectorOpIn,
	selection.NotEquals:    metav1.LabelSelectorOpNotIn,
	selection.NotIn:        metav1.LabelSelectorOpNotIn,
	selection.Exists:       metav1.LabelSelectorOpExists,
	selection.DoesNotExist: metav1.LabelSelectorOpDoesNotExist,
}

// ParseSelector reads kubectl's syntax. It differs from metav1.ParseToLabelSelector
// in that it takes "!=", and keeps both halves of "a=1,a=2".
func ParseSelector(text string) (*metav1.LabelSelector, error) {
	requirements, err := labels.ParseToRequirements(text)
	if err != nil {
		return nil, fmt.Errorf("%q: %w", text, err)
	}
	if len(requirements) == 0 {
		return nil, nil //nolint:nilnil // In a Placement, no selector selects everything.
	}
	selector := &metav1.LabelSelector{}
	for _, r := range requirements {
		operator, known := operators[r.Operator()]
		if !known {
			return nil, fmt.Errorf("%q: a Placement cannot compare with < or >", text)
		}
		values := r.Values().List()
		if _, taken := selector.MatchLabels[r.Key()]; !taken && operator == metav1.LabelSelectorOpIn && len(values) == 1 {
			selector.MatchLabels = labels.Merge(selector.MatchLabels, labels.Set{r.Key(): values[0]})
			continue
		}
		selector.MatchExpressions = append(selector.MatchExpressions,
			metav1.LabelSelectorRequirement{Key: r.Key(), Operator: operator, Values: values})
	}
	return selector, nil
}
