package selection

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
)

func invalidValues(count int) *metav1.LabelSelector {
	values := []string{"valid"}
	for i := range count {
		values = append(values, fmt.Sprint("!", i))
	}
	return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "a", Operator: metav1.LabelSelectorOpIn, Values: values}}}
}

func TestOnlyTheFirstInvalidValueIsTold(t *testing.T) {
	selector := invalidValues(300)
	spec := &scheduling.PlacementSpec{NamespaceSelector: selector, LocationSelectors: []metav1.LabelSelector{*selector}}
	_, namespaces := Namespaces(spec)
	_, locations := Locations(spec)
	_, targets := Targets(&scheduling.Location{Spec: scheduling.LocationSpec{InstanceSelector: selector}})
	for name, err := range map[string]error{"namespaces": namespaces, "Locations": locations, "targets": targets} {
		if text := fmt.Sprint(err); !strings.Contains(text, `"!0"`) || strings.Contains(text, `"!1"`) {
			t.Errorf("a selector of %s: got %d bytes: %.200s", name, len(text), text)
		}
	}
}

func BenchmarkInvalidSelector(b *testing.B) {
	spec := &scheduling.PlacementSpec{LocationSelectors: []metav1.LabelSelector{*invalidValues(15_000)}}
	for b.Loop() {
		if _, err := Locations(spec); err == nil {
			b.Fatal("it is accepted")
		}
	}
}
