package placement

import (
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/progress"
)

const atRequestLimit = "this workspace is at its limit of requests in flight, and they are slow"

// targetReport is a target's entry before it is written out.
type targetReport struct {
	*summary
	entry                      *scheduling.TargetStatus
	reachable, synced, healthy condition
	// held is true if the workspace is at the target's limit of requests.
	held bool
}

// reportTarget fills in one entry of the status.
func (pl *planner) reportTarget(entry *scheduling.TargetStatus) *targetReport {
	r := &targetReport{summary: pl.summarize(entry.UID), entry: entry, reachable: pl.reachable(entry.UID), held: pl.Access(entry.UID).Held}
	entry.Counts = r.counts
	entry.Errors = r.errors.list()
	entry.ErrorSummary = r.errors.summary(len(entry.Errors))

	switch {
	case pl.Obstacle != nil:
		r.synced = conditionUnknown(pl.Obstacle.Reason, pl.Obstacle.Message)
		r.healthy = r.synced
	case !r.reachable.isTrue():
		r.synced = r.reachable.as(metav1.ConditionUnknown)
		r.healthy = r.synced
	default:
		r.synced, r.healthy = r.syncedCondition(pl.fleet.Target(entry.UID)), r.healthyCondition()
	}

	conditions := conditionList{generation: pl.stored.Generation, now: pl.now}
	if old := entryOf(&pl.stored.Status, entry.UID); old != nil {
		conditions.stored = old.Conditions
	}
	conditions.add(scheduling.ConditionReachable, r.reachable)
	conditions.add(scheduling.ConditionSynced, r.synced)
	conditions.add(scheduling.ConditionHealthy, r.healthy)
	entry.Conditions = conditions.built
	return r
}

func (pl *planner) reachable(uid types.UID) condition {
	name, target, access := entryOf(pl.status, uid).Name, pl.fleet.Target(uid), pl.Access(uid)
	switch {
	case target == nil:
		return conditionFalse(scheduling.ReasonTargetGone, name+" has been removed by the operator")
	case !target.Reachable:
		return conditionFalse(scheduling.ReasonTargetSilent, fmt.Sprintf("%s is silent: its last contact was at %s", name, target.LastContact.UTC().Format(time.RFC3339)))
	case access.State == AccessRejected:
		resources := make([]string, len(access.Rejected))
		for i, resource := range access.Rejected {
			resources[i] = resource.String()
		}
		return conditionFalse(scheduling.ReasonAccessRejected, fmt.Sprintf(
			"%s cannot read this workspace: accept the claims on %s in its APIBinding, or delete that binding", name, clip(strings.Join(resources, ", "), 256)))
	case access.Obstacle != nil:
		return conditionFalse(access.Obstacle.Reason, access.Obstacle.Message)
	case access.State == AccessCut:
		return conditionFalse(scheduling.ReasonTargetSilent, name+" cannot read this workspace from kcp: ask the operator")
	case access.Problem != "":
		return conditionFalse(scheduling.ReasonAccessPending, fmt.Sprintf("%s cannot be given access to this workspace: %s", name, access.Problem))
	case access.State != AccessGranted:
		return conditionUnknown(scheduling.ReasonAccessPending, name+" is being given access to this workspace")
	default:
		return conditionTrue("")
	}
}

func (r *targetReport) syncedCondition(target *Target) condition {
	switch synced := progress.Synced(r.counts); {
	case synced == metav1.ConditionFalse:
		return r.failure()
	case synced == metav1.ConditionUnknown && target.Paused:
		return conditionUnknown(scheduling.ReasonTargetPaused, fmt.Sprintf("Changes wait because the operator has paused %s", target.Name))
	case r.entry.Role == scheduling.RoleRemoving:
		return conditionUnknown(scheduling.ReasonRemoving, target.Name+" is deleting its copies")
	case r.held:
		// Even if every record is in order: a repair, or news of a copy's health, may be what waits.
		return conditionUnknown(scheduling.ReasonTooManyRequests, fmt.Sprintf("Changes wait on %s: %s", target.Name, atRequestLimit))
	case synced == metav1.ConditionUnknown:
		return conditionUnknown(scheduling.ReasonPending, fmt.Sprintf("Waiting for %s to apply changes", target.Name))
	default:
		return conditionTrue("Every object is synced on " + target.Name)
	}
}

// failure tells the first listed error, which is a current one if there is any.
func (r *targetReport) failure() condition {
	first := r.entry.Errors[0]
	head := fmt.Sprintf("%s: %s on %s: ", first.Reason, first.Object, r.entry.Name)
	var notes []string
	switch first.Operation {
	case workload.OperationUpdate:
		notes = append(notes, "the cluster still runs an older revision")
	case workload.OperationDelete:
		notes = append(notes, "its copy is not deleted")
	case workload.OperationReportStatus:
		notes = append(notes, "its status is out of date")
	}
	if first.Actor == workload.ActorOperator {
		notes = append(notes, "the operator must act")
	}
	if r.counts.Failed > 1 {
		notes = append(notes, "other objects fail too")
	}
	if r.held {
		notes = append(notes, atRequestLimit)
	}
	tail := ""
	if len(notes) > 0 {
		tail = " (" + strings.Join(notes, "; ") + ")"
	}
	room := max(workload.MaxMessageBytes-len(head)-len(tail), 64)
	return conditionFalse(string(first.Reason), head+clip(first.Message, room)+tail)
}

func (r *targetReport) healthyCondition() condition {
	switch {
	case r.degraded != nil:
		health := r.degraded.record.Health
		reason := progress.HealthCause(health)
		return conditionFalse(reason, fmt.Sprintf("%s: %s on %s: %s", reason, r.degraded.object, r.entry.Name, health.Message))
	case r.progressing != nil:
		return conditionUnknown(scheduling.ReasonProgressing, fmt.Sprintf("Not everything is running on %s yet", r.entry.Name))
	case r.applied == 0:
		return conditionUnknown(scheduling.ReasonPending, "Nothing is applied on "+r.entry.Name)
	default:
		return conditionTrue("Everything applied is running on " + r.entry.Name)
	}
}
