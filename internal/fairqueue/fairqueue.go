// Package fairqueue is a work queue in which no tenant, and no kind, can hold up
// another, and urgent work goes before the rest without starving it.
package fairqueue

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
)

// Flow is whose work an item is. Tenants take turns, and so do a tenant's kinds.
type Flow struct {
	Tenant string
	// Kind is empty in a queue with one kind of work, which may then take every worker.
	Kind string
}

// maxOvertakes is how many urgent items start before a flow's next background item has its turn.
const maxOvertakes = 8

// Queue has the guarantees of a client-go work queue: an item waits at most once,
// and is with one worker at a time.
type Queue[T comparable] struct {
	flowOf func(T) Flow

	mu      sync.Mutex
	changed *sync.Cond
	lanes   [2]lane[T]
	waiting map[T]priority // an item that is also running is in no lane yet
	running map[T]*pass
	load    load
	active  sync.WaitGroup // the running items
	meter   *meter[T]
	// urgentRuns counts the urgent items that have started.
	urgentRuns int
	// held is what Held last found.
	held map[string]bool
}

var _ workqueue.TypedInterface[string] = (*Queue[string])(nil)

type priority int

const (
	background priority = iota
	urgent
)

// pass is the work on one item, from Get to Done.
type pass struct {
	flow     Flow
	priority priority
	slow     bool
	// turnsSlow fires after slowAfter.
	turnsSlow *time.Timer
}

// lane holds the waiting items of one priority. Whoever is served goes to the back.
type lane[T comparable] struct {
	tenants []string
	kinds   map[string][]string
	items   map[Flow][]T
	// since holds the Queue's urgentRuns from when each flow began to wait, or was last served.
	since map[Flow]int
}

// New returns a Queue whose tenants share so many workers. It needs Capacity callers of Get.
func New[T comparable](workers int, flowOf func(T) Flow) *Queue[T] {
	q := &Queue[T]{flowOf: flowOf, waiting: map[T]priority{}, running: map[T]*pass{}, load: newLoad(workers)}
	q.changed, q.meter = sync.NewCond(&q.mu), newMeter[T]("")
	for i := range q.lanes {
		q.lanes[i] = lane[T]{kinds: map[string][]string{}, items: map[Flow][]T{}, since: map[Flow]int{}}
	}
	return q
}

// SetName makes the Queue report client-go's workqueue metrics. Call it before the first Add.
func (q *Queue[T]) SetName(name string) { q.meter = newMeter[T](name) }

// SetTenantLimit sets how many items of one tenant run at once, slow ones included. Zero
// leaves it at twice the workers. Call it before the first Add.
func (q *Queue[T]) SetTenantLimit(limit int) { q.load.perTenant = cmp.Or(limit, q.load.perTenant) }

// Capacity is the most items that ever run at once, slow ones included.
func (q *Queue[T]) Capacity() int { return q.load.capacity() }

// Add queues background work. A delaying queue around this one adds its retries so.
func (q *Queue[T]) Add(item T) { q.add(item, background) }

// AddUrgent queues an item ahead of background work.
func (q *Queue[T]) AddUrgent(item T) { q.add(item, urgent) }

func (q *Queue[T]) add(item T, p priority) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if old, found := q.waiting[item]; q.ShuttingDown() || found && old >= p {
		return
	}
	q.waiting[item] = p
	q.meter.Add(item)
	if _, found := q.running[item]; !found {
		q.lanes[p].push(q.flowOf(item), item, q.urgentRuns)
		q.changed.Signal()
	}
}

// Get waits for the next item that may run.
func (q *Queue[T]) Get() (item T, shutdown bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for !q.ShuttingDown() {
		if item, found := q.next(); found {
			q.changed.Signal() // There may be room for more.
			return item, false
		}
		q.changed.Wait()
	}
	return item, true
}

func (q *Queue[T]) next() (item T, found bool) {
	if len(q.lanes[urgent].tenants) > 0 {
		if item, found = q.take(background, maxOvertakes); !found {
			item, found = q.take(urgent, 0)
		}
	}
	if found {
		return item, true
	}
	return q.take(background, 0)
}

