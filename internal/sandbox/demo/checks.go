package demo

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
)

// check returns nil if a Placement is as the story says.
type check func(*scheduling.Placement) error

// total counts a Placement's objects.
func total(placement *scheduling.Placement) int32 {
	if placement.Status.Counts == nil {
		return 0
	}
	return placement.Status.Counts.Total
}

// healthy takes the number of objects, which tells a fresh Ready from one that
// predates the newest object.
func healthy(objects int32) check {
	return func(placement *scheduling.Placement) error {
		if err := sandbox.Ready(placement); err != nil {
			return err
		}
		if got := total(placement); got != objects {
			return fmt.Errorf("it counts %d objects, not %d", got, objects)
		}
		if !meta.IsStatusConditionTrue(placement.Status.Conditions, scheduling.ConditionHealthy) {
			return errors.New("it is not Healthy")
		}
		for _, target := range placement.Status.Targets {
			if target.ErrorSummary != nil || len(target.Errors) > 0 {
				return fmt.Errorf("%s still lists errors: %+v", target.Name, target.Errors)
			}
		}
		return nil
	}
}

func failing(name string, reason workload.Reason) check {
	return func(placement *scheduling.Placement) error {
		for _, target := range placement.Status.Targets {
			for _, failure := range target.Errors {
				if failure.Object.Name == name && failure.Reason == reason && !failure.Stale {
					return nil
				}
			}
		}
		return fmt.Errorf("it does not list %s as %s: %+v", name, reason, placement.Status.Targets)
	}
}

func unhealthy(reason workload.HealthReason) check {
	return func(placement *scheduling.Placement) error {
		if health := meta.FindStatusCondition(placement.Status.Conditions, scheduling.ConditionHealthy); health == nil || health.Reason != string(reason) {
			return fmt.Errorf("its health is not %s: %+v", reason, health)
		}
		return nil
	}
}
