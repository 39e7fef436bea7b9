package outages_test

import (
	"context"
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

const (
	volumeClaims = "persistentvolumeclaims"
	volumeClaim  = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`
)

// kcp takes a claim's label off an object while it cannot find the export, and the binding does not show it.
func TestWhatKCPHidesFromTheSyncerIsNotDeleted(t *testing.T) {
	t.Parallel()
	operator := h.Shared(t)
	target := join(operator, east, volumeClaims)
	kcp := h.InterceptAll(t, target.Kubeconfig)
	target.Start()
	tenant, claim := greenTenant(operator, target.Name), h.Named("v1", "PersistentVolumeClaim", "data")
	binding := h.Named("apis.kcp.io/v1alpha1", "APIBinding", provider.TargetName(target.Name, operator.AwaitTarget(target.Name).UID)).In("")
	bindingUID := tenant.Get(binding).GetUID()
	tenant.Apply(volumeClaim)
	tenant.Apply(`
apiVersion: scheduling.kcp.io/v1alpha1
kind: Placement
metadata: {name: other}
spec:
  locationSelectors: [{matchLabels: {%s: %s}}]
  namespaceSelector: {matchLabels: {matches: nothing}}`, sandbox.RegionLabel, target.Name)
	tenant.AwaitNamedPlacement("other", h.Roles(target.Name+"=Active"))
	tenant.AwaitPlacement(h.Ready, h.Counts(3, 0, 0))
	nothingIsDeleted := func(context.Context) error {
		if names := deletes(t, target.Target); len(names) > 0 {
			return fmt.Errorf("the syncer deleted %v", names)
		}
		return nil
	}

	for resource, name := range map[string]string{volumeClaims: claim.Name, "namespaces": "default", "placements": sandbox.DefaultPlacement} {
		kcp.Restart(h.Hide(map[string]string{resource: name}))
		h.Consistently(t, "with hidden "+resource, 2*h.MaxBackoff, nothingIsDeleted)
	}

	t.Log("With nothing hidden, real deletions are followed")
	kcp.Restart(nil)
	tenant.Delete(claim)
	h.On(t, east).AwaitGone(tenant.Copy(target.Name, claim))
	tenant.Delete(h.Placement(sandbox.DefaultPlacement))
	h.On(t, east).AwaitGone(tenant.Copy(target.Name, h.Namespace("default")))
	// The hub has named the Placements on the binding twice more, which must not break its seal.
	h.Check(t, h.Field(string(bindingUID), "metadata", "uid")(tenant.Get(binding)))
}

func TestANamespaceThatKCPHidesStillHoldsItsVolumes(t *testing.T) {
	t.Parallel()
	operator, kcp := interceptedProvider(t)
	target := join(operator, east, volumeClaims).Start()
	tenant := greenTenant(operator, target.Name)
	tenant.Apply(volumeClaim)
	tenant.AwaitPlacement(h.Ready, h.Counts(3, 0, 0))
	addSpare(operator, target, volumeClaims)
	operator.Patch(h.SyncTarget(target.Name), `{"spec":{"evictAfter":"2020-01-01T00:00:00Z"}}`)
	held := h.Condition(scheduling.ConditionScheduled, metav1.ConditionFalse, scheduling.ReasonVolumesHeld)
	tenant.AwaitPlacement(held)

	hide := h.Hide(map[string]string{"namespaces": "default"})
	kcp.Restart(hide)
	unmoved := h.Roles(target.Name + "=Active")
	holdsFor(tenant, grace/2, unmoved)
	tenant.AwaitPlacement(unmoved, viewIncomplete)
	kcp.Restart(nil)
	tenant.AwaitPlacement(unmoved, held)

	t.Log("Nor does prune take it for deleted")
	h.InterceptAll(t, operator.Operator.Kubeconfig).Inject(hide)
	_, err := operator.Operator.Landfall(t.Context(), "prune", target.Name, "--volumes", "--cluster-kubeconfig", h.On(t, east).Account.Kubeconfig)
	h.Check(t, h.Says(fmt.Sprint(err), "were kept", "kcp hides its namespace default"))
}
