package render

import (
	"strings"
	"testing"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/assess"
)

func expectJSON[D Document | LocationsDocument](t *testing.T, want string, document D) {
	t.Helper()
	got, err := Encode("json", document)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, strings.Join(strings.Fields(want), ""), strings.Join(strings.Fields(got), ""))
}

func TestLocations(t *testing.T) {
	document := LocationsDocumentOf(api.LocationRequestStatus{Locations: []api.Location{
		{Workspace: "root:landfall", Name: "east", Labels: map[string]string{"region": "east", "gpu": "a100"}, Description: "By\tthe\x1b[2J\nsea.\n", Available: true},
		{Workspace: "root:premium", Name: "gold"},
	}})
	expect(t, `
NAME   WORKSPACE       AVAILABLE   LABELS                 DESCRIPTION
east   root:landfall   true        gpu=a100,region=east   By the[2J sea.
gold   root:premium    false       <none>                 <none>
`, Locations(document))
	expectJSON(t, `{"apiVersion": "cli.scheduling.kcp.io/v1", "kind": "LocationReport", "locations": [
		{"name": "east", "workspace": "root:landfall", "available": true, "labels": {"gpu": "a100", "region": "east"}, "description": "By the[2J sea."},
		{"name": "gold", "workspace": "root:premium", "available": false, "labels": {}}]}`, document)

	expect(t, "There is no Location: ask the operator.\n", Locations(LocationsDocumentOf(api.LocationRequestStatus{})))
	unknown := LocationsDocumentOf(api.LocationRequestStatus{RequestStatus: api.RequestStatus{Message: "why"}})
	expect(t, "", Locations(unknown))
	expectJSON(t, `{"apiVersion": "cli.scheduling.kcp.io/v1", "kind": "LocationReport", "locations": [], "incomplete": "why"}`, unknown)
}

func TestQuotas(t *testing.T) {
	east := assess.Target{Name: "east", Quotas: []assess.Quota{
		{Namespace: "lab", Stale: true, Quota: workload.Quota{Name: "budget", Resources: []workload.QuotaResource{
			{Name: "cpu", Hard: "4"}, {Name: "services", Hard: "0", Used: "0", Full: true},
		}}},
		{Namespace: "shop", Quota: workload.Quota{Name: "urgent\a", Scopes: []string{"PriorityClass In (high)"}, Resources: []workload.QuotaResource{
			{Name: "pods", Hard: "2", Used: "2", Full: true},
		}}},
	}}
	shared := assess.Placement{Name: "default", Ready: "True", Targets: []assess.Target{east}}
	expect(t, `
Placement default: ready
└─ east: 0/0 synced
   └─ Quotas: used/limit
      ├─ Namespace shop, urgent, for PriorityClass In (high): pods 2/2 (full)
      └─ Namespace lab, budget: cpu ?/4, services 0/0 (last known)
`, Style{}.Status(assess.Status{Placements: []assess.Placement{shared}}))

	document := documentOf(assess.Status{Placements: []assess.Placement{shared, shared}})
	document.Placements = []Placement{}
	expectJSON(t, `{"apiVersion": "cli.scheduling.kcp.io/v1", "kind": "PlacementReport", "placements": [], "objects": [], "notSynced": [], "warnings": [],
		"quotas": [
			{"namespace": "lab", "target": "east", "name": "budget",
			 "resources": [{"name": "cpu", "hard": "4"}, {"name": "services", "hard": "0", "used": "0", "full": true}], "stale": true},
			{"namespace": "shop", "target": "east", "name": "urgent", "scopes": ["PriorityClass In (high)"],
			 "resources": [{"name": "pods", "hard": "2", "used": "2", "full": true}]}],
		"forbidden": []}`, document)
}