// take starts an item of a flow that so many urgent items have overtaken.
func (q *Queue[T]) take(p priority, overtakes int) (item T, found bool) {
	l := &q.lanes[p]
	// The zero Flow spares a search of all tenants when the priority itself has no room.
	for q.load.hasRoom(Flow{}, p, 0) {
		item, found = l.pop(func(flow Flow) bool {
			return q.urgentRuns-l.since[flow] >= overtakes && q.load.hasRoom(flow, p, len(l.items[flow]))
		})
		if !found {
			break
		}
		// An item that became urgent has left an entry behind in the other lane.
		_, running := q.running[item]
		if wanted, waits := q.waiting[item]; waits && wanted == p && !running {
			flow := q.flowOf(item)
			if p == urgent {
				q.urgentRuns++
			} else if len(l.items[flow]) > 0 {
				l.since[flow] = q.urgentRuns
			}
			delete(q.waiting, item)
			q.start(item, &pass{flow: flow, priority: p})
			return item, true
		}
	}
	return item, false
}

func (q *Queue[T]) start(item T, started *pass) {
	q.running[item] = started
	q.active.Add(1)
	q.load.charge(started, +1)
	q.meter.start(item)
	started.turnsSlow = time.AfterFunc(slowAfter, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		if q.running[item] != started {
			return // Done had the lock first.
		}
		q.load.charge(started, -1)
		started.slow = true
		q.load.charge(started, +1)
		q.changed.Signal()
	})
}

// Done ends the work on an item that Get returned.
func (q *Queue[T]) Done(item T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	ended := q.running[item]
	ended.turnsSlow.Stop()
	q.load.charge(ended, -1)
	delete(q.running, item)
	q.meter.Done(item)
	q.active.Done()
	if p, found := q.waiting[item]; found {
		q.lanes[p].push(ended.flow, item, q.urgentRuns)
	}
	q.changed.Signal()
}

// Held returns, in order, the tenants whose slow passes have brought them to their limit
// while more items wait. One stays so until none waits, since passes that hang end in waves.
func (q *Queue[T]) Held() []string {
	q.mu.Lock()
	defer q.mu.Unlock()
	held := map[string]bool{}
	for p := range q.lanes {
		for flow := range q.lanes[p].items {
			if q.held[flow.Tenant] || q.load.slowPasses(flow.Tenant) > 0 && q.load.atLimit(flow, priority(p)) {
				held[flow.Tenant] = true
			}
		}
	}
	q.held = held
	return slices.Sorted(maps.Keys(held))
}

// Len returns how many items wait.
func (q *Queue[T]) Len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.waiting)
}

// ShutDown makes Get return at once, now and from now on.
func (q *Queue[T]) ShutDown() {
	q.mu.Lock()
	defer q.mu.Unlock()
	// The metrics outlive the Queue, and its successor takes them over.
	for item := range q.waiting {
		q.meter.Done(item)
		q.meter.start(item)
	}
	clear(q.waiting)
	q.meter.ShutDown()
	q.changed.Broadcast()
}

// ShutDownWithDrain is ShutDown, and waits for the items that are running.
func (q *Queue[T]) ShutDownWithDrain() {
	q.ShutDown()
	q.active.Wait()
}

// ShuttingDown reports whether ShutDown has been called.
func (q *Queue[T]) ShuttingDown() bool { return q.meter.ShuttingDown() }

func (l *lane[T]) push(flow Flow, item T, urgentRuns int) {
	if len(l.items[flow]) == 0 {
		l.since[flow] = urgentRuns
		if len(l.kinds[flow.Tenant]) == 0 {
			l.tenants = append(l.tenants, flow.Tenant)
		}
		l.kinds[flow.Tenant] = append(l.kinds[flow.Tenant], flow.Kind)
	}
	l.items[flow] = append(l.items[flow], item)
}

func (l *lane[T]) pop(hasRoom func(Flow) bool) (item T, found bool) {
	for t, tenant := range l.tenants {
		kinds := l.kinds[tenant]
		k := slices.IndexFunc(kinds, func(kind string) bool { return hasRoom(Flow{tenant, kind}) })
		if k < 0 {
			continue
		}
		flow := Flow{tenant, kinds[k]}
		item, l.items[flow] = l.items[flow][0], l.items[flow][1:]

		kinds, l.tenants = slices.Delete(kinds, k, k+1), slices.Delete(l.tenants, t, t+1)
		if len(l.items[flow]) > 0 {
			kinds = append(kinds, flow.Kind)
		} else {
			delete(l.items, flow)
			delete(l.since, flow)
		}
		if len(kinds) > 0 {
			l.kinds[tenant], l.tenants = kinds, append(l.tenants, tenant)
		} else {
			delete(l.kinds, tenant)
		}
		return item, true
	}
	return item, false
}
