package spine_test

import (
	"context"
	"testing"

	"github.com/kcp-dev/logicalcluster/v3"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/kubeconfig"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/shards"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func wantForbidden(t *testing.T, what string, err error) {
	t.Helper()
	if !apierrors.IsForbidden(err) {
		t.Errorf("%s: got %v, want Forbidden", what, err)
	}
}

func TestTenantCannotForgeOrSeeTargets(t *testing.T) {
	t.Parallel()
	tenant, ctx := h.NewTenant(t), t.Context()
	tenant.Apply(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: broken}}`)
	p := tenant.AwaitPlacement(h.Counts(1, 0, 1))
	record, err := tenant.Record(ctx, east, h.Deployment("broken"))
	h.Check(t, err)

	green := client.RawPatch(types.MergePatchType, []byte(`{"status":{"state":"Synced","phase":"Unbound"}}`))
	wantForbidden(t, "patching Placement status", tenant.Client.Status().Patch(ctx, p.DeepCopy(), green))
	wantForbidden(t, "updating Placement status", tenant.Client.Status().Update(ctx, p.DeepCopy()))
	wantForbidden(t, "patching a record", tenant.Client.Patch(ctx, record.DeepCopy(), green))
	wantForbidden(t, "deleting a record", tenant.Client.Delete(ctx, record.DeepCopy()))
	wantForbidden(t, "patching a workload's status", tenant.Client.Status().Patch(ctx, tenant.Get(h.Deployment("broken")), green))
	forged := metav1.ObjectMeta{Namespace: "default", Name: "forged"}
	wantForbidden(t, "creating a record", tenant.Client.Create(ctx, &workload.SyncRecord{ObjectMeta: forged, Spec: record.Spec, Status: record.Status}))
	wantForbidden(t, "creating a namespace's record",
		tenant.Client.Create(ctx, &workload.ClusterSyncRecord{ObjectMeta: metav1.ObjectMeta{Name: "forged"}, Spec: record.Spec, Status: record.Status}))

	// Status sent with the spec is ignored.
	tenant.Patch(h.Placement("default"), `{"status":{"phase":"Unbound"}}`)
	h.Check(t, h.Field("Bound", "status", "phase")(tenant.Get(h.Placement("default"))))

	own, err := kcp.Connect(ctx, tenant.Account.Config)
	h.Check(t, err)
	providers, err := own.Workspace(logicalcluster.NewPath(tenant.Provider.Path))
	h.Check(t, err)
	wantForbidden(t, "listing SyncTargets", providers.List(ctx, &workload.SyncTargetList{}))
}

// syncerView returns the clients that a target's syncer has: of the provider workspace, and of an export's virtual workspace.
func syncerView(t *testing.T, target, export string) (home, virtual *kcp.Client) {
	t.Helper()
	operator, err := kcp.Connect(t.Context(), h.Box.Provider.Operator.Config)
	h.Check(t, err)
	ctx, found := context.WithTimeout(t.Context(), h.Patience)
	defer found()
	var url string
	shards.NewFollower(operator, []string{export}, func(_ context.Context, topology shards.Topology) {
		if urls := topology.Exports[export].URLs; len(urls) > 0 {
			url = urls[0]
			found()
		}
	}).Run(ctx)

	config, err := kubeconfig.Load(h.Box.Targets[target].Kubeconfig)
	h.Check(t, err)
	home, err = kcp.Connect(t.Context(), config)
	h.Check(t, err)
	virtual, err = home.VirtualWorkspace(url)
	h.Check(t, err)
	return home, virtual
}

func TestSyncerSeesOnlyWorkspacesPlacedOnIt(t *testing.T) {
	t.Parallel()
	operator, ctx := h.Shared(t), t.Context()
	mine, other := operator.TenantOn(east), operator.TenantOn(west)
	for _, tenant := range []*h.Tenant{mine, other} {
		tenant.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: password}, stringData: {a: b}}`)
		tenant.Apply(deployment, "web", 1)
		tenant.AwaitPlacement(h.Ready, h.Healthy, h.Counts(3, 0, 0))
	}
	inMine, inOther := kcp.In(ctx, logicalcluster.Name(mine.Workspace.LogicalCluster)), kcp.In(ctx, logicalcluster.Name(other.Workspace.LogicalCluster))
	exportOf := func(target string) string { return provider.TargetName(target, operator.AwaitTarget(target).UID) }
	home, own := syncerView(t, east, exportOf(east))

	var secrets corev1.SecretList
	h.Check(t, own.List(kcp.Everywhere(ctx), &secrets))
	seen := map[string]bool{}
	for i := range secrets.Items {
		seen[logicalcluster.From(&secrets.Items[i]).String()] = true
	}
	if !seen[mine.Workspace.LogicalCluster] || seen[other.Workspace.LogicalCluster] {
		t.Errorf("east sees the Secrets of %v; want %s among them, and not %s", seen, mine.Workspace.LogicalCluster, other.Workspace.LogicalCluster)
	}
	password := client.ObjectKey{Namespace: "default", Name: "password"}
	h.Check(t, own.Get(inMine, password, &corev1.Secret{}))
	if err := own.Get(inOther, password, &corev1.Secret{}); !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
		t.Errorf("reading another target's workspace: got %v, want a refusal", err)
	}
	direct, err := home.Workspace(logicalcluster.NewPath(other.Workspace.Path))
	h.Check(t, err)
	if err := direct.Get(ctx, password, &corev1.Secret{}); !apierrors.IsForbidden(err) && !apierrors.IsUnauthorized(err) {
		t.Errorf("reading another target's workspace directly: got %v, want a refusal", err)
	}
	for _, export := range []string{exportOf(west), provider.PlacementExport, provider.WorkloadExport} {
		_, virtual := syncerView(t, east, export)
		wantForbidden(t, "listing through "+export, virtual.List(kcp.Everywhere(ctx), &corev1.SecretList{}))
	}

	wantForbidden(t, "writing Placement status", own.Status().Update(inMine, mine.AwaitPlacement()))
	web := mine.Get(h.Deployment("web"))
	_, err = own.Dynamic.Resource(web.GroupVersionKind().GroupVersion().WithResource("deployments")).Namespace("default").Update(inMine, web, metav1.UpdateOptions{})
	wantForbidden(t, "writing a Deployment's spec", err)
	beat := client.RawPatch(types.MergePatchType, []byte(`{"status":{}}`))
	wantForbidden(t, "writing another target's status", home.Status().Patch(ctx, operator.AwaitTarget(west), beat))
	wantForbidden(t, "writing its own target's spec", home.Patch(ctx, operator.AwaitTarget(east), beat))
	h.Check(t, home.Status().Patch(ctx, operator.AwaitTarget(east), beat))
}
