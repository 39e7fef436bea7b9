package hub

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
)

func TestRefuseRequest(t *testing.T) {
	kind := api.Kinds()[0]
	targets := map[types.UID]*target{"new": {requestKinds: []string{kind.Name}}, "silent": {requestKinds: []string{kind.Name}}, "old": {}}
	on := func(name string, role scheduling.Role) scheduling.TargetStatus {
		reachable := metav1.Condition{Type: scheduling.ConditionReachable, Status: metav1.ConditionTrue}
		if name == "silent" {
			reachable.Status, reachable.Reason = metav1.ConditionFalse, scheduling.ReasonTargetSilent
		}
		return scheduling.TargetStatus{Name: name, UID: types.UID(name), Role: role, Conditions: []metav1.Condition{reachable}}
	}
	type entries = []scheduling.TargetStatus
	for reason, test := range map[string]struct {
		entries entries
		asked   string
		want    api.Reason
	}{
		"the syncer answers":          {entries{on("old", scheduling.RoleDraining), on("new", scheduling.RoleActive)}, "", ""},
		"that of a release does not":  {entries{on("old", scheduling.RoleDraining), on("new", scheduling.RoleActive)}, "old", api.ReasonNotSupported},
		"nor does a silent one":       {entries{on("silent", scheduling.RoleActive)}, "", scheduling.ReasonTargetSilent},
		"nor one that is being left":  {entries{on("new", scheduling.RoleRemoving)}, "new", api.ReasonNotPlaced},
		"nor one that is not the own": {entries{on("old", scheduling.RoleActive)}, "new", api.ReasonNotPlaced},
		"there is no target":          {nil, "", api.ReasonNotPlaced},
	} {
		p := &scheduling.Placement{Status: scheduling.PlacementStatus{NamespaceSelector: &metav1.LabelSelector{}, Targets: test.entries}}
		if got := refuseRequest(&tenantRequest{kind: kind, target: test.asked}, []*scheduling.Placement{p}, nil, targets); got.Reason != test.want || got.IsFinal() != (test.want != "") {
			t.Errorf("%s: got %+v, want the reason %q", reason, got, test.want)
		}
	}
}
