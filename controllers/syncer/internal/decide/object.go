package decide

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cached"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/records"
	"github.com/landfall-project/landfall/report"
)

// An object that waits for its ServiceAccount is decided again ever less often.
const firstAccountPoll, lastAccountPoll = 50 * time.Millisecond, 5 * time.Second

// ObjectInput is all that is known of one namespaced object.
type ObjectInput struct {
	Target
	Kind provider.Kind
	// Listed is true if the target syncs the kind. Copy is not known otherwise.
	Listed    bool
	Namespace NamespaceState
	// PlacedAgain and RunsNowhere are what the caches now say of a namespace that is not placed.
	PlacedAgain, RunsNowhere bool

	Source cached.Value[*Source]
	Record cached.Value[*records.Record]
	Copy   cached.Value[*Copy]
	// Autoscaled says whether an autoscaler on the cluster targets it, and SourceAutoscaled whether one in the workspace does.
	Autoscaled, SourceAutoscaled cached.Value[bool]
	// AccountPending says whether its pods' ServiceAccount has yet to be tried.
	AccountPending cached.Value[bool]
	// VolumeListed is true for a claim that its namespace's record lists.
	VolumeListed bool
	// Volume is the claim of that name on the cluster, as last known.
	Volume *VolumeClaim
	// Orphaned is the last source of this name that was seen being deleted without its dependents.
	Orphaned types.UID
	Others   *Others
}

// Object decides what to do about an object.
func Object(in ObjectInput, retry Retry, now time.Time) Decision {
	d := newDecision(in.Target, in.Record, in.Copy, retry)
	source, sourceKnown := in.Source.Get()
	_, recordKnown := in.Record.Get()
	d.Result.RetryToken = in.Namespace.RetryToken
	if pending, _ := in.AccountPending.Get(); !pending {
		d.Retry.awaitsAccount = time.Time{}
	}
	d.Orphan = d.Copy != nil && in.Orphaned != "" && d.Copy.Stamp.UID == in.Orphaned
	if source != nil && d.Copy != nil && d.Copy.Stamp.UID == source.UID {
		d.claimCreated = source.ClaimCreated
	} else if d.Stored != nil {
		d.claimCreated = d.Stored.Status.ClaimCreated
	}
	switch phase := in.Namespace.Phase; {
	case phase == Unknown && d.Copy == nil:
		d.Retry = Retry{}
		return d
	case phase == Deleted, phase == Absent:
		return d.deleteRecord() // Any copy goes with its namespace.
	case phase == Unknown, in.SecretsLoading, phase == Placed && (!sourceKnown || !recordKnown):
		return d
	case in.VolumeListed && d.Stored != nil && d.Stored.ClaimDeleted:
		return d // The namespace's record lets go of it first, and a write would take the evidence away.
	case phase == Unplaced, source == nil, source.Skipped:
		return removeObject(in, d.aboutRemoval(), now)
	}
	d.Source, d.UID, d.Result.Revision = source, source.UID, source.Revision
	if _, known := in.Copy.Get(); known {
		return syncObject(in, d, now)
	}
	d.Result.Applied, d.Result.Health = d.Previous().AppliedRevision, d.Previous().Health
	return withoutCopy(in, d, d.applyOperation(), now)
}

// withoutCopy is for an object of whose copy only the record knows.
func withoutCopy(in ObjectInput, d Decision, operation workload.Operation, now time.Time) Decision {
	if !in.Listed {
		return d.fail(report.NewError(operation, workload.ReasonAPINotServed, fmt.Sprintf("the target does not sync %s", in.Kind.GroupResource())))
	}
	return d.withoutWatch(operation, in.Copy.State(), now)
}

// syncObject is for an object that belongs on the cluster, and whose copy is known.
func syncObject(in ObjectInput, d Decision, now time.Time) Decision {
	kind, previous := in.Kind.GroupKind(), d.Previous()
	failing := previous.Error != nil && previous.Error.Operation != workload.OperationReportStatus
	variant, variantKnown := variantOf(in, d)
	d.Variant = variant
	d, decided := handOverRuns(in, d, now)
	if decided {
		return d
	}

	switch {
	case d.Copy == nil && d.Finished() != nil:
		return keepFinished(d)
	case d.Copy != nil && d.Copy.Deletion != nil:
		return awaitDeletion(d.write(workload.StatePending), now) // It is made anew once it is gone.
	case !failing && isApplied(d, variantKnown):
		d.Digest, d.Result.Warnings, d.Retry.failed = previous.AppliedDigest, previous.Warnings, nil
		return releaseTTLSoon(d.write(workload.StateSynced))
	case in.Paused && failing:
		return d
	case in.Paused:
		return d.write(workload.StatePending)
	case in.Namespace.Reason != "":
		return d.fail(report.NewError(d.applyOperation(), in.Namespace.Reason, in.Namespace.Message))
	case !in.Namespace.Ready:
		return d
	case kind == copies.ClaimKind && hasEarlierVolume(d) && !d.Source.AdoptsVolume:
		return d.fail(report.NewError(workload.OperationCreate, workload.ReasonConflict,
			"the cluster still has the volume of an earlier claim of this name: annotate this claim "+workload.AdoptVolumeAnnotation+"=true to use it. Deleting the claim after that destroys the volume"))
	case kind != copies.ClaimKind && d.hasPredecessor():
		return d.write(workload.StatePending).try(Delete, workload.OperationDelete, now)
	case d.Copy == nil:
		return createObject(in, d, now)
	case !variantKnown:
		return d.withoutWatch(workload.OperationUpdate, in.Autoscaled.State(), now)
	}
	return applyObject(in, d, now)
}

