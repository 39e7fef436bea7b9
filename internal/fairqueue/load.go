package fairqueue

import "time"

const (
	// slowAfter is how long a pass holds a shared worker. One that hangs, as behind a
	// webhook, then counts only against its own tenant.
	slowAfter = time.Second
	// A tenant with nothing running starts one pass even if the shared workers are taken,
	// up to overdraft times their number. It need not wait for others' passes to turn slow.
	overdraft = 4
	// shortBacklog is the most items that a flow may have waiting to use the overdraft.
	// Bulk work, such as a first sync, would only load the servers more with it.
	shortBacklog = 8

	// These bound all passes, slow ones included, in multiples of the workers, since a
	// server too has only so many seats. Each leaves room for the tenants of the next:
	// those with many slow passes, with a few, with only fresh ones, and with none.
	stuckTenantCeiling, slowTenantCeiling, busyTenantCeiling, idleTenantCeiling = 4, 6, 8, 16
)

// load counts the running passes, and says whether another may start.
type load struct {
	workers, perTenant int
	running            map[share]int
}

// share is a part of the running passes. An empty Tenant or Kind stands for all.
type share struct {
	Flow
	only subset
}

type subset int

const (
	anyPass subset = iota
	backgroundPass
	slowPass
	// A fresh pass is one that is not slow.
	freshPass
	freshBackgroundPass
)

func newLoad(workers int) load {
	return load{workers: workers, perTenant: 2 * workers, running: map[share]int{}}
}

func (l *load) capacity() int { return idleTenantCeiling * l.workers }

// hasRoom reports whether a flow that has backlog items waiting may start one.
func (l *load) hasRoom(flow Flow, p priority, backlog int) bool {
	room, factor := true, 1
	if backlog <= shortBacklog && l.isIdle(flow.Tenant) {
		factor = overdraft
	}
	l.workerLimits(flow, p, func(s share, limit int) { room = room && l.running[s] < factor*max(limit, 1) })
	return room && !l.atLimit(flow, p)
}

// atLimit reports whether a flow must wait for a pass to end, and not only to turn slow.
func (l *load) atLimit(flow Flow, p priority) bool {
	reached := l.running[share{}] >= l.ceiling(flow.Tenant)*l.workers
	l.tenantLimits(flow, p, func(s share, limit int) { reached = reached || l.running[s] >= max(limit, 1) })
	return reached
}

func (l *load) isIdle(tenant string) bool {
	return tenant == "" || l.running[share{Flow{Tenant: tenant}, anyPass}] == 0
}

func (l *load) slowPasses(tenant string) int { return l.running[share{Flow{Tenant: tenant}, slowPass}] }

func (l *load) ceiling(tenant string) int {
	switch slow := l.slowPasses(tenant); {
	case l.isIdle(tenant):
		return idleTenantCeiling
	case slow == 0:
		return busyTenantCeiling
	case slow < l.workers/4:
		return slowTenantCeiling
	default:
		return stuckTenantCeiling
	}
}

// workerLimits calls each with the shares that a pass counts against until it is slow.
func (l *load) workerLimits(flow Flow, p priority, each func(s share, limit int)) {
	each(share{only: freshPass}, l.workers)
	if flow.Tenant != "" {
		each(share{Flow{Tenant: flow.Tenant}, freshPass}, l.workers/2)
	}
	if flow.Kind != "" {
		each(share{flow, freshPass}, l.workers/4)
		each(share{Flow{Kind: flow.Kind}, freshPass}, l.workers*3/4)
	}
	if p == background {
		each(share{only: freshBackgroundPass}, l.workers/2)
		if flow.Kind != "" {
			each(share{flow, freshBackgroundPass}, l.workers/8)
		}
	}
}

// tenantLimits calls each with the shares that a pass counts against for as long as it
// runs. One kind, and retries, leave room for the tenant's other work.
func (l *load) tenantLimits(flow Flow, p priority, each func(s share, limit int)) {
	if flow.Tenant == "" {
		return
	}
	each(share{Flow{Tenant: flow.Tenant}, anyPass}, l.perTenant)
	if flow.Kind != "" {
		each(share{flow, anyPass}, l.perTenant/2)
	}
	if p == background {
		each(share{Flow{Tenant: flow.Tenant}, backgroundPass}, l.perTenant/2)
		if flow.Kind != "" {
			each(share{flow, backgroundPass}, l.perTenant/4)
		}
	}
}

func (l *load) charge(running *pass, delta int) {
	count := func(s share, _ int) {
		if l.running[s] += delta; l.running[s] == 0 {
			delete(l.running, s)
		}
	}
	count(share{}, 0)
	l.tenantLimits(running.flow, running.priority, count)
	if running.slow {
		count(share{Flow{Tenant: running.flow.Tenant}, slowPass}, 0)
	} else {
		l.workerLimits(running.flow, running.priority, count)
	}
}
