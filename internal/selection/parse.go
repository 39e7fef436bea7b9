package selection

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
)

// parse stops at the first invalid value. Kubernetes' own parser gathers an error for
// each, and takes time by the square of their number to put them into words.
func parse(selector *metav1.LabelSelector) (labels.Selector, error) {
	if selector == nil {
		return labels.Nothing(), nil
	}
	for i, expression := range selector.MatchExpressions {
		for j, value := range expression.Values {
			if problems := validation.IsValidLabelValue(value); len(problems) > 0 {
				return nil, fmt.Errorf("matchExpressions[%d].values[%d]: %.64q: %s", i, j, value, problems[0])
			}
		}
	}
	return metav1.LabelSelectorAsSelector(selector)
}
