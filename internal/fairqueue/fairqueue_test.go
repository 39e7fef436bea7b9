package fairqueue

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// An item is "tenant/kind/name".
func newQueue(workers int) *Queue[string] {
	return New(workers, func(item string) Flow {
		parts := strings.Split(item, "/")
		return Flow{parts[0], parts[1]}
	})
}

func TestOrder(t *testing.T) {
	for name, c := range map[string]struct{ background, urgent, want string }{
		"edits before retries": {"a/k/1 a/k/2", "a/k/3", "a/k/3 a/k/1 a/k/2"},
		"a retry is promoted":  {"a/k/1 a/k/2", "a/k/2", "a/k/2 a/k/1"},
		"waits once":           {"", "a/k/1 a/k/1", "a/k/1"},
		"tenants take turns":   {"", "a/k/1 a/k/2 a/l/3 b/k/1 b/k/2", "a/k/1 b/k/1 a/l/3 b/k/2 a/k/2"},
	} {
		q := newQueue(16)
		for _, item := range strings.Fields(c.background) {
			q.Add(item)
		}
		for _, item := range strings.Fields(c.urgent) {
			q.AddUrgent(item)
		}
		var got []string
		for item, found := q.tryGet(); found; item, found = q.tryGet() {
			got = append(got, item)
			q.Done(item)
		}
		if diff := cmp.Diff(strings.Fields(c.want), got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

// tryGet is Get that does not wait.
func (q *Queue[T]) tryGet() (item T, found bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.next()
}

func TestBackgroundWorkRunsDuringAStreamOfUrgentWork(t *testing.T) {
	for name, c := range map[string]struct {
		workers int
		// Each urgent item is added again as soon as it is done, and so is each of the other retries.
		urgentFlows, otherRetries []string
	}{
		"behind other tenants":          {workers: 1, urgentFlows: []string{"b/k", "c/k"}},
		"behind its own kind's edits":   {workers: 16, urgentFlows: []string{"a/k"}},
		"behind its tenant's edits":     {workers: 16, urgentFlows: []string{"a/l", "a/m", "a/n"}},
		"beside other tenants' retries": {workers: 16, urgentFlows: []string{"a/k"}, otherRetries: []string{"b/l/1", "c/l/1"}},
	} {
		q := newQueue(c.workers)
		for _, flow := range c.urgentFlows {
			for i := range 20 {
				q.AddUrgent(fmt.Sprintf("%s/%d", flow, i))
			}
		}
		for _, item := range append(c.otherRetries, "a/k/retry") {
			q.Add(item)
		}
		var running []string
		for step := 0; !slices.Contains(running, "a/k/retry"); step++ {
			if step > 50 {
				t.Errorf("%s: the retry has not run", name)
				break
			}
			if item, found := q.tryGet(); found {
				running = append(running, item)
				continue
			}
			q.Done(running[0])
			if slices.Contains(c.otherRetries, running[0]) {
				q.Add(running[0])
			} else {
				q.AddUrgent(running[0])
			}
			running = running[1:]
		}
	}
}

func TestEveryAddIsServedAndNoItemRunsTwiceAtOnce(t *testing.T) {
	for seed := range uint64(100) {
		random, q := rand.New(rand.NewPCG(seed, 0)), newQueue(8)
		owed, isRunning := map[string]bool{}, map[string]bool{}
		var running []string
		for step := 0; step < 300 || len(running) > 0 || len(owed) > 0; step++ {
			switch n := random.IntN(4); {
			case step > 10000:
				t.Fatalf("seed %d: never served %v", seed, owed)
			case n < 2 && step < 300:
				item := fmt.Sprintf("t%d/k%d/%d", random.IntN(2), random.IntN(2), random.IntN(3))
				q.add(item, priority(n))
				owed[item] = true
			case n == 2 && len(running) > 0:
				q.Done(running[0])
				isRunning[running[0]], running = false, running[1:]
			default:
				if item, found := q.tryGet(); found {
					if isRunning[item] || !owed[item] {
						t.Fatalf("seed %d: %s is running, or was not added", seed, item)
					}
					isRunning[item], running = true, append(running, item)
					delete(owed, item)
				}
			}
		}
		if q.Len() != 0 || len(q.load.running) != 0 {
			t.Fatalf("seed %d: %d items wait, and the load is %v", seed, q.Len(), q.load.running)
		}
	}
}

func TestGetWaitsForAnItemOrShutDown(t *testing.T) {
	q, got := newQueue(4), make(chan string)
	go func() {
		defer close(got)
		for item, shutdown := q.Get(); !shutdown; item, shutdown = q.Get() {
			q.Done(item)
			got <- item
		}
	}()
	q.Add("a/k/1")
	if item := <-got; item != "a/k/1" {
		t.Errorf("got %q", item)
	}
	q.ShutDownWithDrain()
	if item, open := <-got; open || !q.ShuttingDown() {
		t.Errorf("got %q after the shutdown", item)
	}
}
