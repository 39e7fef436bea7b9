package hub_test

import (
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/provider"
)

// These tests start a hub while some list fails. A cache that is not loaded must never count as empty.

func bindingOf(export, exportWorkspace string) object {
	var claims []object
	for _, claim := range provider.HubClaims() {
		claims = append(claims, object{"group": claim.Group, "resource": claim.Resource, "all": true, "state": "Accepted"})
	}
	return object{
		"metadata": metadataOf("tenant", export),
		"spec":     object{"reference": object{"export": object{"path": exportWorkspace, "name": export}}, "permissionClaims": claims},
		"status":   object{"phase": "Bound", "apiExportClusterName": exportWorkspace, "appliedPermissionClaims": claims},
	}
}

func TestPlacementAfterAStartWithFailingLists(t *testing.T) {
	bound := []object{bindingOf(provider.PlacementExport, "home"), bindingOf(provider.LocationsExport, "places"), bindingOf(provider.WorkloadExport, "home")}
	for reason, test := range map[string]struct {
		failures  map[string]int
		bindings  []object
		locations []object
		want      string
	}{
		"there is no Location": {
			bindings: bound, want: "False LocationNotFound",
		},
		"a shard is down, and may have the Locations": {
			failures: map[string]int{"far": http.StatusServiceUnavailable}, bindings: bound, want: "Unknown ViewIncomplete",
		},
		"a shard is starting, and serves nothing yet": {
			failures: map[string]int{"far": http.StatusNotFound}, bindings: bound, want: "Unknown ViewIncomplete",
		},
		"a shard is up, and nobody there has bound Locations": {
			failures: map[string]int{"far/locations": http.StatusNotFound}, bindings: bound, want: "False LocationNotFound",
		},
		"a shard is down, and the Locations are on another": {
			failures: map[string]int{"far": http.StatusServiceUnavailable}, bindings: bound,
			locations: []object{{"metadata": metadataOf("places", "empty")}}, want: "False NoValidTarget",
		},
		"the workload APIs are not bound": {
			bindings: bound[:2], want: "Unknown BindingIncomplete",
		},
		"their binding may be hidden, and the objects that would tell are not listed": {
			failures: map[string]int{"near/deployments": http.StatusServiceUnavailable}, bindings: bound[:2], want: "Unknown ViewIncomplete",
		},
	} {
		t.Run(reason, func(t *testing.T) {
			server := &fakeKCP{failures: test.failures, lists: map[string][]object{
				"near/apibindings": test.bindings,
				"near/locations":   test.locations,
				"near/placements":  {{"metadata": metadataOf("tenant", "default", "scheduling.kcp.io/cleanup"), "spec": object{"locationWorkspace": "places"}}},
			}}
			server.runHub(t)
			scheduledOf := func(status scheduling.PlacementStatus) string {
				c := meta.FindStatusCondition(status.Conditions, scheduling.ConditionScheduled)
				return string(c.Status) + " " + c.Reason
			}
			// On a slow machine the lists that do work can take longer than the grace period.
			status := awaitStatus(t, server, "default", func(status scheduling.PlacementStatus) bool {
				return scheduledOf(status) == test.want || scheduledOf(status) != "Unknown ViewIncomplete"
			})
			if diff := cmp.Diff(test.want, scheduledOf(status)); diff != "" {
				t.Errorf("Scheduled (-want +got):\n%s", diff)
			}
		})
	}
}

func cutOffTarget() object {
	condition := func(conditionType, status, reason string) object {
		return object{"type": conditionType, "status": status, "reason": reason, "lastTransitionTime": "2001-01-01T00:00:00Z"}
	}
	return object{
		"apiVersion": "workload.kcp.io/v1alpha1", "kind": "SyncTarget", "metadata": metadataOf("home", "east", "workload.kcp.io/drain"),
		"status": object{
			"placements": 3, "unseenWorkspaces": []string{"tenant"}, "lastSyncerHeartbeatTime": "2001-01-01T00:00:00Z",
			"conditions": []object{condition(workload.HeartbeatHealthy, "True", scheduling.ReasonAsExpected), condition(workload.SyncerReady, "False", provider.ReasonCutOff)},
		},
	}
}

func TestTargetKeepsItsNumbersWhileAShardIsNotLoaded(t *testing.T) {
	server := &fakeKCP{failures: map[string]int{"far": http.StatusServiceUnavailable}, lists: map[string][]object{"near/synctargets": {cutOffTarget()}}}
	server.runHub(t)
	// No heartbeat comes, so this patch is from after the grace period.
	patch := awaitStatus(t, server, "east", func(patch workload.SyncTargetStatus) bool {
		return meta.IsStatusConditionFalse(patch.Conditions, workload.HeartbeatHealthy)
	})
	if patch.Placements != nil {
		t.Errorf("the hub has counted %d Placements without the shard", *patch.Placements)
	}
}

func TestTargetIsCountedWhenAllShardsAreLoaded(t *testing.T) {
	server := &fakeKCP{lists: map[string][]object{"near/synctargets": {cutOffTarget()}}}
	server.runHub(t)
	patch := awaitStatus(t, server, "east", func(patch workload.SyncTargetStatus) bool { return patch.Placements != nil })
	if *patch.Placements != 0 || !meta.IsStatusConditionTrue(patch.Conditions, workload.SyncerReady) {
		t.Errorf("no workspace is on the target, and the patch is %+v", patch)
	}
}

func TestTargetStaysCutOffWhileBindingsAreNotLoaded(t *testing.T) {
	server := &fakeKCP{failures: map[string]int{"far": http.StatusServiceUnavailable}, lists: map[string][]object{"near/synctargets": {cutOffTarget()}}}
	server.runHub(t)
	patch := awaitStatus(t, server, "east", func(patch workload.SyncTargetStatus) bool { return patch.Conditions != nil })
	if meta.IsStatusConditionTrue(patch.Conditions, workload.HeartbeatHealthy) && !meta.IsStatusConditionFalse(patch.Conditions, workload.SyncerReady) {
		t.Errorf("the conditions are %+v", patch.Conditions)
	}
}
