package decide

import (
	"slices"
	"time"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cached"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/digest"
	"github.com/landfall-project/landfall/internal/evidence"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/records"
	"github.com/landfall-project/landfall/placement"
	"github.com/landfall-project/landfall/report"
)

// Phase is where a namespace stands on the target.
type Phase = evidence.Verdict

// The phases. Unplaced and Deleted always rest on evidence.
const (
	Unknown  = evidence.Unknown
	Placed   = evidence.Placed
	Unplaced = evidence.Unplaced
	Deleted  = evidence.Deleted
	// Absent means that it is not placed and has no copy. Only records can be left.
	Absent Phase = "Absent"
)

// NamespaceState is what a namespace's decision means for its objects.
type NamespaceState struct {
	Phase Phase
	// Retained is true when only its volumes keep an unplaced namespace on the cluster.
	Retained bool

	Active, WritesStatus bool
	RetryToken           string
	// Ready is true when the namespace and its guardrails are on the cluster.
	// Otherwise Reason and Message, if set, say why not.
	Ready   bool
	Reason  workload.Reason
	Message string
}

// NamespaceSource is a namespace of a workspace that is not terminating.
type NamespaceSource struct {
	Stamp      copies.Stamp
	Assignment placement.Assignment
}

// NamespaceInput is all that is known of one namespace.
type NamespaceInput struct {
	Target
	// PolicyDigest changes with what the operator puts in each namespace.
	PolicyDigest string
	// Last is the state that the decision before this one gave.
	Last NamespaceState
	// Departure is set if the hub has said that the workspace has left.
	Departure *provider.Departure
	// Verdict answers Confirm or ConfirmDeparture.
	Verdict *evidence.Verdict

	Source cached.Value[*NamespaceSource]
	Record cached.Value[*records.Record]
	Copy   cached.Value[*Copy]
	// Volumes counts the claims in the copy that hold data, and Guardrails has the applied fields of each guardrail.
	Volumes    cached.Value[int32]
	Guardrails cached.Value[[]string]
	// HasCopies is true while copies other than claims may be left in it.
	HasCopies bool
	// ContentRefusal is why the cluster cannot empty a terminating copy, if it says so.
	ContentRefusal *workload.SyncError
}

// BrokenWatch returns the state of a cache of the cluster that namespaces need, and that is not current.
func (in NamespaceInput) BrokenWatch() (cached.State, bool) {
	for _, state := range []cached.State{in.Copy.State(), in.Volumes.State(), in.Guardrails.State()} {
		if !state.Current {
			return state, true
		}
	}
	return cached.State{}, false
}

// Namespace decides what to do about a namespace.
func Namespace(in NamespaceInput, retry Retry, now time.Time) Decision {
	d := newDecision(in.Target, in.Record, in.Copy, retry)
	d.Volumes, _ = in.Volumes.Get()
	source, sourceKnown := in.Source.Get()
	workspaceDeleted := in.Departure != nil && in.Departure.WorkspaceDeleted
	suspected, confirm := Unplaced, Confirm
	switch _, broken := in.BrokenWatch(); {
	case in.SecretsLoading:
		return d
	case source != nil && source.Assignment.Placed() && !workspaceDeleted:
		return keepNamespace(in, source, d, now)
	case broken:
		return d
	case d.Copy == nil:
		d.Phase = Absent
		return d.deleteRecord()
	case workspaceDeleted:
		suspected, confirm = Deleted, ConfirmDeparture
	case !sourceKnown && in.Departure != nil:
		confirm = ConfirmDeparture
	case !sourceKnown:
		return d
	case source == nil:
		suspected = Deleted
	}

	// Evidence is read once, and holds for as long as the caches agree with it.
	switch {
	case in.Last.Phase == suspected:
		d.Phase = suspected
	case in.Verdict == nil:
		d.Action = confirm
		return d
	case *in.Verdict == Placed || *in.Verdict == Unknown:
		return d.Requeue(time.Second)
	default:
		if d.Phase = *in.Verdict; d.Phase != suspected {
			d = d.Requeue(time.Second) // A cache is behind.
		}
	}
	return removeNamespace(in, d, now)
}

