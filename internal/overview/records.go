package overview

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/progress"
)

// Troubled reports whether a record can make a problem. The others need not be kept.
func Troubled(status *workload.RecordStatus) bool {
	failed, unhealthy := troubleOf(status)
	return failed || unhealthy
}

// troubleOf takes a record to be about its object's revision. Only the hub compares
// them, and what it finds pending shows on the Placement.
func troubleOf(status *workload.RecordStatus) (failed, unhealthy bool) {
	record := progress.Of(status.ObservedRevision, status)
	leaving := status.State == workload.StateDeleting || status.State == workload.StateRetained ||
		status.Error != nil && status.Error.Operation == workload.OperationDelete
	return record.Reason != "", record.Health == progress.Degraded && record.HasObject && !leaving
}

// hubVerdict is what a workspace's Placements say of one target.
type hubVerdict struct {
	reachable, countsFailures bool
	// unhealthySince stands in for a time that records lack. It is when the first of the Placements became unhealthy.
	unhealthySince time.Time
}

func verdictsOf(placements []*scheduling.Placement) map[types.UID]hubVerdict {
	verdicts := map[types.UID]hubVerdict{}
	for _, p := range placements {
		for _, entry := range p.Status.Targets {
			v := verdicts[entry.UID]
			v.reachable = v.reachable || meta.IsStatusConditionTrue(entry.Conditions, scheduling.ConditionReachable)
			v.countsFailures = v.countsFailures || entry.Counts.Failed > 0
			if healthy := meta.FindStatusCondition(entry.Conditions, scheduling.ConditionHealthy); healthy != nil && healthy.Status == metav1.ConditionFalse {
				v.unhealthySince = earlier(v.unhealthySince, healthy.LastTransitionTime.Time)
			}
			verdicts[entry.UID] = v
		}
	}
	return verdicts
}

// recordProblems leaves out the records of a target that the workspace has left, as the hub does.
func recordProblems(workspace Workspace) (problems []Problem) {
	verdicts := verdictsOf(workspace.Placements)
	for _, record := range workspace.Records {
		verdict, listed := verdicts[record.Target.UID]
		if !listed {
			continue
		}
		failed, unhealthy := troubleOf(&record.Status)
		lastKnown := !verdict.reachable || record.Status.State == workload.StateUnknown
		if e := record.Status.Error; failed {
			problems = append(problems, Problem{
				Cause:  Cause{Actor: knownActor(e.Actor), Reason: string(e.Reason), Target: record.Target.Name, Refuser: e.Refuser},
				Object: record.Object, State: Failed, Message: e.Message, Since: e.Since.Time, Stale: lastKnown || !verdict.countsFailures,
			})
		}
		if health := record.Status.Health; unhealthy {
			problems = append(problems, Problem{
				Cause:  Cause{Actor: workload.ActorUser, Reason: progress.HealthCause(health), Target: record.Target.Name},
				Object: record.Object, State: Unhealthy, Message: health.Message, Since: verdict.unhealthySince, Stale: lastKnown,
			})
		}
	}
	return problems
}

// knownActor leaves an actor that this release does not know to the operator, as the plugin does.
func knownActor(actor workload.Actor) workload.Actor {
	if actor == workload.ActorUser || actor == workload.ActorNone {
		return actor
	}
	return workload.ActorOperator
}

// earlier returns the earlier of two times, of which zero means unknown.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
