package spine_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func TestRestartsChangeNothing(t *testing.T) {
	t.Parallel()
	operator, cluster := h.NewProvider(t), h.On(t, east)
	target := operator.JoinTarget(east, sandbox.JoinOptions{Resources: []string{"deployments.apps", "configmaps"}}).Start("--heartbeat-interval=1s")
	tenant := operator.TenantOn(target.Name)
	cluster.Refuse(tenant.ClusterNamespace(target.Name, "default"), `object.metadata.name == 'denied'`, "no")

	objects := []h.Object{h.Deployment("web"), h.Deployment("invalid"), h.ConfigMap("fine"), h.ConfigMap("denied")}
	tenant.Apply(deployment, "web", 1)
	tenant.Apply(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: invalid}}`)
	tenant.Apply(configMap, "fine", "a: b")
	tenant.Apply(configMap, "denied", "a: b")
	tenant.AwaitPlacement(h.Counts(3, 0, 2), h.Healthy)
	targetBefore := operator.AwaitTarget(target.Name, func(stored *workload.SyncTarget) error {
		if want := (workload.Counts{Total: 5, Synced: 3, Failed: 2}); stored.Status.Counts == nil || *stored.Status.Counts != want {
			return fmt.Errorf("want the counts %+v", want)
		}
		return nil
	})
	before := tenant.AwaitRest(objects...)

	// A denied object is tried again, which changes nothing. No other is.
	clusterWrites := func() int {
		writes, err := cluster.Servers.Writes()
		h.Check(t, err)
		return len(slices.DeleteFunc(writes, func(w sandbox.Write) bool {
			return w.User != target.ClusterUser || w.Name == "denied" || w.Resource == "selfsubjectreviews"
		}))
	}
	writesBefore := clusterWrites()

	for _, daemons := range [][]*sandbox.Daemon{{operator.Hub}, {target.Syncer}, {operator.Hub, target.Syncer}} {
		for _, daemon := range daemons {
			daemon.Kill()
		}
		for _, daemon := range daemons {
			h.Check(t, errors.Join(daemon.Start(), daemon.WaitReady(t.Context())))
		}
		beats, last := 0, operator.AwaitTarget(target.Name).Status.LastSyncerHeartbeatTime
		h.Eventually(t, "three heartbeats, and no other change", func(context.Context) error {
			stored := operator.AwaitTarget(target.Name)
			if diff := cmp.Diff(targetBefore.Status, stored.Status, cmpopts.IgnoreFields(workload.SyncTargetStatus{}, "LastSyncerHeartbeatTime")); diff != "" {
				t.Fatalf("the SyncTarget has changed:\n%s", diff)
			}
			if !stored.Status.LastSyncerHeartbeatTime.Equal(last) {
				beats, last = beats+1, stored.Status.LastSyncerHeartbeatTime
			}
			if beats < 3 {
				return fmt.Errorf("%d so far", beats)
			}
			return nil
		})
	}
	if diff := cmp.Diff(before, tenant.AwaitRest(objects...)); diff != "" {
		t.Errorf("the workspace was written to:\n%s", diff)
	}
	if writes := clusterWrites(); writesBefore == 0 || writes != writesBefore {
		t.Errorf("the cluster had seen %d writes, and now %d", writesBefore, writes)
	}

	// Both still work.
	tenant.Apply(deployment, "invalid", 1)
	tenant.AwaitPlacement(h.Counts(4, 0, 1))
}
