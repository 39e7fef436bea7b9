package targets_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kcp-dev/logicalcluster/v3"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/provider"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func TestDeletionsReachTheCluster(t *testing.T) {
	t.Parallel()
	tenant, cluster := h.NewTenant(t), h.On(t, east)
	for _, name := range []string{"default", "shop", "blog"} {
		tenant.Apply(namespace, name, "")
		tenant.Apply(volumeClaim, name)
		tenant.Apply(configMap, name, settings.Name, "red")
	}
	tenant.AwaitPlacement(h.Ready, h.Counts(9, 0, 0))
	kept, syncer := keep(cluster, tenant.Copy(east, data), tenant.Copy(east, h.Namespace("default"))), accessOf(tenant, h.Box.Targets[east])

	tenant.Delete(h.Namespace("shop"))
	for _, object := range []h.Object{settings.In("blog"), data.In("blog")} {
		tenant.Delete(object)
		cluster.AwaitGone(tenant.Copy(east, object))
		tenant.AwaitNoRecord(east, object)
	}
	cluster.AwaitGone(tenant.Copy(east, h.Namespace("shop")))
	tenant.AwaitGone(h.Namespace("shop"))
	tenant.AwaitNoRecord(east, h.Namespace("shop"))
	tenant.AwaitPlacement(h.Ready, h.Counts(4, 0, 0))

	tenant.Delete(defaultPlacement)
	tenant.AwaitGone(defaultPlacement)
	wantAbsent(cluster.User, tenant.Copy(east, settings), tenant.Copy(east, h.Namespace("blog")))
	syncer.awaitEnd("default")
	kept()

	tenant.Apply(placement, "default", fmt.Sprintf(inRegion, east))
	tenant.AwaitPlacement(h.Ready, h.Counts(4, 0, 0))
	syncer.await(true)
	kept()

	root, workspace := h.As(t, h.Box.KCP.Admin), h.Named("tenancy.kcp.io/v1alpha1", "Workspace", strings.TrimPrefix(tenant.Workspace.Path, "root:")).In("")
	root.Delete(workspace)
	awaitDeleted(cluster, tenant.Copy(east, h.Namespace("default")))
	awaitDeleted(cluster, tenant.Copy(east, h.Namespace("blog")))
	root.AwaitGone(workspace)
	syncer.await(false)
	tenant.Provider.AwaitGone(h.ConfigMap(provider.DepartureName(logicalcluster.Name(tenant.Workspace.LogicalCluster))).In(syncer.binding.Name))
}

func TestUnbindingLandfall(t *testing.T) {
	t.Parallel()
	tenant, cluster := h.NewTenant(t), h.On(t, east)
	tenant.Apply(deployment)
	tenant.Apply(configMap, "default", settings.Name, "red")
	tenant.AwaitPlacement(h.Ready, h.Counts(3, 0, 0))
	kept, syncer := keep(cluster, tenant.Copy(east, settings)), accessOf(tenant, h.Box.Targets[east])

	// kcp deletes the Deployment with its API. A lost binding is no evidence of
	// that, so the copy is sure to go only once the API is back.
	workloads := binding(tenant, provider.WorkloadExport)
	tenant.Delete(workloads)
	tenant.AwaitGone(workloads)
	tenant.AwaitPlacement(notReady(scheduling.ReasonBindingIncomplete, provider.WorkloadExport))
	tenant.Kubectl("placement", "bind")
	cluster.AwaitGone(tenant.Copy(east, web))
	tenant.AwaitPlacement(h.Ready, h.Counts(2, 0, 0))
	kept()

	tenant.Apply(namespace, "db", "")
	tenant.Apply(volumeClaim, "db")
	tenant.AwaitPlacement(h.Ready, h.Counts(4, 0, 0))
	kept = keep(cluster, tenant.Copy(east, data.In("db")), tenant.Copy(east, h.Namespace("db")))
	placements := binding(tenant, provider.PlacementExport)
	tenant.Delete(placements)
	awaitDeleted(cluster, tenant.Copy(east, h.Namespace("default")))
	tenant.AwaitGone(placements)
	tenant.AwaitGone(syncer.binding)
	syncer.await(false)
	kept()
}
