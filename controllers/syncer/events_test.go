package syncer

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/evidence"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/report"
)

// eventSink tells when it is given an Event. With a nil channel it hangs.
type eventSink struct {
	client.WithWatch
	created chan time.Time
}

func (s eventSink) Create(ctx context.Context, _ client.Object, _ ...client.CreateOption) error {
	select {
	case s.created <- time.Now():
	case <-ctx.Done():
	}
	return ctx.Err()
}

func TestAnEventDoesNotWaitForTwentyWorkspacesWhoseEventsHang(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sender := newEventSender()
		go sender.Run(t.Context())
		fail := func(name string, sink eventSink) {
			s := subject{
				key:      objectKey(copies.Origin{Workspace: logicalcluster.Name(name), Namespace: "shop"}, copies.DeploymentKind, "web"),
				settings: &settings{kinds: []provider.Kind{deployments}},
				home:     &workspace{Workspace: evidence.Workspace{Client: &kcp.Client{WithWatch: sink}}},
			}
			failed := &workload.RecordStatus{State: workload.StateFailed, Error: report.NewError(workload.OperationCreate, workload.ReasonInvalid, "no")}
			sender.announce(s, workload.TargetReference{}, "", &workload.RecordStatus{}, failed)
		}
		for i := range 200 {
			fail(fmt.Sprint("hanging-", i%20), eventSink{})
		}
		// The clock is synctest's.
		time.Sleep(time.Minute / 2)
		quiet, announced := eventSink{created: make(chan time.Time)}, time.Now()
		fail("quiet", quiet)
		if waited := (<-quiet.created).Sub(announced); waited != eventDelay {
			t.Errorf("it was sent after %v, want %v", waited, eventDelay)
		}
	})
}
