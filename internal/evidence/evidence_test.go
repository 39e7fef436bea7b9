package evidence

import (
	"testing"
	"time"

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
		read namespaceReads
		want Verdict
	}{
		"placed":                        {namespaceReads{binding: hubSees(keeps), placements: placements{keeps}, namespace: live}, Placed},
		"no binding in force":           {namespaceReads{deleted: true}, Unknown},
		"a 404 alone":                   {namespaceReads{binding: hubSees()}, Unknown},
		"a 404, and admission agrees":   {namespaceReads{binding: hubSees(), deleted: true}, Deleted},
		"terminating":                   {namespaceReads{binding: hubSees(keeps), placements: placements{keeps}, namespace: terminating}, Deleted},
		"being removed":                 {namespaceReads{binding: hubSees(removes), placements: placements{removes}, namespace: live}, Unplaced},
		"one Placement is hidden":       {namespaceReads{binding: hubSees(removes, keeps), placements: placements{removes}, namespace: live}, Unknown},
		"all are hidden":                {namespaceReads{binding: hubSees(keeps), namespace: live}, Unknown},
		"the workspace has left":        {namespaceReads{binding: hubSees(keeps), namespace: live, departed: true}, Unplaced},
		"the hub has written no digest": {namespaceReads{binding: &kcp.Binding{}, namespace: live}, Unplaced},
	} {
		if got := test.read.verdict(target); got != test.want {
			t.Errorf("%s: the verdict is %q, want %q", reason, got, test.want)
		}
	}
}

func TestClaimWasDeleted(t *testing.T) {
	bound := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	before, after := new(metav1.NewTime(bound.Add(-time.Second))), new(metav1.NewTime(bound.Add(time.Second)))
	for name, test := range map[string]struct {
		created *metav1.Time
		binding *kcp.Binding
		want    bool
	}{
		"made under this binding":    {after, &kcp.Binding{BoundSince: bound}, true},
		"made as it was bound":       {new(metav1.NewTime(bound)), &kcp.Binding{BoundSince: bound}, true},
		"made under an earlier one":  {before, &kcp.Binding{BoundSince: bound}, false},
		"the binding is going":       {after, &kcp.Binding{BoundSince: bound, Deleting: true}, false},
		"the binding is gone":        {after, nil, false},
		"a new one is not bound yet": {after, &kcp.Binding{}, false},
		"the record does not say":    {nil, &kcp.Binding{BoundSince: bound}, false},
	} {
		if got := ClaimWasDeleted(test.created, test.binding); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
