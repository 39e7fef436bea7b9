package syncer

import (
	"context"
	"fmt"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/log"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/digest"
	"github.com/landfall-project/landfall/internal/leftover"
	"github.com/landfall-project/landfall/placement"
	"github.com/landfall-project/landfall/report"
)

// statusDelay lets a new result reach the Placement before the object's status adds
// to kcp's load. It also gathers a controller's first reactions into one write.
const statusDelay = 50 * time.Millisecond

// sync brings a placed object to the cluster, and its result and status back.
func (o *objectPass) sync(ctx context.Context) error {
	o.uid, o.result.Revision = o.source.uid, o.source.revision
	state, settled := o.converge(ctx)
	if !settled {
		return nil
	}
	if o.watched() {
		o.assess(ctx)
	} else {
		// What was last known of the copy is all there is.
		o.result.Applied, o.result.Health = o.previous().AppliedRevision, o.previous().Health
	}

	// The record goes first, since a user waits for it, unless only the status write can clear its error.
	if previous := o.previous(); previous.Error == nil || previous.Error.Operation != workload.OperationReportStatus || o.result.Error != nil {
		if err := o.conclude(ctx, state); err != nil {
			return err
		}
		if o.kind.HasStatus && o.previous().ObservedRevision != previous.ObservedRevision {
			o.memory.statusDue = time.Now().Add(statusDelay)
		}
		if wait := time.Until(o.memory.statusDue); wait > 0 {
			o.again(wait)
			return nil
		}
	}
	if err := o.copyStatusBack(ctx); err != nil {
		return err
	}
	return o.conclude(ctx, state)
}

func (o *objectPass) watched() bool { return o.inventory != nil && o.inventory.State().Current }

// converge applies the object if it has to. It returns the record's state, short of an error.
func (o *objectPass) converge(ctx context.Context) (state workload.State, settled bool) {
	previous, operation := o.previous(), o.operation()
	if o.inventory == nil {
		if previous.AppliedRevision != "" {
			operation = workload.OperationUpdate
		}
		o.block(report.NewError(operation, workload.ReasonAPINotServed, fmt.Sprintf("the target does not sync %s", o.kind.GroupResource())))
		return workload.StateFailed, true
	}
	if watch := o.inventory.State(); !watch.Current {
		return workload.StateFailed, o.blockOnWatch(ctx, operation, watch)
	}
	if watch := o.cluster.autoscalers.State(); !watch.Listed && watch.Err == nil {
		return "", false
	}

	variant, predecessor := o.variant(), o.copy != nil && o.copy.stamp.UID != o.uid
	failing := previous.Error != nil && previous.Error.Operation != workload.OperationReportStatus
	switch {
	case o.copy == nil && o.finished() != nil:
		return o.leaveFinished(), true
	case o.copy != nil && o.copy.deleting:
		o.blockOnFinalizers()
		return workload.StatePending, true // It is made anew once it is gone.
	case o.copy != nil && o.copy.stamp.Revision == o.source.revision && previous.ObservedRevision == o.source.revision &&
		!failing && previous.AppliedDigest == variant.digest(o.copy):
		o.digest, o.result.Warnings, o.memory.failed = previous.AppliedDigest, previous.Warnings, nil
		return workload.StateSynced, true
	case o.settings.paused:
		return workload.StatePending, !failing
	case o.standing.trouble.reason != "":
		o.block(report.NewError(operation, o.standing.trouble.reason, fmt.Sprintf("namespace %s: %s", o.task.namespace, o.standing.trouble.message)))
		return workload.StateFailed, true
	case !o.standing.ready:
		return "", false
	case predecessor && o.task.kind == copies.ClaimKind && !o.source.adopts:
		o.block(report.NewError(workload.OperationCreate, workload.ReasonConflict,
			"the cluster still has the volume of an earlier claim of this name: annotate this claim "+workload.AdoptVolumeAnnotation+"=true to use it, or delete this claim to destroy it"))
		return workload.StateFailed, true
	case predecessor && o.task.kind != copies.ClaimKind:
		return workload.StatePending, o.try(ctx, workload.OperationDelete, o.deleteCopy)
	case o.copy == nil && !o.standing.active && (o.task.kind == copies.JobKind || o.task.kind == copies.ClaimKind):
		// The Active target has it. Here a Job would run twice, and a volume hold the drain.
		return workload.StatePending, true
	case o.awaitsAccount():
		o.again(accountPoll)
		return "", false
	case o.isContested(variant):
		return workload.StateFailed, true
	}

	settled = o.try(ctx, operation, func(ctx context.Context) error { return o.applyObject(ctx, variant) })
	if settled && o.result.Error == nil {
		if o.digest = variant.digest(o.copy); previous.AppliedRevision == o.source.revision {
			o.noteRepair()
		}
	}
	return workload.StateSynced, settled
}

