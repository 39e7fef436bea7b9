package syncer

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/records"
	"github.com/landfall-project/landfall/internal/workers"
	"github.com/landfall-project/landfall/report"
)

// pass is one look at one object or namespace.
type pass struct {
	*syncer
	task     task
	settings *settings
	// view is nil if the workspace cannot be seen. No record is then written.
	view *view
	// namespace is the name of the task's namespace on the cluster.
	namespace string
	memory    *memory

	record *records.Record
	source *source
	copy   *copied

	// uid is that of the object that result is about.
	uid    types.UID
	result report.Result
	// digest goes into the record when the copy is as applied.
	digest string
	// volumes and placements go into a namespace's record.
	volumes    int32
	placements []string

	next time.Duration
}

func (s *syncer) newPass(t task, settings *settings) *pass {
	p := &pass{syncer: s, task: t, settings: settings, view: s.viewOf(t.workspace, settings), namespace: s.owner.Namespace(t.origin()), memory: s.memories.take(t)}
	if p.view != nil {
		object := t.reference("")
		p.record = p.recordsMirror().Get(mirror.Key{Cluster: t.workspace, Namespace: object.Namespace, Name: report.RecordName(object, s.target)})
	}
	return p
}

func (p *pass) end(err error) {
	if err != nil || p.result.Error != nil || p.memory.worthKeeping() {
		p.memories.keep(p.task, p.memory)
	}
}

func (p *pass) recordsMirror() *mirror.Mirror[records.Record] {
	if p.task.kind == copies.NamespaceKind {
		return p.view.namespaceRecords
	}
	return p.view.records
}

// again asks for another pass after d at the latest.
func (p *pass) again(d time.Duration) { p.next = workers.Sooner(p.next, max(d, time.Millisecond)) }

// previous returns the record's status, which is empty unless it is about this very object.
func (p *pass) previous() *workload.RecordStatus {
	if p.record == nil || p.record.Object.UID != p.uid {
		return &workload.RecordStatus{}
	}
	return &p.record.Status
}

// answered reports whether the record is about the current attempt, in the syncer's own words.
func (p *pass) answered() bool {
	previous := p.previous()
	return previous.ObservedRevision == p.result.Revision && previous.State != workload.StateUnknown && previous.State != "" &&
		(previous.Error == nil || previous.RetryToken == p.result.RetryToken)
}

// conclude writes the result to the record. state is what it says if there is no error.
func (p *pass) conclude(ctx context.Context, state workload.State) error {
	if p.view == nil {
		return nil
	}
	now, previous := time.Now(), p.previous()
	if p.copy != nil && p.copy.stamp.UID == p.uid {
		p.result.Applied = p.copy.stamp.Revision
	}
	next := p.options.Policy.Next(previous, p.result, now)
	next.AppliedDigest, next.Volumes, next.Placements = p.digest, p.volumes, p.placements
	if next.Error == nil {
		next.State = state
	} else {
		// Time alone can end a hold or change the actor.
		p.again(p.options.Policy.RetryAfter(next.Error, manyFailures, now))
	}
	if p.cluster.reachableSince.Load() == nil && previous.ObservedRevision == next.ObservedRevision &&
		(previous.State == workload.StateUnknown || next.Error != nil && next.Error.Reason == workload.ReasonTargetUnavailable) {
		return nil // An outage is for the hub to judge, by the heartbeats that it stops.
	}
	if p.record != nil && equality.Semantic.DeepEqual(previous, &next) {
		return nil
	}
	return p.write(ctx, previous, next)
}

func (p *pass) write(ctx context.Context, previous *workload.RecordStatus, next workload.RecordStatus) error {
	var version string
	if p.record != nil {
		version = p.record.ResourceVersion
	}
	written, err := p.view.writer.Write(ctx, p.task.reference(p.uid), version, next)
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil // The namespace's own record takes over.
	}
	if err != nil {
		return err
	}
	p.record = p.recordsMirror().Observe(written)
	if p.source != nil && previous.ObservedRevision != next.ObservedRevision {
		reportSeconds.Observe(time.Since(p.source.seen).Seconds())
	}
	p.announce(previous, &next)
	return nil
}

// forget removes the record of an object that has no copy, and needs none.
func (p *pass) forget(ctx context.Context) error {
	*p.memory = memory{}
	if p.record == nil {
		return nil
	}
	return p.view.writer.Remove(ctx, p.record.Object)
}

// aboutRemoval makes the result that of removing the copy.
func (p *pass) aboutRemoval() {
	switch {
	case p.record != nil:
		p.uid, p.result.Revision = p.record.Object.UID, p.record.Status.ObservedRevision
	case p.copy != nil:
		p.uid, p.result.Revision = p.copy.stamp.UID, p.copy.stamp.Revision
	}
}
