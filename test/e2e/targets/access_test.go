package targets_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/kcp-dev/logicalcluster/v3"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/kubeconfig"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/shards"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

// binding names one of a workspace's APIBindings, in the version that kcp prefers.
func binding(tenant *h.Tenant, name string) h.Object {
	tenant.T.Helper()
	mapping, err := tenant.Client.RESTMapper().RESTMapping(schema.GroupKind{Group: "apis.kcp.io", Kind: "APIBinding"})
	h.Check(tenant.T, err)
	return h.Object{GroupVersionKind: mapping.GroupVersionKind, Name: name}
}

// access is a syncer's view of one workspace, with the syncer's own credentials.
type access struct {
	tenant  *h.Tenant
	target  string
	binding h.Object
	virtual *kcp.Client
}

// accessOf waits until a target's syncer can read a Secret of the tenant's, which is not copied.
func accessOf(tenant *h.Tenant, target *sandbox.Target) *access {
	t := tenant.T
	t.Helper()
	tenant.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: password, annotations: {%s: "true"}}}`, workload.SkipAnnotation)
	export := provider.TargetName(target.Name, tenant.Provider.AwaitTarget(target.Name).UID)
	config, err := kubeconfig.Load(target.Kubeconfig)
	h.Check(t, err)
	home, err := kcp.Connect(t.Context(), config)
	h.Check(t, err)

	ctx, found := context.WithTimeout(t.Context(), h.Patience)
	defer found()
	var url string
	shards.NewFollower(home, []string{export}, func(_ context.Context, topology shards.Topology) {
		if urls := topology.Exports[export].URLs; len(urls) > 0 {
			url = urls[0]
			found()
		}
	}).Run(ctx)
	virtual, err := home.VirtualWorkspace(url)
	h.Check(t, err)
	a := &access{tenant, target.Name, binding(tenant, export), virtual}
	a.await(true)
	return a
}

func (a *access) await(want bool) {
	a.tenant.T.Helper()
	workspace := logicalcluster.Name(a.tenant.Workspace.LogicalCluster)
	h.Eventually(a.tenant.T, fmt.Sprintf("the access of %s to be %t", a.target, want), func(ctx context.Context) error {
		var secrets corev1.SecretList
		listErr := a.virtual.List(kcp.Everywhere(ctx), &secrets)
		getErr := a.virtual.Get(kcp.In(ctx, workspace), client.ObjectKey{Namespace: "default", Name: "password"}, &corev1.Secret{})
		for _, err := range []error{listErr, getErr} {
			if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) && !apierrors.IsUnauthorized(err) {
				return err
			}
		}
		listed := slices.ContainsFunc(secrets.Items, func(secret corev1.Secret) bool { return logicalcluster.From(&secret) == workspace })
		if listed != want || (getErr == nil) != want {
			return fmt.Errorf("in the wildcard list: %t (%w); read directly: %w", listed, listErr, getErr)
		}
		return nil
	})
}

// awaitEnd waits until the workspace has nothing left of the target but the records of
// namespaces retained for their volumes, and the syncer cannot read it.
func (a *access) awaitEnd(retained ...string) {
	a.tenant.T.Helper()
	a.tenant.AwaitGone(a.binding)
	awaitNoRecords(a.tenant, a.target, retained...)
	a.await(false)
}

func answerClaim(tenant *h.Tenant, object h.Object, resource, state string) {
	tenant.T.Helper()
	claims, _, err := unstructured.NestedSlice(tenant.Get(object).Object, "spec", "permissionClaims")
	h.Check(tenant.T, err)
	at := slices.IndexFunc(claims, func(claim any) bool { return claim.(map[string]any)["resource"] == resource })
	patch := fmt.Appendf(nil, `[{"op":"replace","path":"/spec/permissionClaims/%d/state","value":%q}]`, at, state)
	h.Check(tenant.T, tenant.Client.Patch(tenant.T.Context(), tenant.Get(object), client.RawPatch(types.JSONPatchType, patch)))
}

func TestLostAccessDeletesNoCopy(t *testing.T) {
	t.Parallel()
	tenant, cluster := h.NewTenant(t), h.On(t, east)
	tenant.Apply(deployment)
	tenant.Apply(configMap, "default", settings.Name, "red")
	tenant.AwaitPlacement(h.Ready, h.Counts(3, 0, 0))
	kept := keep(cluster, tenant.Copy(east, web), tenant.Copy(east, settings), tenant.Copy(east, h.Namespace("default")))
	syncer := accessOf(tenant, h.Box.Targets[east])
	recovers := func(colour string) {
		t.Helper()
		tenant.Apply(configMap, "default", settings.Name, colour)
		cluster.Await(tenant.Copy(east, settings), h.Field(colour, "data", "colour"))
		tenant.AwaitPlacement(h.Ready, h.Counts(3, 0, 0))
		kept()
	}

	// The hub binds the target again.
	history := tenant.Watch(defaultPlacement.Name)
	tenant.Delete(syncer.binding)
	h.Eventually(t, "the Placement to show the loss", func(context.Context) error {
		if !slices.ContainsFunc(history.Updates(), func(p *scheduling.Placement) bool { return h.Ready(p) != nil }) {
			return errors.New("it has been Ready throughout")
		}
		return nil
	})
	recovers("green")

	// A rejected claim is the tenant's choice, and stays.
	for _, resource := range []string{"configmaps", "namespaces", "placements"} {
		answerClaim(tenant, syncer.binding, resource, "Rejected")
		rejected := h.Condition(scheduling.ConditionReady, metav1.ConditionUnknown, scheduling.ReasonAccessRejected, resource)
		tenant.AwaitPlacement(rejected)
		tenant.AwaitRest()
		tenant.AwaitPlacement(rejected)
		kept()
		answerClaim(tenant, syncer.binding, resource, "Accepted")
		recovers(resource)
	}

	answerClaim(tenant, binding(tenant, provider.PlacementExport), "namespaces", "Rejected")
	tenant.AwaitPlacement(notReady(scheduling.ReasonBindingIncomplete, "namespaces", "kubectl placement bind"))
	tenant.AwaitRest()
	tenant.Kubectl("placement", "bind")
	recovers("blue")
}
