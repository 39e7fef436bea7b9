package hub

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/workers"
	"github.com/landfall-project/landfall/placement"
)

// pass is one look at one workspace.
type pass struct {
	*hub
	*workspace
	name  logicalcluster.Name
	shard *shard
	fleet *fleet

	// placements is kept up to date as the pass writes them.
	placements []*scheduling.Placement
	bindings   map[string]*kcp.Binding
	obstacle   *placement.Obstacle
	// managesBindings is true if the tenant lets the hub manage bindings.
	managesBindings bool

	next time.Duration
}

func (h *hub) find(name logicalcluster.Name) (*shard, *workspace) {
	for _, s := range h.shards.All() {
		if w := s.workspace(name); w != nil {
			return s, w
		}
	}
	return nil, nil
}

func (h *hub) reconcileWorkspace(ctx context.Context, name logicalcluster.Name) (time.Duration, error) {
	s, w := h.find(name)
	if w == nil {
		h.watchdog.placementWrites.Note(name, nil)
		h.count(name, nil, nil)
		return 0, nil
	}
	p := &pass{hub: h, workspace: w, name: name, shard: s, fleet: h.fleet()}
	if p.fleet == nil || !s.placements.State().Current {
		w.incompleteSince = time.Time{}
		return 0, nil // Either wakes the workspace when it is there. Until then status is the watchdog's.
	}
	defer s.dropIfEmpty(name, w)
	ctx = kcp.In(ctx, name)
	p.read()
	if err := p.checkDeleted(ctx); err != nil {
		return 0, err
	}
	if p.obstacle = p.findObstacle(); p.obstacle != viewIncomplete && p.hasHiddenNamespace(ctx) {
		p.obstacle = viewIncomplete
	}
	if p.standsStill() {
		return p.next, nil
	}
	var errs []error
	for i := range p.placements {
		errs = append(errs, p.reconcilePlacement(ctx, i))
	}
	h.watchdog.placementWrites.Note(name, errors.Join(errs...))
	errs = append(errs, p.reconcileAccess(ctx))
	p.tally()
	return p.next, errors.Join(errs...)
}

// read takes the workspace from the mirrors.
func (p *pass) read() {
	p.placements, p.bindings = p.shard.placementsOf(p.name), p.shard.bindings.List(p.name, "")
	maps.DeleteFunc(p.pacers, func(uid types.UID, _ *placement.Pacer) bool {
		return !slices.ContainsFunc(p.placements, func(placed *scheduling.Placement) bool { return placed.UID == uid })
	})
}

// standsStill reports whether the view is incomplete, and has been for less than the grace period.
func (p *pass) standsStill() bool {
	if p.obstacle != viewIncomplete {
		p.incompleteSince = time.Time{}
		return false
	}
	// A restart, or a watch that is made again, must not make status flap.
	if p.incompleteSince.IsZero() {
		p.incompleteSince = time.Now()
	}
	left := p.options.GracePeriod - time.Since(p.incompleteSince)
	p.again(left)
	return left > 0
}

// again asks for another pass after d at the latest, unless d has passed.
func (p *pass) again(d time.Duration) { p.next = workers.Sooner(p.next, d) }

// tally tells the census what the workspace has on each target.
func (p *pass) tally() {
	routes, totals := placement.NewRoutes(p.placements), map[types.UID]placement.Totals{}
	p.mu.Lock()
	for _, uid := range p.listedTargets() {
		t := p.fleet.Target(uid)
		trusted := p.obstacle == nil && t != nil && t.Reachable && p.access(uid).State == placement.AccessGranted
		totals[uid] = p.ledger.Totals(routes, uid, trusted)
	}
	p.mu.Unlock()
	p.count(p.name, p.placements, totals)
}

// listedTargets returns the targets that some Placement lists, in any role.
func (p *pass) listedTargets() []types.UID {
	var uids []types.UID
	for _, placed := range p.placements {
		for _, entry := range placed.Status.Targets {
			if !slices.Contains(uids, entry.UID) {
				uids = append(uids, entry.UID)
			}
		}
	}
	return uids
}

// request is something that the hub asks of kcp, and then sees done in a mirror.
type request struct {
	what   string
	target types.UID
}

// due reports whether to make a request now. One just made is not made again for
// each event that arrives before its effect does.
func (p *pass) due(r request) bool {
	const interval = time.Second
	maps.DeleteFunc(p.asked, func(_ request, at time.Time) bool { return time.Since(at) >= interval })
	p.again(interval)
	if _, recent := p.asked[r]; recent {
		return false
	}
	p.asked[r] = time.Now()
	return true
}
