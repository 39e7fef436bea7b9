package decide

import (
	"slices"
	"time"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cached"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/digest"
	"github.com/landfall-project/landfall/internal/evidence"
	"github.com/landfall-project/landfall/internal/naming"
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
	// MayAddVolumes is true if no other target's volumes can be in the way: it has some here, or has released them.
	MayAddVolumes bool
	// Loss is the message of a VolumeLost error.
	Loss string
}

// NamespaceSource is a namespace of a workspace that is not terminating.
type NamespaceSource struct {
	Stamp      copies.Stamp
	Labels     map[string]string
	Assignment placement.Assignment
	// VolumesReleased and AcceptedLoss are from its annotations.
	VolumesReleased bool
	AcceptedLoss    string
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
	Others  *Others

	Source cached.Value[*NamespaceSource]
	Record cached.Value[*records.Record]
	Copy   cached.Value[*Copy]
	// Volumes has the claims in the copy that hold data, and ClaimRecords this target's records of claims, by name.
	Volumes      cached.Value[map[string]*VolumeClaim]
	ClaimRecords map[string]*records.Record
	// Guardrails has the applied fields of each guardrail.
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
	case d.mayHideCopy():
		if in.Last.Phase != Placed {
			d.Phase = in.Last.Phase
		}
		return aboutUnplaced(in, d).try(Find, workload.OperationDelete, now)
	case d.Copy == nil:
		d.Phase = Absent
		if d = aboutUnplaced(in, d); source != nil && d.volumes.count > 0 {
			return d.write(workload.StateRetained) // Their loss must be known when it comes back.
		}
		return d.deleteRecord()
	case workspaceDeleted:
		suspected, confirm = Deleted, ConfirmDeparture
	case !sourceKnown && in.Departure != nil:
		confirm = ConfirmDeparture
	case !sourceKnown:
		return d
	case source == nil && d.Stored == nil && aboutUnplaced(in, d).volumes.count > 0:
		// A namespace's record outlives it. Without one, this kcp may never have had the namespace.
		d.State = workload.StateRetained
		return d
	case source == nil:
		suspected = Deleted
	}

	// Evidence is read once, and holds for as long as the caches agree with it.
	switch {
	case in.Last.Phase == suspected:
		d.Phase = suspected
	case in.Verdict == nil:
		return d.ask(confirm)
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
	d.Digest = previous.AppliedDigest // That there is one says that the namespace has started here.
	if watch, broken := in.BrokenWatch(); broken {
		// Objects find out for themselves whether their own kind can be watched.
		d.volumes, d.Result.Health, d.Result.Applied = storedLedger(previous), previous.Health, previous.AppliedRevision
		return d.withoutWatch(d.applyOperation(), watch, now)
	}
	d.volumes = nextLedger(in, previous, source)
	if d.Digest == "" && !source.VolumesReleased {
		if in.Others == nil {
			return d.ask(ReadOthers)
		}
		present, _ := in.Volumes.Get()
		if held := in.Others.holdsStart(present); held != nil {
			return d.Requeue(in.Policy.MaxBackoff).fail(held)
		}
	}
	d.volumes.released = false

	guardrails, _ := in.Guardrails.Get()
	failing := previous.Error != nil && previous.Error.Reason != workload.ReasonVolumeLost
	switch {
	case d.Copy != nil && d.Copy.Deletion != nil:
		return d.fail(report.NewError(workload.OperationCreate, workload.ReasonNamespaceUnavailable, "the namespace is terminating on the cluster"))
	case d.Copy != nil && d.Copy.Stamp == source.Stamp && !d.Copy.Unselectable && !failing && previous.AppliedDigest == NamespaceDigest(d.Copy, guardrails, in.PolicyDigest):
		d.Result.Warnings, d.Result.Health = previous.Warnings, healthy
		return d.write(workload.StateSynced)
	case in.Paused:
		return d.write(workload.StatePending)
	case d.hasPredecessor() && d.volumes.count == 0:
		// With volumes it is kept and stamped anew: a restore of kcp also changes UIDs.
		return d.write(workload.StatePending).try(Delete, workload.OperationDelete, now)
	}
	d, held := holdRepair(d, now)
	if held {
		return d
	}
	return d.write(workload.StateSynced).try(Apply, d.applyOperation(), now)
}

// TakesOriginalName reports whether the copy of a namespace that has none is to get that namespace's own name.
// One that has started on the target goes by its record, since a copy that has lost its marks is in no cache.
func TakesOriginalName(policy workload.NamespacePolicy, name string, previous *workload.RecordStatus) bool {
	switch {
	case previous.OriginalNameUID != "":
		return !naming.IsReserved(policy, name)
	case previous.AppliedDigest != "", previous.AppliedRevision != "":
		return false
	}
	return naming.IsKept(policy, name)
}

// aboutUnplaced carries over what the record of a namespace that is not placed must go on saying.
func aboutUnplaced(in NamespaceInput, d Decision) Decision {
	d = d.aboutRemoval()
	d.Placements, d.volumes = d.Previous().Placements, nextLedger(in, d.Previous(), nil)
	// The hub keeps, or restores, the record of any volumes but released ones.
	if source, _ := in.Source.Get(); source != nil && (source.VolumesReleased || d.Stored == nil) && d.volumes.count > 0 {
		d.volumes.released = true
	}
	if d.Phase == Deleted {
		d.volumes = volumeLedger{count: d.volumes.present}
	}
	return d
}

// removeNamespace removes a namespace's copy, as far as its phase allows.
func removeNamespace(in NamespaceInput, d Decision, now time.Time) Decision {
	if in.Paused {
		return d
	}
	d = aboutUnplaced(in, d).write(workload.StateDeleting)
	action := DeleteWithVolumes
	switch {
	case d.Copy.Deletion != nil && in.ContentRefusal != nil:
		return d.fail(in.ContentRefusal)
	case d.Copy.Deletion != nil:
		return awaitDeletion(d, now)
	case d.Phase == Unplaced && in.HasCopies:
		return d // They go one by one, so that a refusal has its own record and can be undone.
	case d.Phase == Unplaced && d.volumes.count > 0:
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
	state.MayAddVolumes = source.VolumesReleased || d.volumes.present > 0
	if d.volumes.loss != nil {
		state.Loss = d.volumes.loss.Message
	}
	failure := d.Result.Error
	if failure == nil {
		state.Ready = d.Record == WriteRecord && d.State == workload.StateSynced
		return state
	}
	state.Reason, state.Message = failure.Reason, "namespace "+source.Stamp.Namespace+": "+failure.Message
	if failure.Operation == workload.OperationDelete {
		state.Reason = workload.ReasonNamespaceUnavailable
	}
	if state.Reason == in.Last.Reason && state.Reason != workload.ReasonVolumesHeld {
		state.Message = in.Last.Message // A retry's fresh request id must not requeue every object.
	}
	return state
}

// NamespaceDigest changes with the operator's policy, and with any change on the
// cluster to what that policy put there. Its inputs are stored.
func NamespaceDigest(namespace *Copy, guardrails []string, policyDigest string) string {
	return digest.Of(13, append(slices.Sorted(slices.Values(guardrails)), namespace.Fields, policyDigest)...)
}
