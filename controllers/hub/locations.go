package hub

import (
	"context"
	"fmt"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/selection"
	"github.com/landfall-project/landfall/internal/shards"
	"github.com/landfall-project/landfall/internal/workers"
)

// locationShard mirrors the Locations of one kcp shard.
type locationShard struct {
	name      string
	client    *kcp.Client
	locations *mirror.Mirror[scheduling.Location]
}

func (h *hub) newLocationShard(name string, c *kcp.Client) *locationShard {
	return &locationShard{name, c, mirror.New(mirror.Config[scheduling.Location]{
		Name: "locations", Wildcard: true, Convert: compact[*scheduling.Location], OnState: h.fleetChanged,
		Source: mirror.FromClient(c, &scheduling.LocationList{}, ""),
		OnChange: func(key mirror.Key, before, after *scheduling.Location) {
			if before == nil || after == nil || !maps.Equal(before.Labels, after.Labels) || !equality.Semantic.DeepEqual(before.Spec, after.Spec) {
				h.fleetChanged()
			}
			h.locationPool.Add(key)
		},
	})}
}

func (s *locationShard) Run(ctx context.Context) { s.locations.Run(shards.Scope(ctx, s.name)) }

func (h *hub) reconcileLocation(ctx context.Context, key mirror.Key) (time.Duration, error) {
	f := h.fleet()
	for _, shard := range h.locations.All() {
		stored := shard.locations.Get(key)
		if stored == nil || f == nil {
			continue
		}
		next := stored.DeepCopy()
		wait := f.setLocationStatus(next, time.Now())
		if equality.Semantic.DeepEqual(stored.Status, next.Status) {
			return wait, nil
		}
		if err := shard.client.Status().Update(kcp.In(ctx, key.Cluster), next); client.IgnoreNotFound(err) != nil {
			return 0, fmt.Errorf("writing the Location's status: %w", err)
		}
		return wait, nil
	}
	return 0, nil
}

// setLocationStatus returns when time alone will change the status, or zero.
func (f *fleet) setLocationStatus(location *scheduling.Location, now time.Time) (wait time.Duration) {
	var instances, available int32
	for _, uid := range f.resolve(location).Targets {
		instances++
		if t := f.Target(uid); t.Available(now) {
			available++
			wait = workers.Sooner(wait, t.LeaveAt.Sub(now))
		}
	}
	ready := metav1.Condition{
		Type: scheduling.ConditionReady, Status: metav1.ConditionFalse, Reason: scheduling.ReasonNoValidTarget,
		ObservedGeneration: location.Generation, LastTransitionTime: metav1.NewTime(now).Rfc3339Copy(),
	}
	switch _, err := selection.Targets(location); {
	case err != nil:
		ready.Reason, ready.Message = scheduling.ReasonLocationInvalid, fmt.Sprintf("spec.instanceSelector is invalid: %.512s", err)
	case instances == 0:
		ready.Message = "No SyncTarget matches spec.instanceSelector"
	case available == 0:
		ready.Message = "None of its targets can take a new Placement"
	default:
		ready.Status, ready.Reason = metav1.ConditionTrue, scheduling.ReasonAsExpected
	}
	location.Status.Instances, location.Status.AvailableInstances = &instances, &available
	meta.SetStatusCondition(&location.Status.Conditions, ready)
	return wait
}
