package spine_test

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func TestEditsThatAClusterTakesFromKubectlArrive(t *testing.T) {
	t.Parallel()
	tenant, cluster := h.NewTenant(t), h.On(t, east)

	text := h.ConfigMap("text")
	tenant.Apply(configMap, text.Name, "")
	tenant.Patch(text, `{"data":{"odd":"a\u0085b\u007f\u0092\ufffe<&>"}}`)
	cluster.Await(tenant.Copy(east, text), h.Field("a\u0085b\u007f\u0092\ufffe<&>", "data", "odd"))

	// The cluster fills in the default strategy's fields, which no other strategy allows.
	web := h.Deployment("web")
	tenant.Apply(deployment, web.Name, 0)
	cluster.Await(tenant.Copy(east, web), h.Field("25%", "spec", "strategy", "rollingUpdate", "maxSurge"))
	tenant.Patch(web, `{"spec":{"strategy":{"type":"Recreate"}}}`)
	cluster.Await(tenant.Copy(east, web), h.Field("Recreate", "spec", "strategy", "type"))
	tenant.Patch(web, `{"spec":{"strategy":null}}`)
	cluster.Await(tenant.Copy(east, web), h.Field("RollingUpdate", "spec", "strategy", "type"))
	tenant.AwaitPlacement(h.Ready, h.Counts(3, 0, 0))
	tenant.AwaitRest()
}

func noStatus(object *unstructured.Unstructured) error {
	if status, _, _ := unstructured.NestedMap(object.Object, "status"); len(status) > 0 {
		return fmt.Errorf("its status is %v", status)
	}
	return nil
}

func TestStatusGoesWithTheLastCopy(t *testing.T) {
	t.Parallel()
	tenant := h.NewTenant(t)
	skipped, running, broken := h.Deployment("skipped"), h.Deployment("running"), h.Deployment("broken")
	tenant.Apply(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s}}`, broken.Name)
	for _, object := range []h.Object{skipped, running} {
		tenant.Apply(deployment, object.Name, 1)
		tenant.Await(object, h.Field("1", "status", "readyReplicas"))
	}
	tenant.AwaitRecord(east, broken, h.State(workload.StateFailed))
	if noStatus(tenant.Get(broken)) == nil {
		t.Fatal("the refused Deployment does not show its failure")
	}

	tenant.Patch(skipped, `{"metadata":{"annotations":{%q:"true"}}}`, workload.SkipAnnotation)
	tenant.Await(skipped, noStatus)
	tenant.Delete(h.Placement(sandbox.DefaultPlacement))
	tenant.Await(running, noStatus)
	tenant.Await(broken, noStatus)
}
