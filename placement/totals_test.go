package placement_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/placement"
)

func TestTotalsCountUnhealthyObjects(t *testing.T) {
	crashing := workload.Health{Status: workload.HealthInProgress, Reason: workload.HealthReasonContainerFailing}
	for name, test := range map[string]struct {
		health          workload.Health
		deleted, silent bool
		want            int32
	}{
		"running":                     {health: workload.Health{Status: workload.HealthCurrent}},
		"on their way":                {health: workload.Health{Status: workload.HealthInProgress}},
		"crashing":                    {health: crashing, want: 2},
		"crashing when last heard of": {health: crashing, silent: true, want: 2},
		"crashing, and deleted":       {health: crashing, deleted: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld("east")
			w.place("first")
			w.place("second")
			w.namespace("shop", "east")
			for _, name := range []string{"web", "api"} {
				record := synced(1)
				record.Health = &test.health
				w.ledger.SetRecord(object("Deployment", "shop", name), "east", record)
				if !test.deleted {
					w.ledger.SetObject(object("Deployment", "shop", name), revision(1))
				}
			}
			w.plan()
			if diff := cmp.Diff(test.want, w.ledger.Totals(placement.NewRoutes(w.placements), "east", !test.silent).Unhealthy); diff != "" {
				t.Error(diff)
			}
		})
	}
}
