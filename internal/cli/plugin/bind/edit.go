package bind

import (
	"fmt"

	"github.com/kcp-dev/logicalcluster/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
)

// Edit names a Placement and the fields to set in it. Other fields stay as they are.
type Edit struct {
	Name    string
	changes []func(*scheduling.PlacementSpec)
}

// SetLocationWorkspace sets where the Locations are. The empty path is the provider.
func (e *Edit) SetLocationWorkspace(path logicalcluster.Path) {
	e.changes = append(e.changes, func(spec *scheduling.PlacementSpec) { spec.LocationWorkspace = path.String() })
}

// SetLocationSelectors sets alternatives in kubectl's syntax. An empty one selects every Location.
func (e *Edit) SetLocationSelectors(texts []string) error {
	var selectors []metav1.LabelSelector
	for _, text := range texts {
		selector, err := parseSelector(text)
		if err != nil {
			return err
		}
		if selector != nil {
			selectors = append(selectors, *selector)
		}
	}
	if len(selectors) < len(texts) {
		selectors = nil
	}
	e.changes = append(e.changes, func(spec *scheduling.PlacementSpec) { spec.LocationSelectors = selectors })
	return nil
}

// SetNamespaceSelector sets a selector in kubectl's syntax. An empty one selects every namespace.
func (e *Edit) SetNamespaceSelector(text string) error {
	selector, err := parseSelector(text)
	if err != nil {
		return err
	}
	e.changes = append(e.changes, func(spec *scheduling.PlacementSpec) { spec.NamespaceSelector = selector })
	return nil
}

func (e *Edit) apply(spec *scheduling.PlacementSpec) {
	for _, change := range e.changes {
		change(spec)
	}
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

// parseSelector differs from metav1.ParseToLabelSelector in that it takes "!=",
// and keeps both halves of "a=1,a=2".
func parseSelector(text string) (*metav1.LabelSelector, error) {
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
