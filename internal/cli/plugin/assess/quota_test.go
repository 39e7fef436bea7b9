package assess

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
)

func TestQuotasOfAStatus(t *testing.T) {
	budget, record := workload.Quota{Name: "budget"}, synced("r1")
	record.OnCluster = &workload.OnCluster{Quotas: []workload.Quota{budget}}
	var (
		everything     snapshot.Ref
		limited        = recorded(shop, "east", record)
		lab            = snapshot.NamespaceRef("lab")
		current, stale = []Quota{{budget, "shop", false}}, []Quota{{budget, "shop", true}}
	)
	for reason, test := range map[string]struct {
		workspace *snapshot.Snapshot
		subject   snapshot.Ref
		want      []Quota
	}{
		"there is none":               {workspace(), everything, nil},
		"once for all its objects":    {workspace(limited), everything, current},
		"for one of them":             {workspace(limited), web, current},
		"not for another namespace":   {workspace(limited, edited(lab)), lab, nil},
		"nor from another target":     {workspace(recorded(shop, "west", record)), everything, nil},
		"the target is silent":        {workspace(limited, silent), everything, stale},
		"the namespace is not synced": {workspace(recorded(shop, "east", inState(workload.StateUnknown, record))), everything, stale},
	} {
		status, err := StatusOf(test.workspace, test.subject)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(test.want, status.Placements[0].Targets[0].Quotas); diff != "" {
			t.Errorf("%s (-want +got):\n%s", reason, diff)
		}
	}
}
