package hub

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/selection"
	"github.com/landfall-project/landfall/internal/workers"
)

// locationReconciler keeps a Location's status.
type locationReconciler struct {
	caches *caches
}

func (r *locationReconciler) Reconcile(ctx context.Context, key mirror.Key) (time.Duration, error) {
	f := r.caches.fleet()
	for _, s := range r.caches.shards.All() {
		stored := s.locations.Get(key)
		if stored == nil || f == nil {
			continue
		}
		next := stored.DeepCopy()
		wait := setLocationStatus(next, f, time.Now())
		if equality.Semantic.DeepEqual(stored.Status, next.Status) {
			return wait, nil
		}
		if err := s.operator.Status().Update(kcp.In(ctx, key.Cluster), next); client.IgnoreNotFound(err) != nil {
			return 0, fmt.Errorf("writing the Location's status: %w", err)
		}
		return wait, nil
	}
	return 0, nil
}

// setLocationStatus returns when time alone will change the status, or zero.
func setLocationStatus(location *scheduling.Location, f *fleet, now time.Time) (wait time.Duration) {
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
