// Package fairqueue is a work queue in which no tenant, and no kind, can hold up
// another, and urgent work goes before the rest.
package fairqueue

import (
	"slices"
	"sync"

	"k8s.io/client-go/util/workqueue"
)

// Flow is whose work an item is. Tenants take turns, and so do a tenant's kinds.
type Flow struct {
	Tenant, Kind string
}

// Queue has the guarantees of a client-go work queue: an item waits at most once,
// and is with one worker at a time.
type Queue[T comparable] struct {
	flowOf  func(T) Flow
	workers int

	mu       sync.Mutex
	changed  *sync.Cond
	lanes    [2]lane[T]
	waiting  map[T]priority // an item that is also running is in no lane yet
	running  map[T]priority
	load     map[share]int
	stopping bool
}

var _ workqueue.TypedInterface[string] = (*Queue[string])(nil)

type priority int

const (
	background priority = iota
	urgent
)

// share is a part of the running work that has a limit.
type share struct {
	Flow
	backgroundOnly bool
}

// lane holds the waiting items of one priority. Whoever is served goes to the back.
type lane[T comparable] struct {
	tenants []string
	kinds   map[string][]string
	items   map[Flow][]T
}

// New returns a Queue for so many workers.
func New[T comparable](workers int, flowOf func(T) Flow) *Queue[T] {
	q := &Queue[T]{flowOf: flowOf, workers: workers, waiting: map[T]priority{}, running: map[T]priority{}, load: map[share]int{}}
	q.changed = sync.NewCond(&q.mu)
	for i := range q.lanes {
		q.lanes[i] = lane[T]{kinds: map[string][]string{}, items: map[Flow][]T{}}
	}
	return q
}

// Add queues background work. A delaying queue around this one adds its retries so.
func (q *Queue[T]) Add(item T) { q.add(item, background) }

// AddUrgent queues an item ahead of all background work.
func (q *Queue[T]) AddUrgent(item T) { q.add(item, urgent) }

func (q *Queue[T]) add(item T, p priority) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if old, found := q.waiting[item]; q.stopping || found && old >= p {
		return
	}
	q.waiting[item] = p
	if _, found := q.running[item]; !found {
		q.lanes[p].push(q.flowOf(item), item)
		q.changed.Signal()
	}
}

// Get waits for the next item that may run.
func (q *Queue[T]) Get() (item T, shutdown bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for !q.stopping {
		for _, p := range []priority{urgent, background} {
			if item, found := q.take(p); found {
				q.changed.Signal() // There may be room for more.
				return item, false
			}
		}
		q.changed.Wait()
	}
	return item, true
}

func (q *Queue[T]) take(p priority) (T, bool) {
	for {
		item, found := q.lanes[p].pop(func(flow Flow) bool { return q.hasRoom(flow, p) })
		if !found {
			return item, false
		}
		// An item that became urgent has left an entry behind in the other lane.
		_, running := q.running[item]
		if wanted, waits := q.waiting[item]; waits && wanted == p && !running {
			delete(q.waiting, item)
			q.running[item] = p
			q.charge(q.flowOf(item), p, +1)
			return item, true
		}
	}
}

// limits calls each with every share that an item counts against, and with its
// limit. Requests that hang, as behind a slow webhook, then leave workers over.
func (q *Queue[T]) limits(flow Flow, p priority, each func(s share, limit int)) {
	each(share{Flow: flow}, q.workers/4)
	each(share{Flow: Flow{Tenant: flow.Tenant}}, q.workers/2)
	each(share{Flow: Flow{Kind: flow.Kind}}, q.workers*3/4)
	if p == background {
		each(share{Flow: flow, backgroundOnly: true}, q.workers/8)
		each(share{backgroundOnly: true}, q.workers/2)
	}
}

func (q *Queue[T]) hasRoom(flow Flow, p priority) bool {
	room := true
	q.limits(flow, p, func(s share, limit int) { room = room && q.load[s] < max(limit, 1) })
	return room
}

func (q *Queue[T]) charge(flow Flow, p priority, delta int) {
	q.limits(flow, p, func(s share, _ int) {
		if q.load[s] += delta; q.load[s] == 0 {
			delete(q.load, s)
		}
	})
}

// Done ends the work on an item that Get returned.
func (q *Queue[T]) Done(item T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	flow := q.flowOf(item)
	q.charge(flow, q.running[item], -1)
	delete(q.running, item)
	if p, found := q.waiting[item]; found {
		q.lanes[p].push(flow, item)
	}
	if q.stopping {
		q.changed.Broadcast()
	} else {
		q.changed.Signal()
	}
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
	q.stopping = true
	q.changed.Broadcast()
}

// ShutDownWithDrain is ShutDown, and waits for the items that are running.
func (q *Queue[T]) ShutDownWithDrain() {
	q.ShutDown()
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.running) > 0 {
		q.changed.Wait()
	}
}

// ShuttingDown reports whether ShutDown has been called.
func (q *Queue[T]) ShuttingDown() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.stopping
}

func (l *lane[T]) push(flow Flow, item T) {
	if len(l.items[flow]) == 0 {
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
