package targets_test

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func TestPlacementsShareANamespace(t *testing.T) {
	t.Parallel()
	tenant, eastern, western := h.NewTenant(t), h.On(t, east), h.On(t, west)
	const nodePort = `{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30007}]}}`
	service, squatter := h.Named("v1", "Service", "web"), h.Named("v1", "Service", "squatter")
	western.Apply(nodePort, squatter.Name)
	tenant.Apply(placement, "mirror", fmt.Sprintf(inRegion, west))
	tenant.Apply(placement, "twin", fmt.Sprintf(inRegion, east))
	tenant.AwaitNamedPlacement("mirror", h.Ready)
	tenant.ApplyChecked(nodePort, service.Name)

	// The port is taken on one target only.
	tenant.AwaitRecord(west, service, h.Failed(workload.OperationCreate, workload.ReasonConflict, workload.ActorUser, "already allocated"))
	tenant.AwaitNamedPlacement("mirror", h.Counts(1, 0, 1), notReady("Conflict", "Service default/web on west"))
	for _, name := range []string{"default", "twin"} {
		tenant.AwaitNamedPlacement(name, only(east), h.Counts(2, 0, 0), h.NoErrors)
	}
	western.Delete(squatter)
	tenant.AwaitNamedPlacement("mirror", only(west), h.Counts(2, 0, 0), h.NoErrors)

	// Each cluster gives the Service another status. The first Placement's target reports it.
	for address, cluster := range map[string]*h.Cluster{east: eastern, west: western} {
		copied := tenant.Copy(address, service)
		patch := fmt.Appendf(nil, `{"status":{"conditions":[{"type":"Seen","status":"True","reason":%q,"message":"","lastTransitionTime":"2026-01-01T00:00:00Z"}]}}`, address)
		h.Check(t, cluster.Client.Status().Patch(t.Context(), cluster.Get(copied), client.RawPatch(types.MergePatchType, patch)))
	}
	statusIsOf := func(target string) {
		t.Helper()
		check := func(object *unstructured.Unstructured) error {
			return h.Says(fmt.Sprint(object.Object["status"]), "reason:"+target)
		}
		tenant.Await(service, check)
		tenant.AwaitRest(service)
		h.Check(t, check(tenant.Get(service)))
	}
	statusIsOf(east)

	kept := keep(eastern, tenant.Copy(east, service))
	tenant.Delete(defaultPlacement)
	tenant.AwaitGone(defaultPlacement)
	statusIsOf(west)
	tenant.AwaitNamedPlacement("twin", only(east), h.Counts(2, 0, 0))
	kept()

	kept = keep(western, tenant.Copy(west, service))
	tenant.Delete(h.Placement("twin"))
	eastern.AwaitGone(tenant.Copy(east, service))
	awaitNoRecords(tenant, east)
	tenant.AwaitNamedPlacement("mirror", only(west), h.Counts(2, 0, 0))
	kept()

	// The port is free for the next run.
	tenant.Delete(service)
	western.AwaitGone(tenant.Copy(west, service))
}
