package render

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/assess"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
)

var unresolved = assess.Item{Object: job("dns"), Target: "east", State: workload.StateSynced, Warnings: []string{"DNS: use\x1b api"}}

func TestStatusListsWarningsWhenReady(t *testing.T) {
	status := statusOf(unresolved)
	status.Placements[0].Ready, status.Placements[0].Warning = "True", "the\x1b hub's"
	status.Omitted, status.Unchecked = nil, []string{"rolebindings"}
	expect(t, `
Placement default: ready
├─ Warning: the hub's
└─ east (Active): 1/1 synced
   └─ Warnings: This will not work on the cluster. Do as the message says.
      └─ Job shop/dns: DNS: use api

Not checked: a workload may count on a role, and you may not watch all rolebindings
`, Style{}.Status(status))

	document := documentOf(status)
	expect(t, "the hub's", document.Placements[0].Warning)
	want := []Warning{{Reference{"batch", "Job", "shop", "dns"}, "east", "DNS: use api", "This will not work on the cluster. Do as the message says."}}
	if diff := cmp.Diff(want, document.Warnings); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestWaitWithWarnings(t *testing.T) {
	v := assess.Verdict{Goal: assess.GoalHealthy, Done: []assess.Item{unresolved, fine}, Unchecked: []string{"rolebindings"}}
	v.Done[1].Object.Namespace = "lab"
	expect(t, "Warning: Job shop/dns and 1 other object have warnings. To see them: kubectl placement status\n", Style{}.Notes(v))

	v.Strict = true
	expect(t, `
Not checked: a workload may count on a role, and you may not watch all rolebindings
Failed: 2/2 healthy, but --strict allows no warning
├─ Warnings: Change what the message names, or ask the operator whether it matters.
│  └─ Job lab/fine on east: old field
└─ Warnings: This will not work on the cluster. Do as the message says.
   └─ Job shop/dns on east: DNS: use api
`, Style{}.Notes(v)+Style{}.Failed(v))
}

func TestOnlyJobsAreCalledComplete(t *testing.T) {
	other := assess.Item{Object: snapshot.NamespaceRef("shop"), Target: "east"}
	for want, done := range map[string][]assess.Item{
		"1 object complete on east\n":                                 {fine},
		"1 object healthy on east; only Jobs complete\n":              {other},
		"2 objects healthy or complete on east; only Jobs complete\n": {fine, other},
	} {
		expect(t, want, Style{}.Succeeded(assess.Verdict{Goal: assess.GoalComplete, Done: done}))
	}
}