// hasEarlierVolume reports whether a claim's copy is, or may be, that of an earlier claim.
func hasEarlierVolume(d Decision) bool {
	return d.hasPredecessor() || d.Copy != nil && d.Copy.Stamp.Damaged() && d.Previous().AppliedRevision == ""
}

// createObject makes a first copy, unless that would run something twice, or put an empty volume in the place of another.
func createObject(in ObjectInput, d Decision, now time.Time) Decision {
	kind := in.Kind.GroupKind()
	runs, makesVolumes := hasRuns(kind), copies.MakesVolumes(kind)
	wasCopied := in.VolumeListed && (in.Volume == nil || in.Volume.IsCopy)
	firstVolume := makesVolumes && !in.Namespace.MayAddVolumes
	switch {
	case makesVolumes && in.Namespace.Loss != "":
		return d.fail(report.NewError(workload.OperationCreate, workload.ReasonVolumeLost, in.Namespace.Loss))
	case wasCopied && !d.copyIsLive:
		return d.try(Find, workload.OperationCreate, now)
	case wasCopied:
		return d // The namespace's reconciler is about to say that it is lost.
	case !in.Namespace.Active && (runs || kind == copies.ClaimKind || kind == copies.StatefulSetKind):
		// The Active target has it. Here a Job would run twice, and a volume hold the drain.
		return d.write(workload.StatePending)
	case (runs || firstVolume) && in.Others == nil:
		return d.ask(ReadOthers)
	case runs:
		return takeOverRuns(in, d, now)
	case firstVolume:
		if held := in.Others.holdsFirstVolume(); held != nil {
			return d.Requeue(in.Policy.MaxBackoff).fail(held)
		}
	}
	return applyObject(in, d, now)
}

func applyObject(in ObjectInput, d Decision, now time.Time) Decision {
	// A pod takes its account's settings when it is made, and never looks again.
	if pending, known := in.AccountPending.Get(); !known {
		return d
	} else if pending {
		d.Retry.awaitsAccount = cmp.Or(d.Retry.awaitsAccount, now)
		return d.Requeue(min(firstAccountPoll+now.Sub(d.Retry.awaitsAccount)/4, lastAccountPoll))
	}
	var known, held bool
	if d.Scale, known = scaleOf(in, d); !known {
		return d
	}
	if d, held = holdRepair(d, now); held {
		return d
	}
	return d.write(workload.StateSynced).try(Apply, d.applyOperation(), now)
}

// isApplied reports whether the copy is the current revision, as the record says it was applied.
func isApplied(d Decision, variantKnown bool) bool {
	previous := d.Previous()
	if d.Copy == nil || d.Copy.Stamp.Revision != d.Source.Revision || previous.ObservedRevision != d.Source.Revision {
		return false
	}
	// Whether or not it has an autoscaler, an intact copy needs nothing.
	autoscaled := d.Variant
	autoscaled.Autoscaled = true
	return previous.AppliedDigest == d.Variant.Digest(d.Copy) || !variantKnown && previous.AppliedDigest == autoscaled.Digest(d.Copy)
}

// ClearsStatus reports whether an object's status must be emptied, since it is about
// to run nowhere. It would otherwise show ready replicas, or a failure, for ever.
func ClearsStatus(in ObjectInput) bool {
	source, _ := in.Source.Get()
	record, _ := in.Record.Get()
	copied, copyKnown := in.Copy.Get()
	switch {
	case !in.Kind.HasStatus, source == nil, record == nil, !in.Listed, in.Paused:
		return false
	case source.Finished != nil, in.Kind.GroupKind() == copies.ClaimKind && (copied != nil || !copyKnown):
		return false // A Job's end must stay known, and a claim's copy stays.
	case in.Namespace.Phase == Placed:
		return source.Skipped && in.Namespace.WritesStatus
	default:
		return (in.Namespace.Phase == Unplaced || in.Namespace.Phase == Absent) && in.RunsNowhere
	}
}
