package retire

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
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
	record := func(namespace string, target types.UID, volumes int32, placement string) workload.ClusterSyncRecord {
		return workload.ClusterSyncRecord{
			Spec:   workload.RecordSpec{Object: workload.ObjectReference{Name: namespace}, Target: workload.TargetReference{UID: target}},
			Status: workload.RecordStatus{Volumes: volumes, Placements: []string{placement}},
		}
	}
	got := heldNamespaces("default", "east", []workload.ClusterSyncRecord{
		record("held", "east", 1, "default"), record("empty", "east", 0, "default"), record("released", "east", 1, "default"),
		record("elsewhere", "west", 1, "default"), record("of-another", "east", 1, "other"),
	}, []corev1.Namespace{
		{ObjectMeta: metav1.ObjectMeta{Name: "released", Annotations: map[string]string{workload.ReleaseVolumesAnnotation: "true"}}},
	})
	if !slices.Equal(got, []string{"held"}) {
		t.Errorf("got %v, want only held", got)
	}
}
