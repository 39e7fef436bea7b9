// Package progress holds the rules that turn records into counts, health and
// readiness. The hub, the plugin and "landfall leave" all use them, so they agree.
package progress

import (
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	revisions "github.com/landfall-project/landfall/internal/revision"
)

// Record is all that the rules need of an object and its record on one target.
// It is comparable, so the hub judges equal ones together.
type Record struct {
	// HasObject is false if the object is gone or skipped.
	HasObject bool
	Health    Health
	// Reason is empty unless an attempt has failed.
	Reason     workload.Reason
	NeedsActor bool
	// Warning is NoWarning if the object is gone or skipped, or its copy is only retained.
	Warning Warning

	state        workload.State
	current      bool // the record is about the object's current revision
	applied      bool // the cluster ran that revision when the record was written
	deleteFailed bool
	retryToken   string
}

// Of reads a record against its object's revision, which is empty if the object is gone or skipped.
func Of(revision workload.Revision, status *workload.RecordStatus) Record {
	r := Record{HasObject: revision != ""}
	if r.HasObject && !revisions.SameObject(status.ObservedRevision, revision) {
		// The record is of an earlier object of the same name.
		return r
	}
	r.state, r.Health = status.State, HealthOf(status.State, status.Health)
	r.current = r.HasObject && status.ObservedRevision == revision
	r.applied = r.current && status.AppliedRevision == revision
	if r.HasObject && status.State != workload.StateRetained {
		_, r.Warning = ChiefWarning(status.Warnings)
	}
	if e := status.Error; e != nil && (status.State == workload.StateFailed || status.State == workload.StateUnknown) {
		r.Reason, r.NeedsActor = e.Reason, e.Actor != workload.ActorNone
		r.deleteFailed, r.retryToken = e.Operation == workload.OperationDelete, status.RetryToken
	}
	return r
}

// Target is what the Placements say of the record's target.
type Target struct {
	// Placed is true if the object's namespace belongs on the target.
	Placed     bool
	RetryToken string
	// Trusted is false if the target's records are only the last known.
	Trusted bool
}

// Result is what a record means for the current attempt.
type Result struct {
	// State is Synced, Pending or Failed, or else Retained, which is not counted.
	State workload.State
	// Stale is true if the record's error is from an earlier attempt, or only the last known.
	Stale bool
	// Awaited is true if the attempt has had no result at all.
	Awaited bool
}

// Judge says how the record counts. On a silent target, what was synced stays so, and a failure is pending.
func (r Record) Judge(target Target) Result {
	wanted, failed := target.Placed && r.HasObject, r.Reason != ""
	answers := wanted && r.current || !wanted && r.deleteFailed
	// The hub marks a silent target's records Unknown. That must change no Placement.
	marked := !target.Trusted && r.state == workload.StateUnknown
	switch {
	case !wanted && r.state == workload.StateRetained:
		return Result{State: workload.StateRetained}
	case answers && wanted && !failed && (r.state == workload.StateSynced || marked && r.applied):
		return Result{State: workload.StateSynced}
	case answers && failed && marked:
		return Result{State: workload.StatePending, Stale: true}
	case !answers || !failed || r.state != workload.StateFailed || r.retryToken != target.RetryToken:
		return Result{State: workload.StatePending, Stale: failed, Awaited: true}
	case !target.Trusted:
		return Result{State: workload.StatePending, Stale: true}
	}
	return Result{State: workload.StateFailed}
}

// Add counts n objects that are in the State of a Result.
func Add(counts *workload.Counts, state workload.State, n int32) {
	switch state {
	case workload.StateRetained:
		return
	case workload.StateSynced:
		counts.Synced += n
	case workload.StateFailed:
		counts.Failed += n
	default:
		counts.Pending += n
	}
	counts.Total += n
}
