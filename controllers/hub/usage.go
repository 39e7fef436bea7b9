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

// usageTracker counts what all workspaces have on each target.
type usageTracker struct {
	mu          sync.Mutex
	byWorkspace map[logicalcluster.Name]map[types.UID]workspaceUsage
	byTarget    map[types.UID]map[logicalcluster.Name]workspaceUsage
	active      map[types.UID]int
	// moving holds when each Placement with a Draining target was first seen so.
	moving map[logicalcluster.Name]map[types.UID]time.Time
	// reserved holds the choices that are being written, by Placement.
	reserved map[types.UID]reservation
	// queued holds the workspaces with a move that waits for a slot.
	queued map[logicalcluster.Name]bool
}

// workspaceUsage is what one workspace has on one target.
type workspaceUsage struct {
	name                        string
	placements, active, stalled int
	// totals is nil until the workspace has been added up.
	totals *placement.Totals
}

type reservation struct {
	target types.UID
	move   bool
}

func newUsageTracker() *usageTracker {
	return &usageTracker{
		byWorkspace: map[logicalcluster.Name]map[types.UID]workspaceUsage{},
		byTarget:    map[types.UID]map[logicalcluster.Name]workspaceUsage{},
		active:      map[types.UID]int{},
		moving:      map[logicalcluster.Name]map[types.UID]time.Time{},
		reserved:    map[types.UID]reservation{},
		queued:      map[logicalcluster.Name]bool{},
	}
}

// update returns the targets whose numbers have changed, and the workspaces that may now move.
func (u *usageTracker) update(workspace logicalcluster.Name, placements []*scheduling.Placement, totals map[types.UID]placement.Totals, now time.Time) (changed []string, unblocked []logicalcluster.Name) {
	u.mu.Lock()
	defer u.mu.Unlock()
	old, next, moving, queued := u.byWorkspace[workspace], map[types.UID]workspaceUsage{}, map[types.UID]time.Time{}, false
	for _, p := range placements {
		queued = queued || isQueued(&p.Status)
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
				if moving[p.UID] = u.moving[workspace][p.UID]; moving[p.UID].IsZero() {
					moving[p.UID] = now
				}
			}
			next[entry.UID] = on
		}
	}

	for uid, was := range old {
		if _, stays := next[uid]; !stays {
			changed = append(changed, was.name)
			delete(u.byTarget[uid], workspace)
			setOrDelete(u.byTarget, uid, u.byTarget[uid], len(u.byTarget[uid]) > 0)
			setOrDelete(u.active, uid, u.active[uid]-was.active, len(u.byTarget[uid]) > 0)
		}
	}
	for uid, is := range next {
		if !reflect.DeepEqual(is, old[uid]) {
			changed = append(changed, is.name)
		}
		if u.byTarget[uid] == nil {
			u.byTarget[uid] = map[logicalcluster.Name]workspaceUsage{}
		}
		u.active[uid] += is.active - old[uid].active
		u.byTarget[uid][workspace] = is
	}
	if len(moving) < len(u.moving[workspace]) {
		unblocked = slices.Collect(maps.Keys(u.queued))
	}
	setOrDelete(u.byWorkspace, workspace, next, len(next) > 0)
	setOrDelete(u.moving, workspace, moving, len(moving) > 0)
	setOrDelete(u.queued, workspace, true, queued)
	return changed, unblocked
}

func setOrDelete[K comparable, V any](m map[K]V, key K, value V, set bool) {
	if set {
		m[key] = value
	} else {
		delete(m, key)
	}
}

// reserve counts a choice until release is called, by when it is stored or has failed.
func (u *usageTracker) reserve(p types.UID, r reservation) (release func()) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.reserved[p] = r
	return func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		delete(u.reserved, p)
	}
}

// load returns how many Placements are Active on each target, and how moves stand for a workspace.
// Both include reservations, none of which is that workspace's, since it has one worker.
func (u *usageTracker) load(workspace logicalcluster.Name, now time.Time) (active map[types.UID]int, moves turns) {
	u.mu.Lock()
	defer u.mu.Unlock()
	active = maps.Clone(u.active)
	counted := map[logicalcluster.Name]int{}
	for name, placements := range u.moving {
		for _, since := range placements {
			if now.Sub(since) < moveSlotKept {
				counted[name]++
				moves.all++
			}
		}
	}
	moves.own = counted[workspace]
	for name := range u.queued {
		if counted[name] == 0 {
			moves.waiting++
		}
	}
	for _, r := range u.reserved {
		active[r.target]++
		if r.move {
			moves.all++
		}
	}
	return active, moves
}

// targetUsage is what all workspaces have on one target.
type targetUsage struct {
	workspaces          []logicalcluster.Name
	placements, stalled int32
	counts              workload.Counts
	unhealthy           int32
	errors              map[workload.Reason]int32
	// partial is true if some workspace has not been added up yet.
	partial bool
}

func (u *usageTracker) onTarget(target types.UID) targetUsage {
	u.mu.Lock()
	defer u.mu.Unlock()
	all := targetUsage{errors: map[workload.Reason]int32{}}
	for workspace, on := range u.byTarget[target] {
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
		all.unhealthy += on.totals.Unhealthy
		for reason, count := range on.totals.Errors {
			all.errors[reason] += count
		}
	}
	return all
}
