package decide

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/report"
)

const (
	// deletionHolds is how many holds a deleted copy may take to go. Pods need time to stop.
	deletionHolds   = 4
	claimProtection = "kubernetes.io/pvc-protection"
)

// removeObject is for an object that is unplaced, skipped or missing.
func removeObject(in ObjectInput, d Decision, now time.Time) Decision {
	source, sourceKnown := in.Source.Get()
	missing, isClaim := sourceKnown && source == nil, in.Kind.GroupKind() == copies.ClaimKind
	_, copyKnown := in.Copy.Get()
	switch watch := in.Copy.State(); {
	case !copyKnown && in.Listed && (d.Stored == nil || watch.Err == nil):
		return d
	case !copyKnown && (d.Previous().AppliedRevision == "" || NotServed(watch) || !in.Listed && in.Namespace.Phase != Placed):
		return d.deleteRecord() // There is no copy to wait for, or it is left to its namespace.
	case !copyKnown:
		d.Result.Applied = d.Stored.Status.AppliedRevision
		return withoutCopy(in, d, workload.OperationDelete, now)
	case d.mayHideCopy():
		return d.try(Find, workload.OperationDelete, now)
	case d.Copy == nil && (!in.VolumeListed || d.claimCreated == nil):
		return d.deleteRecord()
	case isClaim && (!missing || d.Stored == nil):
		return d.write(workload.StateRetained) // Only its own deletion destroys a volume.
	case in.Paused && missing && d.Stored == nil && d.UID != "":
		return d.write(workload.StateDeleting) // The syncer died before it recorded this copy, and the hub must know of it.
	case in.Paused, d.Copy == nil:
		return d
	case d.Copy.Deletion != nil:
		return awaitDeletion(d.write(workload.StateDeleting), now)
	case isClaim && !d.Stored.ClaimDeleted:
		return d // The hub reads claims through their own export, and answers on the record.
	case missing && (in.Namespace.Phase == Placed || isClaim):
		return d.try(DeleteIfGone, workload.OperationDelete, now)
	case in.Namespace.Phase == Unplaced && in.PlacedAgain:
		return d // The namespace's reconciler is about to say so.
	}
	d.RecordFirst = d.Previous().Error == nil
	return d.try(Delete, workload.OperationDelete, now)
}

// awaitDeletion makes it a failure once a deleted copy has stayed for too long.
func awaitDeletion(d Decision, now time.Time) Decision {
	deletion := d.Copy.Deletion
	if left := deletion.Since.Add(deletionHolds * d.target.Policy.Hold).Sub(now); left > 0 {
		return d.Requeue(left)
	}
	reason, message := workload.ReasonUnknown, "the deleted copy stays on the cluster"
	switch remaining, _ := copies.TrueCondition(d.Copy.Status.Unpack().Object, corev1.NamespaceFinalizersRemaining); {
	case slices.Contains(deletion.Finalizers, claimProtection):
		reason, message = workload.ReasonConflict, "the deleted claim stays on the cluster because a pod still uses it"
	case len(deletion.Finalizers) > 0:
		message += ", held by the finalizers " + strings.Join(deletion.Finalizers, ", ")
	case remaining != "":
		message += ": " + remaining
	}
	failure := report.NewError(workload.OperationDelete, reason, d.target.Redactor.Text(message))
	failure.Since = metav1.NewTime(deletion.Since)
	return d.fail(failure)
}
