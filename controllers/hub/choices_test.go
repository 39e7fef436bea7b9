package hub

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/kcp-dev/logicalcluster/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/placement"
)

// ownBinding is a workspace's binding of the hub's export, with its answer to the claim on bindings.
func ownBinding(answer string) *kcp.Binding {
	claims := []any{map[string]any{"group": bindingsClaim.Group, "resource": bindingsClaim.Resource, "all": true, "state": answer}}
	return kcp.BindingFrom(&unstructured.Unstructured{Object: map[string]any{
		"spec":   map[string]any{"reference": map[string]any{"export": map[string]any{"name": provider.PlacementExport}}, "permissionClaims": claims},
		"status": map[string]any{"phase": "Bound", "apiExportClusterName": "home", "appliedPermissionClaims": claims},
	}})
}

func TestAnswerToALocationRequest(t *testing.T) {
	type change = func(*locationQuestion)
	offer := func(workspace logicalcluster.Name, name, description, tier string, labels map[string]string) change {
		return func(q *locationQuestion) {
			q.fleet.addLocation(workspace, &scheduling.Location{
				ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
				Spec:       scheduling.LocationSpec{Description: description, InstanceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"tier": tier}}},
			})
		}
	}
	bind := func(name, path string, edits ...func(*kcp.Binding)) change {
		return func(q *locationQuestion) {
			q.bindings[name] = &kcp.Binding{ExportName: provider.LocationsExport, ExportPath: logicalcluster.NewPath(path), ExportCluster: "premium", Bound: true}
			for _, edit := range edits {
				edit(q.bindings[name])
			}
		}
	}
	answer := func(message string, locations ...api.Location) api.LocationRequestStatus {
		return api.LocationRequestStatus{RequestStatus: api.RequestStatus{Phase: api.PhaseSucceeded, Message: message}, Locations: locations}
	}
	refusal := func(reason api.Reason) api.LocationRequestStatus {
		return api.LocationRequestStatus{RequestStatus: api.RequestStatus{Phase: api.PhaseFailed, Reason: reason}}
	}
	huge := map[string]string{}
	for i := range mostLocationBytes / 60 {
		huge[fmt.Sprint(i)] = strings.Repeat("x", 60)
	}
	var (
		east      = api.Location{Workspace: "root:landfall", Name: "east", Labels: map[string]string{"region": "east"}, Description: "By the sea.", Available: true}
		gold      = api.Location{Workspace: "root:premium", Name: "gold"}
		shardDown = func(q *locationQuestion) { q.mayLackLocations = true }
		loading   = func(q *locationQuestion) { q.fleet = nil }
		behind    = func(q *locationQuestion) { q.bindings = nil }
		waited    = func(q *locationQuestion) { q.now = q.now.Add(viewPatience) }
	)
	for reason, test := range map[string]struct {
		changes []change
		want    api.LocationRequestStatus
	}{
		"the provider's, and no other": {nil, answer("", east)},
		"a bound workspace's too":      {[]change{bind("a", "root:premium")}, answer("", east, gold)},
		"once, however often bound":    {[]change{bind("a", "root:premium"), bind("b", "zzz")}, answer("", east, gold)},
		"not before kcp has bound it":  {[]change{bind("a", "root:premium", func(b *kcp.Binding) { b.Bound = false })}, answer("", east)},
		"nor while it is unbound":      {[]change{bind("a", "root:premium", func(b *kcp.Binding) { b.Deleting = true })}, answer("", east)},
		"nor for another export there": {[]change{bind("a", "root:premium", func(b *kcp.Binding) { b.ExportName = "other" })}, answer("", east)},
		"a long description": {
			[]change{offer("home", "west", strings.Repeat("é", 2*longestDescription), "none", nil)},
			answer("", east, api.Location{Workspace: "root:landfall", Name: "west", Description: strings.Repeat("é", longestDescription)}),
		},
		"a huge one hides no other": {
			[]change{offer("home", "huge", "", "open", huge), bind("a", "root:premium")}, answer("only 2 of 3 Locations fit in an answer", east, gold),
		},
		"a shard is down that has none of them": {[]change{bind("a", "root:premium"), shardDown}, answer("", east, gold)},
		"or that may have some": {
			[]change{bind("a", "root:far", func(b *kcp.Binding) { b.ExportCluster = "far" }), shardDown},
			answer("the hub cannot read a shard of kcp that may have more Locations", east),
		},
		"the claim on bindings is rejected": {
			[]change{func(q *locationQuestion) { q.bindings["own"] = ownBinding("Rejected") }},
			answer("the hub cannot see which location workspaces are bound here: run kubectl placement bind", east),
		},
		"the fleet is loading":    {[]change{loading}, api.LocationRequestStatus{}},
		"the bindings are behind": {[]change{behind}, api.LocationRequestStatus{}},
		"and stay so":             {[]change{behind, waited}, refusal(scheduling.ReasonViewIncomplete)},
		"too many at once":        {[]change{func(q *locationQuestion) { q.open++ }}, refusal(scheduling.ReasonTooManyRequests)},
	} {
		q := locationQuestion{
			home:  &providerWorkspace{name: "home", path: logicalcluster.NewPath("root:landfall")},
			fleet: newFleet(nil), bindings: map[string]*kcp.Binding{"own": ownBinding("Accepted")}, open: mostLocationRequests,
			created: time.Unix(1, 0), now: time.Unix(1, 0),
		}
		q.fleet.targets["open"] = &target{Target: placement.Target{Reachable: true}, labels: map[string]string{"tier": "open"}}
		q.fleet.targets["closed"] = &target{Target: placement.Target{Reachable: true, Unschedulable: true}, labels: map[string]string{"tier": "closed"}}
		offer("home", "east", "By the sea.", "open", map[string]string{"region": "east", "claimed.internal.apis.kcp.io/a": "b"})(&q)
		offer("premium", "gold", "", "closed", nil)(&q)
		offer("anothers", "private", "", "open", nil)(&q)
		for _, change := range test.changes {
			change(&q)
		}
		got := q.answer()
		if got.Phase == api.PhaseFailed {
			got.Message = ""
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", reason, diff)
		}
	}
}