// keepNamespace puts a placed namespace and its guardrails on the cluster.
func keepNamespace(in NamespaceInput, source *NamespaceSource, d Decision, now time.Time) Decision {
	d.Phase, d.UID, d.Placements = Placed, source.Stamp.UID, source.Assignment.Placements
	d.Result.Revision, d.Result.RetryToken = source.Stamp.Revision, source.Assignment.RetryToken
	previous := d.Previous()
	guardrails, _ := in.Guardrails.Get()

	switch watch, broken := in.BrokenWatch(); {
	case broken:
		// Objects find out for themselves whether their own kind can be watched.
		d.Volumes, d.Digest, d.Result.Health, d.Result.Applied = previous.Volumes, previous.AppliedDigest, previous.Health, previous.AppliedRevision
		return d.withoutWatch(d.applyOperation(), watch, now)
	case d.Copy != nil && d.Copy.Deletion != nil:
		return d.fail(report.NewError(workload.OperationCreate, workload.ReasonNamespaceUnavailable, "the namespace is terminating on the cluster"))
	case d.Copy != nil && d.Copy.Stamp == source.Stamp && previous.Error == nil && previous.AppliedDigest == NamespaceDigest(d.Copy, guardrails, in.PolicyDigest):
		d.Digest, d.Result.Warnings, d.Result.Health = previous.AppliedDigest, previous.Warnings, healthy
		return d.write(workload.StateSynced)
	case in.Paused:
		return d.write(workload.StatePending)
	case d.Copy != nil && !d.HasCopy() && d.Volumes == 0:
		// With volumes it is kept and stamped anew: a restore of kcp also changes UIDs.
		return d.write(workload.StatePending).try(Delete, workload.OperationDelete, now)
	default:
		return d.write(workload.StateSynced).try(Apply, d.applyOperation(), now)
	}
}

// removeNamespace removes a namespace's copy, as far as its phase allows.
func removeNamespace(in NamespaceInput, d Decision, now time.Time) Decision {
	if in.Paused {
		return d
	}
	d = d.aboutRemoval().write(workload.StateDeleting)
	d.Placements = d.Previous().Placements
	action := DeleteWithVolumes
	switch {
	case d.Copy.Deletion != nil && in.ContentRefusal != nil:
		return d.fail(in.ContentRefusal)
	case d.Copy.Deletion != nil:
		return awaitDeletion(d, now)
	case d.Phase == Unplaced && in.HasCopies:
		return d // They go one by one, so that a refusal has its own record and can be undone.
	case d.Phase == Unplaced && d.Volumes > 0:
		return d.write(workload.StateRetained)
	case d.Phase == Unplaced:
		action = Delete
	}
	d.RecordFirst = d.Previous().Error == nil
	return d.try(action, workload.OperationDelete, now)
}

// StateOf returns what a namespace's final decision means for its objects.
func StateOf(in NamespaceInput, d Decision) NamespaceState {
	state := NamespaceState{Phase: d.Phase, Retained: d.State == workload.StateRetained}
	if d.Phase != Placed {
		return state
	}
	source, _ := in.Source.Get()
	state.Active, state.WritesStatus, state.RetryToken = source.Assignment.Active, source.Assignment.WritesStatus, source.Assignment.RetryToken
	failure := d.Result.Error
	if failure == nil {
		state.Ready = d.Record == WriteRecord && d.State == workload.StateSynced
		return state
	}
	state.Reason, state.Message = failure.Reason, "namespace "+source.Stamp.Namespace+": "+failure.Message
	if failure.Operation == workload.OperationDelete {
		state.Reason = workload.ReasonNamespaceUnavailable
	}
	if state.Reason == in.Last.Reason {
		state.Message = in.Last.Message // A retry's fresh request id must not requeue every object.
	}
	return state
}

// NamespaceDigest changes with the operator's policy, and with any change on the
// cluster to what that policy put there. Its inputs are stored.
func NamespaceDigest(namespace *Copy, guardrails []string, policyDigest string) string {
	return digest.Of(13, append(slices.Sorted(slices.Values(guardrails)), namespace.Fields, policyDigest)...)
}
