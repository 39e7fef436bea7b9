package assess

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
	"github.com/landfall-project/landfall/internal/selection"
)

// Cause is why something is not as it should be.
type Cause struct {
	Reason  string
	Message string
}

func (c Cause) String() string { return c.Reason + ": " + c.Message }

// parsedPlacement is a Placement with its selectors parsed.
type parsedPlacement struct {
	*scheduling.Placement
	asked, inForce labels.Selector
}

func parsePlacement(p *scheduling.Placement) parsedPlacement {
	asked, _ := selection.Namespaces(&p.Spec) // The hub reports an invalid one.
	return parsedPlacement{p, selection.Parse(asked), selection.Parse(p.Status.NamespaceSelector)}
}

func (p parsedPlacement) ref() snapshot.Ref {
	return snapshot.Ref{GroupKind: snapshot.PlacementKind, Name: p.Name}
}

func (p parsedPlacement) current() bool { return p.Status.ObservedGeneration == p.Generation }

// selects reports whether a Placement places a namespace, or will once the hub has seen its spec.
func (v *view) selects(p parsedPlacement, namespace string) bool {
	set, live := v.namespace(namespace)
	return live && p.DeletionTimestamp == nil && (p.asked.Matches(set) || p.inForce.Matches(set))
}

func (p parsedPlacement) active() []scheduling.TargetStatus {
	targets := slices.Clone(p.Status.Targets)
	return slices.DeleteFunc(targets, func(t scheduling.TargetStatus) bool { return t.Role != scheduling.RoleActive })
}

// obstacle says what keeps the Placement from being ready, whatever its records
// say, and whether it is scheduled.
func (p parsedPlacement) obstacle() (*Cause, metav1.ConditionStatus) {
	ready := meta.FindStatusCondition(p.Status.Conditions, scheduling.ConditionReady)
	scheduled := meta.FindStatusCondition(p.Status.Conditions, scheduling.ConditionScheduled)
	switch {
	case p.DeletionTimestamp != nil:
		return &Cause{scheduling.ReasonDeleting, "it is being deleted"}, metav1.ConditionFalse
	case !p.current() || scheduled == nil:
		return &Cause{scheduling.ReasonPending, "the hub has not answered its current spec yet"}, metav1.ConditionUnknown
	case ready != nil && ready.Reason == scheduling.ReasonBindingIncomplete:
		return &Cause{ready.Reason, ready.Message}, ready.Status
	case scheduled.Status != metav1.ConditionTrue:
		return &Cause{scheduled.Reason, scheduled.Message}, scheduled.Status
	case len(p.active()) == 0:
		return &Cause{scheduling.ReasonNotScheduled, "it has no Active target"}, metav1.ConditionUnknown
	}
	for _, target := range p.active() {
		if cause := unreachable(target); cause != nil {
			return cause, metav1.ConditionTrue
		}
	}
	return nil, metav1.ConditionTrue
}

func unreachable(target scheduling.TargetStatus) *Cause {
	switch reachable := meta.FindStatusCondition(target.Conditions, scheduling.ConditionReachable); {
	case reachable == nil:
		return &Cause{scheduling.ReasonPending, "the hub has not said whether " + target.Name + " is reachable"}
	case reachable.Status != metav1.ConditionTrue:
		return &Cause{reachable.Reason, reachable.Message}
	}
	return nil
}

// warning returns the message of the condition Warning, if that is True.
func (p parsedPlacement) warning() string {
	if c := meta.FindStatusCondition(p.Status.Conditions, scheduling.ConditionWarning); c != nil && c.Status == metav1.ConditionTrue && p.current() {
		return c.Message
	}
	return ""
}

// notes returns what the hub says that records cannot: moves, kept volumes, a pause, an incomplete view.
func (p parsedPlacement) notes() []Cause {
	var notes []Cause
	for _, c := range p.Status.Conditions {
		switch {
		case !p.current():
		case c.Status == metav1.ConditionTrue && (c.Type == scheduling.ConditionMigrating || c.Type == scheduling.ConditionVolumesRetained):
			notes = append(notes, Cause{c.Type, c.Message})
		case c.Type == scheduling.ConditionSynced && (c.Reason == scheduling.ReasonTargetPaused || c.Reason == scheduling.ReasonTooManyRequests || c.Reason == scheduling.ReasonViewIncomplete):
			notes = append(notes, Cause{c.Reason, c.Message})
		}
	}
	return notes
}
