package shards_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

const east = sandbox.East

var settings, web = h.ConfigMap("settings"), h.Deployment("web")

const workloads = `
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {step: start}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: web}]}`

func TestASecondShardComesFailsReturnsAndGoes(t *testing.T) {
	operator, cluster := h.Shared(t), h.On(t, east)
	hub, syncer := h.Box.Hub, h.Box.Syncers[east]
	near := &h.Tenant{User: h.As(t, h.Box.Tenant.Account), Workspace: h.Box.Tenant, Provider: operator}
	near.Apply(workloads)
	edit := func(tenant *h.Tenant, step string) {
		t.Helper()
		tenant.Patch(settings, `{"data":{"step":%q}}`, step)
		tenant.AwaitRecord(east, settings, h.Synced)
		cluster.Await(tenant.Copy(east, settings), h.Field(step, "data", "step"))
		tenant.AwaitPlacement(h.Ready, h.Counts(3, 0, 0))
	}
	prune := func(flags ...string) (string, error) {
		return operator.Operator.Landfall(t.Context(), append([]string{"prune", east, "--cluster-kubeconfig", cluster.Account.Kubeconfig}, flags...)...)
	}

	t.Log("A shard is added while the hub and the syncer run, and its tenant syncs.")
	shard := addShard(t)
	far := operator.TenantOn(east)
	far.Apply(workloads)
	edit(far, "added")
	operator.AwaitTarget(east, placements(2), orphans(0))
	far.AwaitRest()
	near.AwaitPlacement(h.Ready, h.Counts(3, 0, 0))
	near.AwaitRest()

	teams := plantFailures(t)
	followThePage(t, teams)
	operator.AwaitTarget(east, placements(2+2*teamsPerShard), orphans(0))

	t.Log("The shard goes down. Only its own tenant is affected, and nothing takes that for a deletion.")
	history := near.Watch("default")
	shard.Kill()
	operator.AwaitTarget(east, orphans(1+teamsPerShard), unreachable(kcp.ShardOf(shard.URL)))
	h.Consistently(t, "the copies outlast the hub's grace period", grace, func(ctx context.Context) error {
		_, err := cluster.Find(ctx, far.Copy(east, web))
		return err
	})
	if updates := history.Updates(); len(updates) > 0 {
		t.Fatalf("the other shard's Placement has changed: %+v", updates[0].Status)
	}
	edit(near, "down")
	if out, err := prune(); err == nil || h.Says(err.Error(), "nothing was deleted", shard.URL) != nil {
		t.Fatalf("prune should refuse, and name the shard: %v\n%s", err, out)
	}

	statusNamesTheShard(t, shard, teams)

	t.Log("A hub and a syncer that have never seen the shard up do the same.")
	for _, daemon := range []*sandbox.Daemon{hub, syncer} {
		daemon.Kill()
		h.Check(t, daemon.Start())
		h.Check(t, daemon.WaitReady(t.Context()))
	}
	edit(near, "restarted")
	operator.AwaitTarget(east, unreachable(kcp.ShardOf(shard.URL)))
	near.Apply(`
apiVersion: scheduling.kcp.io/v1alpha1
kind: Placement
metadata: {name: later}
spec: {locationSelectors: [{}]}`)
	near.AwaitNamedPlacement("later", h.Ready, h.Roles("east=Active"))
	near.Delete(h.Placement("later"))
	near.AwaitGone(h.Placement("later"))
	operator.AwaitTarget(east, orphans(1+teamsPerShard))
	requireNoDeletes(t, cluster)

	t.Log("The shard returns, and its tenant syncs again, a copy that was lost meanwhile included.")
	cluster.Delete(far.Copy(east, web))
	h.Check(t, shard.Start())
	h.Check(t, shard.WaitReady(t.Context()))
	h.Eventually(t, "the workspace to be served", func(ctx context.Context) error {
		_, err := far.Find(ctx, settings)
		return err
	})
	edit(far, "back")
	cluster.Await(far.Copy(east, web))
	operator.AwaitTarget(east, placements(2+2*teamsPerShard), orphans(0), unreachable())

	t.Log("The shard is removed for good. Its caches stop, and its copies wait for the operator.")
	shard.Kill()
	calls := standIn(t, shard)
	calls.awaitEach(t, "landfall-hub", "landfall-syncer")
	removeShard(t, shard)
	calls.awaitSilence(t)
	operator.AwaitTarget(east, placements(1+teamsPerShard), orphans(1+teamsPerShard))
	edit(near, "removed")
	plantOrphan(t, teams.unplaced)
	out, err := prune("--dry-run")
	h.Check(t, err)
	h.Check(t, h.Says(out, far.ClusterNamespace(east, "default"), "would be deleted"))
	h.Check(t, h.Says(out, "of workspace "+far.Workspace.LogicalCluster+")", "of workspace "+teams.unplaced.Path+")"))
	if h.Says(out, near.ClusterNamespace(east, "default")) == nil {
		t.Errorf("prune would delete the other tenant's namespace:\n%s", out)
	}
	cluster.Get(far.Copy(east, web))
	requireNoDeletes(t, cluster)
}

func requireNoDeletes(t *testing.T, cluster *h.Cluster) {
	t.Helper()
	writes, err := cluster.Servers.Writes()
	h.Check(t, err)
	if len(writes) == 0 {
		t.Fatal("the cluster has logged none of the syncer's writes")
	}
	for _, write := range writes {
		if write.Verb == "delete" || write.Verb == "deletecollection" {
			t.Fatalf("the syncer has deleted something: %+v", write)
		}
	}
}

func orphans(want int32) func(*workload.SyncTarget) error {
	return func(target *workload.SyncTarget) error {
		return counts(target.Status.OrphanedNamespaces, want, "orphans")
	}
}

func unreachable(shards ...string) func(*workload.SyncTarget) error {
	return func(target *workload.SyncTarget) error {
		if !slices.Equal(shards, target.Status.UnreachableShards) {
			return fmt.Errorf("want the unreachable shards %q", shards)
		}
		return nil
	}
}

func placements(want int32) func(*workload.SyncTarget) error {
	return func(target *workload.SyncTarget) error { return counts(target.Status.Placements, want, "Placements") }
}

func counts(got *int32, want int32, what string) error {
	if got == nil || *got != want {
		return fmt.Errorf("want %d %s", want, what)
	}
	return nil
}
