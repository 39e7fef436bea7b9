package overview

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// actors says who must act on a Placement's own reasons. The operator has all others.
var actors = map[string]workload.Actor{
	scheduling.ReasonLocationNoMatch:          workload.ActorUser,
	scheduling.ReasonNamespaceSelectorInvalid: workload.ActorUser,
	scheduling.ReasonNamespaceNoMatch:         workload.ActorUser,
	scheduling.ReasonTooManyPlacements:        workload.ActorUser,
	scheduling.ReasonBindingIncomplete:        workload.ActorUser,
	scheduling.ReasonAccessRejected:           workload.ActorUser,
	scheduling.ReasonRecordsRefused:           workload.ActorUser,
	scheduling.ReasonVolumesHeld:              workload.ActorUser,

	scheduling.ReasonPending:          workload.ActorNone,
	scheduling.ReasonProgressing:      workload.ActorNone,
	scheduling.ReasonDeleting:         workload.ActorNone,
	scheduling.ReasonQueued:           workload.ActorNone,
	scheduling.ReasonRemoving:         workload.ActorNone,
	scheduling.ReasonNewTargetPending: workload.ActorNone,
	// The object that holds such a move has a problem of its own, which says who must act. But see blameForMove.
	scheduling.ReasonNewTargetRefused:   workload.ActorNone,
	scheduling.ReasonNewTargetUnhealthy: workload.ActorNone,
}

func actorOf(p *scheduling.Placement, condition *metav1.Condition) workload.Actor {
	userIf := func(own bool) workload.Actor {
		if own {
			return workload.ActorUser
		}
		return workload.ActorOperator
	}
	switch condition.Reason {
	case scheduling.ReasonLocationNotFound:
		return userIf(p.Spec.LocationWorkspace != "")
	case scheduling.ReasonLocationInvalid:
		// Only the hub knows its limit on a selector's size. Its message names the field at fault.
		return userIf(strings.HasPrefix(condition.Message, "spec."))
	case scheduling.ReasonAccessPending:
		if condition.Status == metav1.ConditionUnknown {
			return workload.ActorNone
		}
		return workload.ActorUser
	}
	return cmp.Or(actors[condition.Reason], workload.ActorOperator)
}

// stateOn is a way in which some object is in trouble on a target.
type stateOn struct {
	state  State
	target string
}

func statesByTarget(problems []Problem) map[stateOn]bool {
	states := map[stateOn]bool{}
	for _, problem := range problems {
		states[stateOn{problem.State, problem.Target}] = true
	}
	return states
}

// placementProblems returns what the hub says of a Placement, but for what its workspace's records have told.
func placementProblems(p *scheduling.Placement, told map[stateOn]bool) (problems []Problem) {
	add := func(target string, actor workload.Actor, condition *metav1.Condition) {
		// Conditions repeat a reason, for the Placement and for its targets.
		if !slices.ContainsFunc(problems, func(other Problem) bool {
			return other.Reason == condition.Reason && (target == "" || target == other.Target)
		}) {
			problems = append(problems, Problem{
				Cause:  Cause{Actor: cmp.Or(actor, actorOf(p, condition)), Reason: condition.Reason, Target: target},
				Object: workload.ObjectReference{Group: scheduling.GroupVersion.Group, Kind: "Placement", Name: p.Name},
				State:  NotReady, Message: condition.Message, Since: condition.LastTransitionTime.Time,
			})
		}
	}
	explained := false
	for _, entry := range p.Status.Targets {
		reachable, synced, healthy := unlessTrue(entry.Conditions, scheduling.ConditionReachable), unlessTrue(entry.Conditions, scheduling.ConditionSynced), unlessTrue(entry.Conditions, scheduling.ConditionHealthy)
		explained = explained || reachable != nil || synced != nil
		switch {
		case reachable != nil:
			add(entry.Name, "", reachable)
		case synced == nil:
		case synced.Status != metav1.ConditionFalse:
			add(entry.Name, "", synced)
		case !told[stateOn{Failed, entry.Name}] && len(entry.Errors) > 0:
			add(entry.Name, knownActor(entry.Errors[0].Actor), synced)
		case !told[stateOn{Failed, entry.Name}]:
			add(entry.Name, "", synced)
		}
		switch {
		case healthy == nil:
		case healthy.Status == metav1.ConditionFalse && !told[stateOn{Unhealthy, entry.Name}]:
			add(entry.Name, workload.ActorUser, healthy)
		case healthy.Reason == scheduling.ReasonProgressing:
			add(entry.Name, "", healthy)
		}
	}
	if scheduled := unlessTrue(p.Status.Conditions, scheduling.ConditionScheduled); scheduled != nil {
		add("", "", scheduled)
		explained = true
	}
	if migrating := meta.FindStatusCondition(p.Status.Conditions, scheduling.ConditionMigrating); migrating != nil {
		target, actor := blameForMove(p, migrating.Reason)
		add(target, actor, migrating)
	}
	switch ready := meta.FindStatusCondition(p.Status.Conditions, scheduling.ConditionReady); {
	case ready == nil:
		add("", "", unanswered(p.CreationTimestamp))
	case p.Status.ObservedGeneration != p.Generation:
		add("", "", unanswered(metav1.Time{}))
	case ready.Status != metav1.ConditionTrue && !explained:
		add("", "", ready)
	}
	return problems
}

// blameForMove gives the operator a move that is held by a new target which looks healthy: it lacks a
// controller or a load balancer that the old one has. Of any other move it says nothing.
func blameForMove(p *scheduling.Placement, reason string) (target string, actor workload.Actor) {
	for _, entry := range p.Status.Targets {
		if reason == scheduling.ReasonNewTargetUnhealthy && entry.Role == scheduling.RoleActive && unlessTrue(entry.Conditions, scheduling.ConditionHealthy) == nil {
			return entry.Name, workload.ActorOperator
		}
	}
	return "", ""
}

// unlessTrue returns a condition, unless it is True or absent.
func unlessTrue(conditions []metav1.Condition, name string) *metav1.Condition {
	if condition := meta.FindStatusCondition(conditions, name); condition != nil && condition.Status != metav1.ConditionTrue {
		return condition
	}
	return nil
}

func unanswered(since metav1.Time) *metav1.Condition {
	return &metav1.Condition{Reason: reasonUnanswered, Message: "The hub has not answered its spec. If that lasts, check that the hub is running", LastTransitionTime: since}
}