// variant is what, beside the source, decides what is applied.
type variant struct {
	// revised makes every object go again, in case it was read before the syncer heard of a new schema.
	revised bool
	// autoscaled leaves replicas to an autoscaler.
	autoscaled bool
	// holdTTL keeps a Job's TTL off the cluster until its end is stored in kcp.
	// Otherwise the Job could end and go unseen, and be run again.
	holdTTL bool
}

func (o *objectPass) variant() variant {
	v := variant{revised: o.kind.Revised}
	if o.task.kind == copies.JobKind {
		v.holdTTL = !isFinished(o.previous().Health) || o.standing.writesStatus && o.source.finished == nil
	}
	// An autoscaler is idle at 0, so it would never take over from the syncer there.
	if o.copy != nil && o.copy.replicas != nil && *o.copy.replicas != (replicas{count: 0, ours: true}) {
		for _, object := range o.cluster.autoscalers.List("", o.namespace) {
			v.autoscaled = v.autoscaled || *object == scaled{o.task.kind, o.task.name}
		}
	}
	return v
}

func (v variant) digest(c *copied) string {
	return digest.Of(13, c.fields, strconv.FormatBool(v.autoscaled), strconv.FormatBool(v.holdTTL), strconv.FormatBool(v.revised))
}

func (o *objectPass) applyObject(ctx context.Context, v variant) error {
	source, err := o.wholeSource(ctx)
	if err != nil {
		return err
	}
	desired, warnings := o.owner.Copy(source, copies.StampFor(o.task.origin(), source))
	warn(ctx, warnings...)
	if v.holdTTL {
		unstructured.RemoveNestedField(desired.Object, "spec", "ttlSecondsAfterFinished")
	}
	newRevision := o.copy == nil || o.copy.stamp.Revision != o.source.revision
	fresh, err := o.prepareEdit(ctx, desired, newRevision)
	if err != nil {
		return err
	}
	written := desired
	if v.autoscaled {
		written = o.leaveReplicas(desired, newRevision)
	} else if o.copy == nil {
		o.keepCapacity(source, desired)
	}
	applied, err := o.apply(ctx, o.resource(), o.inventory, written)
	if err == nil && fresh != nil {
		warnOfDifferences(ctx, leftover.Edit{Live: applied, Desired: desired}, fresh)
	}
	return err
}

// wholeSource returns the object with every field. A workspace serves it by its own
// schema, where the mirror's watch may have had an earlier one.
func (o *objectPass) wholeSource(ctx context.Context) (*unstructured.Unstructured, error) {
	if !o.kind.Revised {
		return o.source.content.object(), nil
	}
	live, err := o.view.client.Dynamic.Resource(o.kind.GroupVersionResource()).Namespace(o.task.namespace).Get(ctx, o.task.name, metav1.GetOptions{})
	if err != nil {
		// It is kcp that has failed, so this is no result of the cluster's.
		log.FromContext(ctx).Info("Cannot read the object from its workspace", "error", err.Error())
		return nil, errLookAgainLater
	}
	if placement.RevisionOf(live) != o.source.revision {
		return nil, errLookAgainLater
	}
	return live, nil
}
