package retire

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/records"
	"github.com/landfall-project/landfall/placement"
)

func TestStartEvictionWritesOnce(t *testing.T) {
	now := time.Unix(1000, 0)
	spec := workload.SyncTargetSpec{Unschedulable: true, EvictAfter: &metav1.Time{Time: now.Add(time.Hour)}}
	if !startEviction(&spec, now) || !spec.EvictAfter.Time.Equal(now) {
		t.Errorf("a later eviction was not brought forward: %+v", spec)
	}
	if startEviction(&spec, now.Add(time.Minute)) {
		t.Errorf("a second run changed the spec: %+v", spec)
	}
}

func TestDrainEndsOnlyWhenHubAndPlacementsAgree(t *testing.T) {
	for reason, test := range map[string]struct {
		counted   *int32
		remaining int
		want      string
	}{
		"drained":       {new(int32(0)), 0, ""},
		"never counted": {nil, 0, "check that it is running"},
		"still counted": {new(int32(2)), 0, "counts 2"},
		"a stale zero":  {new(int32(0)), 3, "first\n  and 2 more"},
	} {
		target := &workload.SyncTarget{Status: workload.SyncTargetStatus{Placements: test.counted}}
		if got := drainObstacle(target, test.remaining, []string{"first"}); !strings.Contains(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("%s: got %q, want %q", reason, got, test.want)
		}
	}
}

func TestHeldNamespaces(t *testing.T) {
	placed := func(name string) *scheduling.Placement {
		selector := &metav1.LabelSelector{MatchLabels: map[string]string{"placement": name}}
		return &scheduling.Placement{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       scheduling.PlacementSpec{NamespaceSelector: selector},
			Status:     scheduling.PlacementStatus{NamespaceSelector: selector, Targets: []scheduling.TargetStatus{{UID: "east", Role: scheduling.RoleActive}}},
		}
	}
	for reason, c := range map[string]struct {
		placedBy, recordedBy  string
		volumes               int32
		claimRevision         workload.Revision
		released, terminating bool
		want                  []string
	}{
		"volumes":                               {placedBy: "default", recordedBy: "default", volumes: 1, want: []string{"shop"}},
		"no claim has a copy":                   {placedBy: "default", recordedBy: "default"},
		"a claim that is not counted yet":       {placedBy: "default", recordedBy: "default", claimRevision: "r1", want: []string{"shop"}},
		"released":                              {placedBy: "default", recordedBy: "default", volumes: 1, released: true},
		"terminating":                           {placedBy: "default", recordedBy: "default", volumes: 1, terminating: true},
		"placed by another now":                 {placedBy: "other", recordedBy: "default", volumes: 1},
		"retained for another":                  {recordedBy: "other", volumes: 1},
		"retained for a Placement that is gone": {recordedBy: "gone", volumes: 1, want: []string{"shop"}},
	} {
		namespace := corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop", Labels: map[string]string{"placement": c.placedBy}}}
		if c.released {
			namespace.Annotations = map[string]string{workload.ReleaseVolumesAnnotation: "true"}
		}
		if c.terminating {
			namespace.DeletionTimestamp = new(metav1.Unix(1, 0))
		}
		contents := workspaceContents{
			placements: []*scheduling.Placement{placed("default"), placed("other")},
			namespaces: corev1.NamespaceList{Items: []corev1.Namespace{namespace}},
			records: []*records.Record{{
				RecordSpec: workload.RecordSpec{Object: workload.ObjectReference{Kind: "Namespace", Name: "shop"}},
				Status:     workload.RecordStatus{Volumes: c.volumes, Placements: []string{c.recordedBy}},
			}, {
				RecordSpec: workload.RecordSpec{Object: workload.ObjectReference{Kind: "PersistentVolumeClaim", Namespace: "shop", Name: "data"}},
				Status:     workload.RecordStatus{AppliedRevision: c.claimRevision},
			}},
		}
		if diff := cmp.Diff(c.want, contents.heldNamespaces("default", "east")); diff != "" {
			t.Errorf("%s: -want +got:\n%s", reason, diff)
		}
		if held := hubHolds(&contents); held != (c.want != nil) {
			t.Errorf("%s: the hub disagrees: it says that held is %t", reason, held)
		}
	}
}

// eastLeaves is a fleet whose Placements must all move from east to west.
type eastLeaves struct{}

func (eastLeaves) Serves(*placement.Target, schema.GroupKind) bool { return true }
func (eastLeaves) Load(types.UID) int                              { return 0 }
func (eastLeaves) MayStartMove() bool                              { return true }

func (eastLeaves) Target(uid types.UID) *placement.Target {
	target := &placement.Target{Name: string(uid), UID: uid, Reachable: true}
	if uid == "east" {
		target.LeaveAt = time.Unix(1, 0)
	}
	return target
}

// hubHolds reports whether the hub would hold the first Placement on east for its volumes.
func hubHolds(contents *workspaceContents) bool {
	ledger := &placement.Ledger{}
	for _, ns := range contents.namespaces.Items {
		if ns.DeletionTimestamp == nil {
			ledger.SetNamespace(ns.Name, &placement.Namespace{Revision: "r1", Labels: ns.Labels, VolumesReleased: placement.IsTrue(ns.Annotations[workload.ReleaseVolumesAnnotation])})
		}
	}
	for _, record := range contents.records {
		ledger.SetRecord(record.Object, "east", &record.Status)
	}
	status := placement.Plan(contents.placements[0], placement.Workspace{
		Placements: contents.placements, Ledger: ledger,
		Access: func(types.UID) placement.Access { return placement.Access{State: placement.AccessGranted} },
		Catalog: func(string) *placement.Catalog {
			return &placement.Catalog{Locations: []placement.Location{{Name: "all", Targets: []types.UID{"east", "west"}}}}
		},
	}, eastLeaves{}, time.Unix(2, 0))
	return slices.ContainsFunc(status.Conditions, func(c metav1.Condition) bool { return c.Reason == scheduling.ReasonVolumesHeld })
}
