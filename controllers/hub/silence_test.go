package hub

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

var firstBeat, secondBeat = metav1.Unix(1e9, 0), metav1.Unix(2e9, 0)

func silentTarget(heartbeat, silentSince *metav1.Time) *workload.SyncTarget {
	return &workload.SyncTarget{
		ObjectMeta: metav1.ObjectMeta{Name: "east", UID: "east", ResourceVersion: "1"},
		Status: workload.SyncTargetStatus{
			LastSyncerHeartbeatTime: heartbeat, SilentSince: silentSince,
			Conditions: []metav1.Condition{{Type: workload.HeartbeatHealthy, Status: metav1.ConditionFalse, LastTransitionTime: firstBeat}},
		},
	}
}

func TestLastContact(t *testing.T) {
	for reason, test := range map[string]struct {
		stored *workload.SyncTarget
		want   metav1.Time
	}{
		"silent":                            {silentTarget(&firstBeat, &firstBeat), firstBeat},
		"a heartbeat is not judged yet":     {silentTarget(&secondBeat, &firstBeat), firstBeat},
		"stored by a hub without the field": {silentTarget(&firstBeat, nil), firstBeat},
		"never heard":                       {silentTarget(nil, nil), metav1.Time{}},
	} {
		got := newTarget(test.stored, newHeartbeats(Options{}, secondBeat.Time))
		if diff := cmp.Diff(test.want.Time, got.LastContact.Time); diff != "" || got.Reachable {
			t.Errorf("%s: reachable: %t, last contact (-want +got):\n%s", reason, got.Reachable, diff)
		}
	}
}

func TestSilentSinceIsSetOnlyWhileSilent(t *testing.T) {
	for reason, test := range map[string]struct {
		stored *workload.SyncTarget
		alive  bool
		want   *metav1.Time
	}{
		"silent":      {stored: silentTarget(&firstBeat, nil), want: &firstBeat},
		"heard again": {stored: silentTarget(&secondBeat, &firstBeat), alive: true},
		"never heard": {stored: silentTarget(nil, nil)},
	} {
		got := targetStatus(test.stored, &target{}, contact{alive: test.alive}, nil, secondBeat.Time)
		if diff := cmp.Diff(test.want, got.SilentSince); diff != "" {
			t.Errorf("%s (-want +got):\n%s", reason, diff)
		}
	}
}

func TestRecordsAreNotSetToUnknownWhileHeartbeatsGoUnwatched(t *testing.T) {
	h := newSimulated(0).hub
	stored := h.caches.targets.Observe(silentTarget(&firstBeat, &firstBeat))
	if wait, silent := h.caches.heartbeats.untilUnknown(stored, time.Now()); !silent || wait > 0 {
		t.Fatalf("the target is silent: %t, and its records are due in %v", silent, wait)
	}
	if uid, _ := (&silenceReconciler{caches: h.caches}).due("east"); uid != "" {
		t.Error("its records are due, by a mirror that is not current")
	}
}
