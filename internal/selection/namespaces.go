package selection

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
)

// Namespaces returns the namespace selector that a spec asks for, or nil and why it is invalid.
func Namespaces(spec *scheduling.PlacementSpec) (*metav1.LabelSelector, error) {
	if spec.NamespaceSelector.Size() == 0 {
		// Newer releases of kcp put this namespace of their own in every workspace.
		return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: []string{metav1.NamespaceSystem}},
		}}, nil
	}
	if _, err := parse(spec.NamespaceSelector); err != nil {
		return nil, err
	}
	return spec.NamespaceSelector, nil
}

// Parse parses a namespace selector. One that is nil or invalid selects nothing.
func Parse(selector *metav1.LabelSelector) labels.Selector {
	parsed, err := parse(selector)
	if err != nil {
		return labels.Nothing()
	}
	return parsed
}

// Lists reports whether a Placement's status lists a target, in any role.
func Lists(p *scheduling.Placement, target types.UID) bool {
	return slices.ContainsFunc(p.Status.Targets, func(entry scheduling.TargetStatus) bool { return entry.UID == target })
}

// ReportsOn says whether the named one of a workspace's Placements reports on a namespace on
// one of its targets. That falls to the current ones, which place it there. If there is
// none, it falls to the former ones that the namespace's record names, or else to all.
func ReportsOn(name string, target types.UID, current, former []string, all []*scheduling.Placement) bool {
	if len(current) > 0 {
		return slices.Contains(current, name)
	}
	return slices.Contains(former, name) ||
		!slices.ContainsFunc(all, func(p *scheduling.Placement) bool { return Lists(p, target) && slices.Contains(former, p.Name) })
}
