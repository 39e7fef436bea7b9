package syncer

import (
	"context"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/fairqueue"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/workers"
	"github.com/landfall-project/landfall/report"
)

const (
	eventWorkers = 2
	// eventLifetime is how long an Event may wait, which bounds a workspace's backlog.
	eventLifetime = time.Minute
	// eventDelay lets the record reach the Placement before the Event adds to kcp's load.
	eventDelay   = 250 * time.Millisecond
	eventTimeout = 5 * time.Second
)

// eventSender writes Events in the background, at best effort: the record is the
// report, and an Event only repeats it where "kubectl describe" looks.
type eventSender struct {
	*workers.Pool[queuedEvent]
	limiter *workspaceRateLimiter
}

type queuedEvent struct {
	client    *kcp.Client
	workspace logicalcluster.Name
	event     *corev1.Event
}

// String is for logs.
func (q queuedEvent) String() string { return q.workspace.String() }

func newEventSender() *eventSender {
	// Workspaces take turns, since a tenant's own webhook can hang its Events.
	queue := fairqueue.New(eventWorkers, func(queued queuedEvent) fairqueue.Flow { return fairqueue.Flow{Tenant: queued.workspace.String()} })
	return &eventSender{limiter: newWorkspaceRateLimiter(1, 50), Pool: workers.New("events", eventWorkers, queue, sendEvent)}
}

func sendEvent(ctx context.Context, queued queuedEvent) (time.Duration, error) {
	if time.Since(queued.event.LastTimestamp.Time) > eventLifetime {
		return 0, nil
	}
	ctx, cancel := context.WithTimeout(kcp.In(ctx, queued.workspace), eventTimeout)
	defer cancel()
	if err := queued.client.Create(ctx, queued.event); err != nil {
		log.FromContext(ctx).V(1).Info("Cannot write an Event", "error", err.Error())
	}
	return 0, nil
}

// announce sends an Event if an object has started to fail, or has recovered.
func (e *eventSender) announce(s subject, target workload.TargetReference, uid types.UID, previous, next *workload.RecordStatus) {
	kind, known := s.settings.kind(s.kind)
	failed := previous.Error != nil && previous.State != workload.StatePending
	now := metav1.Now()
	event := &corev1.Event{FirstTimestamp: now, LastTimestamp: now, Count: 1}
	switch {
	case !known:
		return
	case next.State == workload.StateFailed && (!failed || previous.Error.Reason != next.Error.Reason):
		event.Type, event.Reason, event.Message = corev1.EventTypeWarning, string(next.Error.Reason), copies.Explain(target.Name, next.Error)
	case next.State == workload.StateSynced && failed:
		event.Type, event.Reason, event.Message = corev1.EventTypeNormal, string(workload.StateSynced), "Synced on "+target.Name
	default:
		return
	}
	event.Namespace, event.GenerateName = s.namespace, report.RecordName(s.reference(""), target)+"-"
	event.Source.Component = "landfall-syncer"
	event.InvolvedObject = corev1.ObjectReference{
		APIVersion: kind.GroupVersionKind().GroupVersion().String(), Kind: kind.Kind, Namespace: s.namespace, Name: s.name, UID: uid,
	}
	if e.limiter.of(s.workspace, now.Time).AllowN(now.Time, 1) {
		e.AddAfter(queuedEvent{s.home.Client, s.workspace, event}, eventDelay)
	}
}
