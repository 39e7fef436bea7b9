package hub

import (
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/placement"
)

// moveSlotKept is how long a move counts against the cap. One that a tenant's
// object holds for longer must not keep others from moving.
const moveSlotKept = 10 * time.Minute

// census counts what all workspaces have on each target.
type census struct {
	mu          sync.Mutex
	byWorkspace map[logicalcluster.Name]map[types.UID]presence
	byTarget    map[types.UID]map[logicalcluster.Name]presence
	active      map[types.UID]int
	// moving holds when each Placement with a Draining target was first seen so.
	moving map[logicalcluster.Name]map[types.UID]time.Time
	// reserved holds the choices that are being written, by Placement.
	reserved map[types.UID]reservation
	// queued holds the workspaces with a move that waits for a slot.
	queued map[logicalcluster.Name]bool
}

// presence is what one workspace has on one target.
type presence struct {
	name                        string
	placements, active, stalled int
	// totals is nil until the workspace has been added up.
	totals *placement.Totals
}

type reservation struct {
	target types.UID
	move   bool
}

// count enters a workspace's Placements and, unless nil, its totals.
func (h *hub) count(workspace logicalcluster.Name, placements []*scheduling.Placement, totals map[types.UID]placement.Totals) {
	changed, unblocked := h.census.update(workspace, placements, totals, time.Now())
	for _, name := range changed {
		h.targetPool.AddAfter(name, summaryDelay)
	}
	for _, waiting := range unblocked {
		h.queue.Add(waiting)
	}
}

// update returns the targets whose numbers have changed, and the workspaces that may now move.
func (c *census) update(workspace logicalcluster.Name, placements []*scheduling.Placement, totals map[types.UID]placement.Totals, now time.Time) (changed []string, unblocked []logicalcluster.Name) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.init()
	old, next, moving, queued := c.byWorkspace[workspace], map[types.UID]presence{}, map[types.UID]time.Time{}, false
	for _, p := range placements {
		migrating := meta.FindStatusCondition(p.Status.Conditions, scheduling.ConditionMigrating)
		queued = queued || migrating != nil && migrating.Reason == scheduling.ReasonQueued
		for _, entry := range p.Status.Targets {
			on := next[entry.UID]
			on.name, on.totals = entry.Name, old[entry.UID].totals
			on.placements++
			if t, found := totals[entry.UID]; found {
				on.totals = &t
			}
			switch entry.Role {
			case scheduling.RoleActive:
				on.active++
				if meta.IsStatusConditionTrue(p.Status.Conditions, scheduling.ConditionStalled) {
					on.stalled++
				}
			case scheduling.RoleDraining:
				if moving[p.UID] = c.moving[workspace][p.UID]; moving[p.UID].IsZero() {
					moving[p.UID] = now
				}
			}
			next[entry.UID] = on
		}
	}

	for uid, was := range old {
		if _, stays := next[uid]; !stays {
			changed = append(changed, was.name)
			c.active[uid] -= was.active
			delete(c.byTarget[uid], workspace)
			if len(c.byTarget[uid]) == 0 {
				delete(c.byTarget, uid)
				delete(c.active, uid)
			}
		}
	}
	for uid, is := range next {
		if !reflect.DeepEqual(is, old[uid]) {
			changed = append(changed, is.name)
		}
		if c.byTarget[uid] == nil {
			c.byTarget[uid] = map[logicalcluster.Name]presence{}
		}
		c.active[uid] += is.active - old[uid].active
		c.byTarget[uid][workspace] = is
	}
	if len(moving) < len(c.moving[workspace]) {
		unblocked = slices.Collect(maps.Keys(c.queued))
	}
	setOrDelete(c.byWorkspace, workspace, next, len(next) > 0)
	setOrDelete(c.moving, workspace, moving, len(moving) > 0)
	setOrDelete(c.queued, workspace, true, queued)
	return changed, unblocked
}

func (c *census) init() {
	if c.byWorkspace == nil {
		c.byWorkspace, c.byTarget = map[logicalcluster.Name]map[types.UID]presence{}, map[types.UID]map[logicalcluster.Name]presence{}
		c.active, c.moving = map[types.UID]int{}, map[logicalcluster.Name]map[types.UID]time.Time{}
		c.reserved, c.queued = map[types.UID]reservation{}, map[logicalcluster.Name]bool{}
	}
}

func setOrDelete[K comparable, V any](m map[K]V, key K, value V, set bool) {
	if set {
		m[key] = value
	} else {
		delete(m, key)
	}
}

// reserve counts a choice until release is called, by when it is stored or has failed.
func (c *census) reserve(p types.UID, r reservation) (release func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.init()
	c.reserved[p] = r
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.reserved, p)
	}
}

func (c *census) load(target types.UID) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	load := c.active[target]
	for _, r := range c.reserved {
		if r.target == target {
			load++
		}
	}
	return load
}

func (c *census) moves(now time.Time) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	moves := 0
	for _, placements := range c.moving {
		for _, since := range placements {
			if now.Sub(since) < moveSlotKept {
				moves++
			}
		}
	}
	for _, r := range c.reserved {
		if r.move {
			moves++
		}
	}
	return moves
}

// population is what all workspaces have on one target.
type population struct {
	workspaces          []logicalcluster.Name
	placements, stalled int32
	counts              workload.Counts
	errors              map[workload.Reason]int32
	// partial is true if some workspace has not been added up yet.
	partial bool
}

func (c *census) population(target types.UID) population {
	c.mu.Lock()
	defer c.mu.Unlock()
	all := population{errors: map[workload.Reason]int32{}}
	for workspace, on := range c.byTarget[target] {
		all.workspaces = append(all.workspaces, workspace)
		all.placements += int32(on.placements)
		all.stalled += int32(on.stalled)
		if on.totals == nil {
			all.partial = true
			continue
		}
		all.counts.Total += on.totals.Counts.Total
		all.counts.Synced += on.totals.Counts.Synced
		all.counts.Pending += on.totals.Counts.Pending
		all.counts.Failed += on.totals.Counts.Failed
		for reason, count := range on.totals.Errors {
			all.errors[reason] += count
		}
	}
	return all
}
