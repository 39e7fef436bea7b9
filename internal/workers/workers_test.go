package workers

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/landfall-project/landfall/internal/fairqueue"
)

// queueMetrics returns a queue's counters, its depth, and how many samples its histograms have.
func queueMetrics(t *testing.T, queue string) map[string]float64 {
	t.Helper()
	families, err := metrics.Registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	values := map[string]float64{}
	for _, family := range families {
		name, isQueues := strings.CutPrefix(family.GetName(), "workqueue_")
		for _, m := range family.GetMetric() {
			if isQueues && m.GetLabel()[0].GetValue() == queue && (m.Gauge == nil || name == "depth") {
				values[name] = m.GetCounter().GetValue() + m.GetGauge().GetValue() + float64(m.GetHistogram().GetSampleCount())
			}
		}
	}
	return values
}

// pools numbers the queues, since metrics outlive a test that is run twice.
var pools atomic.Int32

func newPool(queue *fairqueue.Queue[string]) (string, *Pool[string]) {
	name, idle := fmt.Sprint("test-", pools.Add(1)), func(context.Context, string) (time.Duration, error) { return 0, nil }
	return name, New(name, 4, queue, idle)
}

func newFairQueue() *fairqueue.Queue[string] {
	return fairqueue.New(4, func(item string) fairqueue.Flow { return fairqueue.Flow{Tenant: item} })
}

func TestQueuesHaveTheUsualMetrics(t *testing.T) {
	for reason, queue := range map[string]*fairqueue.Queue[string]{"first in, first out": nil, "fair": newFairQueue()} {
		name, pool := newPool(queue)
		for _, item := range []string{"a", "b", "b", "c"} {
			pool.Add(item)
		}
		pool.AddAfter("d", time.Hour)
		item, _ := pool.Get()
		pool.Done(item)
		want := map[string]float64{"adds_total": 3, "depth": 2, "retries_total": 1, "queue_duration_seconds": 1, "work_duration_seconds": 1}
		if diff := cmp.Diff(want, queueMetrics(t, name)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", reason, diff)
		}
		pool.ShutDown()
	}
}

func TestAStoppedFairQueueLeavesNoDepthToItsSuccessor(t *testing.T) {
	queue := newFairQueue()
	name, pool := newPool(queue)
	queue.AddUrgent("running")
	queue.Add("waiting")
	item, _ := pool.Get()
	queue.AddUrgent(item)
	before := queueMetrics(t, name)["depth"]
	pool.ShutDown()
	pool.Done(item)
	if diff := cmp.Diff([]float64{2, 0}, []float64{before, queueMetrics(t, name)["depth"]}); diff != "" {
		t.Errorf("the depth before and after (-want +got):\n%s", diff)
	}
}
