package targets_test

import (
	"context"
	"fmt"
	"testing"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func TestCustomKindComesAndGoes(t *testing.T) {
	t.Parallel()
	operator, eastern, western := h.NewProvider(t), h.On(t, east), h.On(t, west)
	const (
		definition = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: widgets, kind: Widget}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer}, %s}}}}`
		manifest = `{apiVersion: example.com/v1, kind: Widget, metadata: {name: knob}, spec: {%s}}`
	)
	eastern.Apply(definition, "")
	western.Apply(definition, "colour: {type: string}")
	older, newer := operator.AddTarget(east, "configmaps"), operator.AddTarget(west, "configmaps")
	tenant, widget := operator.TenantOn(older.Name), h.Named("example.com/v1", "Widget", "knob")
	tenant.Apply(placement, "newer", fmt.Sprintf(inRegion, newer.Name))
	tenant.AwaitNamedPlacement("newer", h.Ready)
	sync := func(target *h.Target, resources ...string) {
		t.Helper()
		_, err := operator.Join(t.Context(), target.Name, target.Cluster, sandbox.JoinOptions{Resources: resources})
		h.Check(t, err)
	}
	expectResources := func(target *h.Target, want string) {
		t.Helper()
		h.Check(t, h.Says(fmt.Sprint(operator.AwaitTarget(target.Name).Spec.Resources), want))
	}
	apply := func(spec string) {
		t.Helper()
		h.Eventually(t, "the workspace to take "+spec, func(ctx context.Context) error {
			return tenant.Account.Apply(ctx, fmt.Sprintf(manifest, spec))
		})
	}

	sync(older, "configmaps", "widgets.example.com")
	apply("size: 1")
	eastern.Await(tenant.Copy(older.Name, widget), h.Field("1", "spec", "size"))
	tenant.AwaitPlacement(h.Ready, h.Counts(2, 0, 0))
	tenant.AwaitNamedPlacement("newer", notReady("APINotServed", "Widget default/knob"))

	sync(newer, "+widgets.example.com")
	expectResources(newer, "[{ configmaps} {example.com widgets}]")
	western.Await(tenant.Copy(newer.Name, widget), h.Field("1", "spec", "size")) // Until then the syncer may lack the right.
	confirm := tenant.ForeseePatch(widget, `{"spec":{"size":2,"colour":"red"}}`)
	apply("size: 2, colour: red")
	confirm()
	western.Await(tenant.Copy(newer.Name, widget), h.Field("red", "spec", "colour"))
	tenant.AwaitNamedPlacement("newer", h.Ready, h.Counts(2, 0, 0))
	tenant.AwaitRecord(older.Name, widget, h.Failed(workload.OperationUpdate, workload.ReasonInvalid, workload.ActorUser, "colour"))
	tenant.AwaitPlacement(notReady("Invalid", "colour"))
	h.Check(t, h.Field("1", "spec", "size")(eastern.Get(tenant.Copy(older.Name, widget))))

	kept := keep(western, tenant.Copy(newer.Name, widget))
	for _, removal := range []string{"-widgets", "widgets-"} {
		sync(newer, removal)
		expectResources(newer, "[{ configmaps}]")
	}
	tenant.AwaitNamedPlacement("newer", notReady("APINotServed"))
	tenant.Delete(widget)
	eastern.AwaitGone(tenant.Copy(older.Name, widget))
	tenant.AwaitPlacement(h.Ready, h.Counts(1, 0, 0))
	tenant.AwaitRecord(newer.Name, widget, h.Failed(workload.OperationDelete, workload.ReasonAPINotServed, workload.ActorOperator))
	tenant.AwaitNamedPlacement("newer", notReady("APINotServed", "Widget default/knob"))
	tenant.AwaitRest()
	kept()

	sync(newer, "configmaps", "widgets.example.com")
	western.AwaitGone(tenant.Copy(newer.Name, widget))
	tenant.AwaitNamedPlacement("newer", h.Ready, h.Counts(1, 0, 0))

	definitionOfWidgets := h.Named("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com").In("")
	western.Delete(definitionOfWidgets)
	western.AwaitGone(definitionOfWidgets)
	sync(newer, "+secrets", "-widget")
	expectResources(newer, "[{ configmaps} { secrets}]")
}
