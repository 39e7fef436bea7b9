package placement

import (
	"cmp"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/selection"
)

// DefaultMaxSelectorBytes is the size of the largest selector, unless the operator has set another.
const DefaultMaxSelectorBytes = 4096

// namespaceSelector returns the one that the spec asks for, or why it is refused.
func (pl *planner) namespaceSelector() (*metav1.LabelSelector, error) {
	if err := pl.checkSize(pl.stored.Spec.NamespaceSelector); err != nil {
		return nil, err
	}
	return selection.Namespaces(&pl.stored.Spec)
}

// locationSelectors returns those that the spec asks for, or why they are refused.
func (pl *planner) locationSelectors() (selection.Alternatives, error) {
	spec := &pl.stored.Spec
	for i := range spec.LocationSelectors {
		if err := pl.checkSize(&spec.LocationSelectors[i]); err != nil {
			return nil, fmt.Errorf("spec.locationSelectors[%d] is invalid: %w", i, err)
		}
	}
	return selection.Locations(spec)
}

// checkSize spares a spec that was accepted before, so that a new or lower limit stops nothing that runs.
func (pl *planner) checkSize(selector *metav1.LabelSelector) error {
	if size, limit := selector.Size(), cmp.Or(pl.MaxSelectorBytes, DefaultMaxSelectorBytes); size > limit && !pl.specWasAccepted() {
		return fmt.Errorf("it has %d bytes, and the limit is %d", size, limit)
	}
	return nil
}

// specWasAccepted reports whether scheduling has been past the current spec's selectors, even if it then found no target.
func (pl *planner) specWasAccepted() bool {
	scheduled := storedCondition(pl.stored.Status.Conditions, scheduling.ConditionScheduled)
	refused := scheduled.reason == scheduling.ReasonLocationInvalid || scheduled.reason == scheduling.ReasonNamespaceSelectorInvalid
	decided := scheduled.isTrue() || scheduled.status == metav1.ConditionFalse || scheduled.reason == scheduling.ReasonQueued
	return pl.stored.Status.ObservedGeneration == pl.stored.Generation && decided && !refused
}

// specIsScheduled reports whether the stored status has a target that meets the current spec.
func (pl *planner) specIsScheduled() bool {
	status := &pl.stored.Status
	return status.ObservedGeneration == pl.stored.Generation && storedCondition(status.Conditions, scheduling.ConditionScheduled).isTrue()
}

// queued is the condition of a move that must wait.
func (pl *planner) queued() condition {
	if pl.AtMoveLimit {
		return conditionUnknown(scheduling.ReasonQueued, "The move waits: this workspace is at its limit of moves at once")
	}
	return conditionUnknown(scheduling.ReasonQueued, "The move waits for others to finish")
}
