package syncer

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
)

func TestNamespaceEvidence(t *testing.T) {
	const target = "east"
	on := func(name string, role scheduling.Role) *scheduling.Placement {
		return &scheduling.Placement{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: scheduling.PlacementStatus{
			NamespaceSelector: &metav1.LabelSelector{}, Targets: []scheduling.TargetStatus{{UID: target, Role: role}},
		}}
	}
	type placements = []*scheduling.Placement
	var (
		keeps, removes = on("keeps", scheduling.RoleActive), on("removes", scheduling.RoleRemoving)
		live           = &metav1.PartialObjectMetadata{}
		terminating    = &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: new(metav1.Now())}}
	)
	hubSees := func(all ...*scheduling.Placement) *kcp.Binding {
		return &kcp.Binding{Placements: provider.DigestOfPlacements(all, target)}
	}
	for reason, test := range map[string]struct {
		read namespaceEvidence
		want phase
	}{
		"placed":                        {namespaceEvidence{binding: hubSees(keeps), placements: placements{keeps}, namespace: live}, placed},
		"no binding in force":           {namespaceEvidence{deleted: true}, hidden},
		"a 404 alone":                   {namespaceEvidence{binding: hubSees()}, hidden},
		"a 404, and admission agrees":   {namespaceEvidence{binding: hubSees(), deleted: true}, gone},
		"terminating":                   {namespaceEvidence{binding: hubSees(keeps), placements: placements{keeps}, namespace: terminating}, gone},
		"being removed":                 {namespaceEvidence{binding: hubSees(removes), placements: placements{removes}, namespace: live}, unplaced},
		"one Placement is hidden":       {namespaceEvidence{binding: hubSees(removes, keeps), placements: placements{removes}, namespace: live}, hidden},
		"all are hidden":                {namespaceEvidence{binding: hubSees(keeps), namespace: live}, hidden},
		"the workspace has left":        {namespaceEvidence{binding: hubSees(keeps), namespace: live, departed: true}, unplaced},
		"the hub has written no digest": {namespaceEvidence{binding: &kcp.Binding{}, namespace: live}, unplaced},
	} {
		if got := test.read.phase(target); got != test.want {
			t.Errorf("%s: the phase is %d, want %d", reason, got, test.want)
		}
	}
}
