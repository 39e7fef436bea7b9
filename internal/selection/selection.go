// Package selection reads which namespaces and Locations a Placement selects, which
// targets a Location does, and when a target must be left. The hub, the plugin and
// "landfall leave" all use it, so they agree.
package selection

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// Alternatives are selectors of which any may match. None at all match everything.
type Alternatives []labels.Selector

// Matches reports whether the labels are selected.
func (a Alternatives) Matches(set labels.Set) bool {
	return len(a) == 0 || slices.ContainsFunc(a, func(selector labels.Selector) bool { return selector.Matches(set) })
}

func (a Alternatives) String() string {
	texts := make([]string, len(a))
	for i, selector := range a {
		texts[i] = selector.String()
	}
	return strings.Join(texts, " or ")
}

// Locations returns a Placement's selectors of Locations. One that is invalid spoils them all.
func Locations(spec *scheduling.PlacementSpec) (Alternatives, error) {
	selectors := make(Alternatives, len(spec.LocationSelectors))
	for i := range selectors {
		var err error
		if selectors[i], err = parse(&spec.LocationSelectors[i]); err != nil {
			return nil, fmt.Errorf("spec.locationSelectors[%d] is invalid: %w", i, err)
		}
	}
	return selectors, nil
}

// Targets returns a Location's selector of SyncTargets. Without one it selects them all.
func Targets(location *scheduling.Location) (labels.Selector, error) {
	return parse(cmp.Or(location.Spec.InstanceSelector, &metav1.LabelSelector{}))
}

// LeaveAt returns when eviction or deletion makes a target's Placements leave, or zero for never.
func LeaveAt(target *workload.SyncTarget) (at time.Time) {
	for _, due := range []*metav1.Time{target.Spec.EvictAfter, target.DeletionTimestamp} {
		if due != nil && (at.IsZero() || due.Time.Before(at)) {
			at = due.Time
		}
	}
	return at
}
