package hub

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/placement"
)

const (
	// placementFinalizer keeps a Placement, and so the hub's access to its
	// workspace, until its targets have removed their copies or been left word.
	placementFinalizer = "scheduling.kcp.io/cleanup"
	// unbindPatience is how long a deleted Placement waits for kcp to withdraw a target's claims.
	unbindPatience = time.Minute
	// queuedRecheck notices a slot that time, not a finished move, has freed.
	queuedRecheck = 5 * time.Second
	// All Placements share a rate for changes to counts alone, so that a large sync
	// does not spend kcp's writes on showing its progress. None waits past longestSpread,
	// even if that exceeds the rate.
	countsPerSecond, countsBurst, longestSpread = 1, 10, 115 * time.Second
)

func (p *pass) reconcilePlacement(ctx context.Context, i int) error {
	stored := p.placements[i]
	hasFinalizer := slices.Contains(stored.Finalizers, placementFinalizer)
	switch {
	case stored.DeletionTimestamp == nil && !hasFinalizer:
		if err := p.setFinalizers(ctx, i, append(slices.Clone(stored.Finalizers), placementFinalizer)); err != nil {
			return err
		}
	case stored.DeletionTimestamp != nil && hasFinalizer && len(stored.Status.Targets) == 0:
		if left := time.Until(stored.DeletionTimestamp.Add(unbindPatience)); left > 0 && p.isUnbinding() {
			p.again(left)
			return nil
		}
		return p.setFinalizers(ctx, i, without(stored.Finalizers, placementFinalizer))
	}

	pacer := p.pacerOf(stored.UID)
	uncharged := *pacer
	status, write, release := p.decide(p.placements[i])
	defer release()
	if !write {
		return nil
	}
	err := p.writeStatus(ctx, i, status)
	if err != nil {
		*pacer = uncharged // The next attempt must not wait for its turn all over again.
	}
	return err
}

func (p *pass) pacerOf(uid types.UID) *placement.Pacer {
	if p.pacers[uid] == nil {
		p.pacers[uid] = &placement.Pacer{Spread: p.spreadCounts}
	}
	return p.pacers[uid]
}

// decide plans a Placement's status, and says whether to write it now. A newly
// chosen target is reserved until release is called.
func (p *pass) decide(stored *scheduling.Placement) (status scheduling.PlacementStatus, write bool, release func()) {
	now := time.Now()
	status, release = p.plan(stored, now), func() {}
	if chosen := activeOf(&status); chosen != "" && chosen != activeOf(&stored.Status) {
		// The choice depends on other workspaces' choices, so it is made again in turn.
		p.scheduling.Lock()
		status = p.plan(stored, now)
		if chosen = activeOf(&status); chosen != activeOf(&stored.Status) {
			release = p.census.reserve(stored.UID, reservation{target: chosen, move: activeOf(&stored.Status) != ""})
		}
		p.scheduling.Unlock()
	}

	for _, entry := range status.Targets {
		if t := p.fleet.Target(entry.UID); t != nil {
			p.again(t.LeaveAt.Sub(now))
		}
	}
	if migrating := meta.FindStatusCondition(status.Conditions, scheduling.ConditionMigrating); migrating != nil && migrating.Reason == scheduling.ReasonQueued {
		p.again(queuedRecheck)
	}
	write, wait := p.pacerOf(stored.UID).Admit(&stored.Status, &status, now)
	p.again(wait)
	return status, write, release
}

func (h *hub) spreadCounts(now time.Time) time.Duration {
	turn := h.countsRate.ReserveN(now, 1)
	if wait := turn.DelayFrom(now); wait < longestSpread {
		return wait
	}
	turn.CancelAt(now)
	return longestSpread
}

func (p *pass) plan(stored *scheduling.Placement, now time.Time) scheduling.PlacementStatus {
	p.mu.Lock()
	defer p.mu.Unlock()
	return placement.Plan(stored, placement.Workspace{
		Placements: p.placements,
		Ledger:     &p.ledger,
		Obstacle:   p.obstacle,
		Deleted:    p.deleted,
		Access:     p.access,
		Catalog:    p.catalog,
	}, p.fleet, now)
}

func activeOf(status *scheduling.PlacementStatus) types.UID {
	for _, entry := range status.Targets {
		if entry.Role == scheduling.RoleActive {
			return entry.UID
		}
	}
	return ""
}

func (p *pass) writeStatus(ctx context.Context, i int, status scheduling.PlacementStatus) error {
	stored := p.placements[i]
	next := *stored
	next.Status = status
	if stored.DeletionTimestamp != nil || p.deleted {
		if err := p.leaveWordForDropped(ctx, stored, &next); err != nil {
			return err
		}
	}

	written := next.DeepCopy()
	if err := p.shard.client.Status().Update(ctx, written); err != nil {
		return client.IgnoreNotFound(fmt.Errorf("writing the status of the Placement %s: %w", stored.Name, err))
	}
	statusWrites.Inc()
	p.placements[i] = p.shard.placements.Observe(written)

	sameRole := func(a, b scheduling.TargetStatus) bool { return a.UID == b.UID && a.Role == b.Role }
	if !slices.EqualFunc(stored.Status.Targets, status.Targets, sameRole) {
		roles := make([]string, len(status.Targets))
		for n, entry := range status.Targets {
			roles[n] = entry.Name + "=" + string(entry.Role)
		}
		log.FromContext(ctx).Info("Targets changed", "placement", stored.Name, "targets", roles)
		p.count(p.name, p.placements, nil)
		// Stored roles allow the next step, and other Placements' plans depend on them.
		p.queue.AddUrgent(p.name)
	}
	return nil
}

func (p *pass) setFinalizers(ctx context.Context, i int, finalizers []string) error {
	written := p.placements[i].DeepCopy()
	if err := patchFinalizers(ctx, p.shard.client, written, finalizers); err != nil {
		return err
	}
	if written.DeletionTimestamp == nil {
		p.placements[i] = p.shard.placements.Observe(written)
	}
	return nil
}
