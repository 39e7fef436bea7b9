package placement

import (
	"cmp"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/progress"
	"github.com/landfall-project/landfall/internal/selection"
)

// report fills in the status, once the roles are decided.
func (pl *planner) report() {
	var (
		active, removing *targetReport
		warned           *targetReport
		retained         *condition
		names            []string
	)
	for i := range pl.status.Targets {
		r := pl.reportTarget(&pl.status.Targets[i])
		names = append(names, r.entry.Name)
		switch r.entry.Role {
		case scheduling.RoleActive:
			active = r
		case scheduling.RoleRemoving:
			removing = cmp.Or(removing, r)
		}
		retained = cmp.Or(retained, r.volumesRetained())
		if r.warnings.count > 0 && (warned == nil || r.warnings.level > warned.warnings.level) {
			warned = r
		}
	}
	if removing != nil && !pl.deleting() {
		pl.migrating = cmp.Or(pl.migrating, new(conditionFalse(scheduling.ReasonRemoving, removing.synced.message)))
	}

	pl.status.Phase = scheduling.PlacementBound
	switch {
	case active == nil:
		pl.status.Phase, pl.status.SelectedLocation = scheduling.PlacementPending, nil
		none := conditionUnknown(scheduling.ReasonNotScheduled, "The Placement has no Active target")
		active = &targetReport{summary: &summary{}, synced: none, healthy: none}
	case active.namespaces == 0 && pl.Obstacle == nil:
		pl.status.Phase = scheduling.PlacementUnbound
	}
	pl.status.Counts = new(active.counts)
	pl.status.Display = scheduling.Display{
		Targets: strings.Join(names, ","),
		Synced:  fmt.Sprintf("%d/%d", active.counts.Synced, active.counts.Total),
	}

	conditions := conditionList{stored: pl.stored.Status.Conditions, generation: pl.stored.Generation, now: pl.now}
	ready := pl.ready(active, removing, retained)
	// "kubectl get" shows the message of the first condition.
	warningLeads := warned != nil && !pl.isPressing(ready, active)
	if warningLeads {
		conditions.add(scheduling.ConditionWarning, warned.warning())
	}
	conditions.add(scheduling.ConditionReady, ready)
	conditions.add(scheduling.ConditionScheduled, pl.scheduled)
	conditions.add(scheduling.ConditionSynced, active.synced)
	conditions.add(scheduling.ConditionHealthy, active.healthy)
	// kstatus takes the first of these two that is True.
	conditions.add(scheduling.ConditionStalled, active.stalled())
	conditions.add(scheduling.ConditionReconciling, active.reconciling())
	if pl.migrating != nil {
		conditions.add(scheduling.ConditionMigrating, pl.migrating.as(metav1.ConditionTrue))
	}
	if retained != nil {
		conditions.add(scheduling.ConditionVolumesRetained, retained.as(metav1.ConditionTrue))
	}
	if warned != nil && !warningLeads {
		conditions.add(scheduling.ConditionWarning, warned.warning())
	}
	pl.status.Conditions = conditions.built
	trimErrors(pl.status)
}

// isPressing reports whether Ready has more to say than a warning: a fault, or a move.
func (pl *planner) isPressing(ready condition, active *targetReport) bool {
	inOrder := ready.isTrue() || ready.reason == scheduling.ReasonPending
	return !inOrder || active.healthy.status == metav1.ConditionFalse || pl.migrating != nil
}

// ready is what "kubectl get" shows unless there is a warning, so its message is the most pressing one.
func (pl *planner) ready(active, removing *targetReport, retained *condition) condition {
	ready := active.synced
	status, stage := progress.Ready(pl.scheduled.status, active.synced.status, pl.status.Phase != scheduling.PlacementUnbound)
	switch {
	case pl.deleting() && removing != nil:
		return conditionFalse(scheduling.ReasonDeleting, "Deleting: "+removing.synced.message)
	case pl.deleting():
		return pl.scheduled
	case pl.Obstacle != nil && pl.Obstacle.Lasting:
		return conditionFalse(pl.Obstacle.Reason, pl.Obstacle.Message)
	case stage == progress.Scheduling && status == metav1.ConditionFalse:
		return conditionFalse(pl.scheduled.reason, pl.scheduled.reason+": "+pl.scheduled.message)
	case stage == progress.Scheduling:
		return pl.scheduled
	case stage == progress.Selecting:
		ready = conditionFalse(scheduling.ReasonNamespaceNoMatch, "No namespace matches "+clip(selection.Parse(pl.status.NamespaceSelector).String(), 256))
	case status != metav1.ConditionTrue:
		return ready
	case active.healthy.status == metav1.ConditionFalse:
		ready = conditionTrue(active.healthy.message)
	}
	if note := cmp.Or(pl.migrating, retained); note != nil {
		ready.message += ". " + note.message
	}
	return ready
}

func (r *targetReport) stalled() condition {
	if r.counts.Failed > 0 && r.entry.Errors[0].Actor != workload.ActorNone {
		return r.synced.as(metav1.ConditionTrue)
	}
	return noProblem
}

func (r *targetReport) reconciling() condition {
	if r.awaiting > 0 {
		return condition{metav1.ConditionTrue, scheduling.ReasonPending, "Waiting for results from " + r.entry.Name}
	}
	return noProblem
}

func (r *targetReport) volumesRetained() *condition {
	if len(r.retained) == 0 && len(r.retainedClaims) == 0 {
		return nil
	}
	if len(r.retained) == 0 {
		return new(conditionFalse(scheduling.ReasonVolumesHeld, fmt.Sprintf(
			"%s keeps the volumes of PersistentVolumeClaims that %s no longer has, or skips", r.entry.Name, nameNamespaces(r.retainedClaims))))
	}
	return new(conditionFalse(scheduling.ReasonVolumesHeld, fmt.Sprintf(
		"PersistentVolumeClaims keep %s on %s, though no longer placed there", nameNamespaces(r.retained), r.entry.Name)))
}
