package failures_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

// widgets takes the properties of the spec, and the type of status.load.
const widgets = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, properties: {%s}}
          status: {type: object, properties: {load: {type: %s}}}`

func TestClusterWithAnotherIdeaOfAKind(t *testing.T) {
	t.Parallel()
	const widget = `{apiVersion: example.com/v1, kind: Widget, metadata: {name: %s}, spec: {%s}}`
	named := func(name string) h.Object { return h.Named("example.com/v1", "Widget", name) }
	provider, cluster := h.Shared(t), h.On(t, east)
	definition := h.Named("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com").In("")

	// kcp learns the kind, and then the cluster loses it.
	cluster.Apply(widgets, "size: {type: integer}, colour: {type: string}", "integer")
	h.Eventually(t, "the cluster to describe widgets", func(ctx context.Context) error {
		return cluster.Servers.Client.Discovery().RESTClient().Get().AbsPath("/openapi/v3/apis/example.com/v1").Do(ctx).Error()
	})
	target := provider.JoinTarget(east, sandbox.JoinOptions{Resources: []string{"configmaps", "widgets.example.com"}})
	cluster.Delete(definition)
	cluster.AwaitGone(definition)
	tenant := provider.TenantOn(target.Start().Name)

	plain, coloured, sized, unlisted := named("plain"), named("coloured"), named("sized"), h.Deployment("unlisted")
	tenant.ApplyChecked(widget, plain.Name, "")
	tenant.Apply(widget, coloured.Name, "colour: red")
	tenant.Apply(widget, sized.Name, "size: 3")
	tenant.ApplyChecked(deployment, unlisted.Name, nginx)
	tenant.Apply(configMap, "settings", 1)
	tenant.AwaitRecord(target.Name, plain, h.Failed(onCreate, workload.ReasonAPINotServed, operator, "does not serve this kind"))
	tenant.AwaitRecord(target.Name, unlisted, h.Failed(onCreate, workload.ReasonAPINotServed, operator, "does not sync deployments.apps"))
	tenant.AwaitPlacement(h.Counts(2, 0, 4))

	// The kind arrives, in a version with other fields and types.
	cluster.Apply(widgets, "size: {type: string}", "string")
	tenant.AwaitRecord(target.Name, plain, h.Synced)
	record := tenant.AwaitRecord(target.Name, coloured, h.Failed(onCreate, workload.ReasonInvalid, user, "field not declared in schema"))
	equal(t, "the unknown field", []string{"spec.colour"}, fieldsOf(record))
	record = tenant.AwaitRecord(target.Name, sized, h.Failed(onCreate, workload.ReasonInvalid, user, "expected string"))
	equal(t, "the mistyped field", []string{"spec.size"}, fieldsOf(record))
	tenant.Recheck(coloured)
	tenant.Recheck(sized)

	// The operator sees the same, summed up.
	provider.AwaitTarget(target.Name, targetHas(workload.Counts{Total: 6, Synced: 3, Failed: 3},
		workload.ReasonCount{Reason: workload.ReasonInvalid, Count: 2}, workload.ReasonCount{Reason: workload.ReasonAPINotServed, Count: 1}))
	header, row, _ := strings.Cut(provider.Kubectl("get", "synctargets", target.Name), "\n")
	equal(t, "the columns", []string{"NAME", "READY", "PLACEMENTS", "SYNCED", "PENDING", "FAILED"}, strings.Fields(header)[:6])
	equal(t, "the row", []string{target.Name, "True", "1", "3", "0", "3"}, strings.Fields(row)[:6])
	h.Check(t, h.Says(row, "2 Invalid, 1 APINotServed"))
	for _, object := range []h.Object{coloured, sized, unlisted} {
		tenant.Delete(object)
	}

	// kcp's schema refuses the status that the cluster's controller writes.
	setStatus := func(status string) {
		t.Helper()
		patch := client.RawPatch(types.MergePatchType, []byte(`{"status":`+status+`}`))
		h.Check(t, cluster.Client.Status().Patch(t.Context(), cluster.Get(tenant.Copy(target.Name, plain)), patch))
	}
	setStatus(`{"load":"high"}`)
	record = tenant.AwaitRecord(target.Name, plain, h.Failed(workload.OperationReportStatus, workload.ReasonInvalid, operator, "load"))
	equal(t, "the applied revision", record.ObservedRevision, record.AppliedRevision)
	tenant.AwaitPlacement(h.Counts(2, 0, 1), isNot(scheduling.ConditionReady, "Invalid", "its status is out of date"))
	tenant.AwaitRest(plain)

	setStatus(`{"load":null}`)
	tenant.AwaitPlacement(h.Ready, h.Counts(3, 0, 0), h.NoErrors)
	provider.AwaitTarget(target.Name, targetHas(workload.Counts{Total: 3, Synced: 3}))
}

func targetHas(counts workload.Counts, reasons ...workload.ReasonCount) func(*workload.SyncTarget) error {
	return func(target *workload.SyncTarget) error {
		if !cmp.Equal(&counts, target.Status.Counts) || !slices.Equal(reasons, target.Status.ErrorsByReason) {
			return fmt.Errorf("want %+v and %+v", counts, reasons)
		}
		return nil
	}
}
