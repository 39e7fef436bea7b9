package spine_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

const configMap = `{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {%s}}`

func TestBrokenDeploymentShowsOnThePlacement(t *testing.T) {
	t.Parallel()
	tenant, cluster, app := h.NewTenant(t), h.On(t, east), h.Deployment("my-app")

	tenant.Kubectl("create", "deployment", "my-app", "--image=nginx")
	h.Check(t, h.Says(tenant.Kubectl("rollout", "status", "deployment/my-app", "--timeout=2m"), "successfully rolled out"))
	good := tenant.Get(app)
	cluster.Await(tenant.Copy(east, app), h.Field("1", "status", "availableReplicas"))
	tenant.AwaitPlacement(h.Ready, h.Healthy, h.Counts(2, 0, 0))
	running := tenant.AwaitRecord(east, app, h.Synced).AppliedRevision

	confirm := tenant.ForeseePatch(app, `{"spec":null}`)
	tenant.Kubectl("patch", "deployment", "my-app", "--type", "strategic", "--patch", `{"spec":null}`)
	confirm()
	p := tenant.AwaitPlacement(h.Counts(1, 0, 1), h.Healthy, h.Condition(scheduling.ConditionStalled, metav1.ConditionTrue, "Invalid"))
	table := tenant.Kubectl("get", "placements")
	h.Check(t, h.Says(table, "Invalid: Deployment default/my-app on east", "spec.selector: Required value", "spec.template.spec.containers: Required value"))
	header, row, _ := strings.Cut(table, "\n")
	if diff := cmp.Diff([]string{"NAME", "TARGETS", "READY", "HEALTHY", "SYNCED", "FAILED", "AGE", "MESSAGE"}, strings.Fields(header)); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{"default", "east", "False", "True", "1/2", "1"}, strings.Fields(row)[:6]); diff != "" {
		t.Error(diff)
	}
	want := []scheduling.ObjectError{{Object: app.Reference(), Operation: workload.OperationUpdate, Reason: workload.ReasonInvalid, Actor: workload.ActorUser}}
	if diff := cmp.Diff(want, p.Status.Targets[0].Errors, cmpopts.IgnoreFields(scheduling.ObjectError{}, "Message", "Since")); diff != "" {
		t.Error(diff)
	}

	record := tenant.AwaitRecord(east, app, h.Failed(workload.OperationUpdate, workload.ReasonInvalid, workload.ActorUser))
	if record.AppliedRevision != running || record.Error.Retry != workload.RetryPaused {
		t.Errorf("the record has %s applied and retries %s, want %s and Paused", record.AppliedRevision, record.Error.Retry, running)
	}
	attempts := cluster.Attempts(tenant.Copy(east, app))
	h.Consistently(t, "attempts are paused", 2*h.MaxBackoff, func(context.Context) error {
		if now := cluster.Attempts(tenant.Copy(east, app)); attempts == 0 || now != attempts {
			return fmt.Errorf("the cluster had seen %d, and now %d", attempts, now)
		}
		return nil
	})

	broken := tenant.Get(app)
	broken.Object["spec"] = good.Object["spec"]
	broken.SetResourceVersion("")
	tenant.Patch(app, "%s", must(broken.MarshalJSON()))
	tenant.AwaitPlacement(h.Ready, h.Counts(2, 0, 0), h.NoErrors)
	if stored := tenant.Kubectl("get", "placement", "default", "-o", "json"); strings.Contains(stored, `"error`) {
		t.Errorf("errorSummary and errors should be absent:\n%s", stored)
	}
	tenant.AwaitRest(app)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestRefusedConfigMapLeavesItsNeighboursAlone(t *testing.T) {
	t.Parallel()
	tenant, cluster := h.NewTenant(t), h.On(t, east)
	cluster.Refuse(tenant.ClusterNamespace(east, "default"), `object.kind == 'ConfigMap' && has(object.data) && 'debug' in object.data`, "debug is not allowed")

	tenant.Apply(configMap, "settings", "debug: 'on'")
	tenant.AwaitPlacement(h.Counts(1, 0, 1))
	h.Check(t, h.Says(tenant.Kubectl("get", "placements"), "AdmissionDenied: ConfigMap default/settings on east", "debug is not allowed"))
	row := strings.Fields(strings.Split(tenant.Kubectl("get", "syncrecords"), "\n")[1])
	if diff := cmp.Diff([]string{"ConfigMap", "settings", "east", "Failed", "AdmissionDenied"}, row[1:6]); diff != "" {
		t.Error(diff)
	}
	h.Check(t, h.Says(strings.Join(row, " "), "debug is not allowed"))

	neighbour := h.ConfigMap("neighbour")
	for _, colour := range []string{"red", "blue"} {
		tenant.Apply(configMap, neighbour.Name, "colour: "+colour)
		cluster.Await(tenant.Copy(east, neighbour), h.Field(colour, "data", "colour"))
	}
	tenant.Delete(neighbour)
	cluster.AwaitGone(tenant.Copy(east, neighbour))
	tenant.AwaitNoRecord(east, neighbour)

	tenant.Apply(configMap, "settings", "quiet: 'on'")
	tenant.AwaitPlacement(h.Ready, h.Counts(2, 0, 0), h.NoErrors)
	tenant.AwaitRest()
}

func TestWorkspacesWithTheSameNamesStayApart(t *testing.T) {
	t.Parallel()
	one, other, cluster, settings := h.NewTenant(t), h.NewTenant(t), h.On(t, east), h.ConfigMap("settings")
	const frozen = `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {owner: %s}}`
	one.Apply(frozen, "one")
	other.Apply(frozen, "other")
	cluster.Await(one.Copy(east, settings), h.Field("one", "data", "owner"))
	cluster.Await(other.Copy(east, settings), h.Field("other", "data", "owner"))

	one.ApplyChecked(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}`)
	other.Apply(deployment, "web", 1)
	one.AwaitPlacement(h.Counts(2, 0, 1))
	one.AwaitRecord(east, h.Deployment("web"), h.Failed(workload.OperationCreate, workload.ReasonInvalid, workload.ActorUser))
	other.AwaitRecord(east, h.Deployment("web"), h.Synced)
	other.AwaitPlacement(h.Ready, h.Counts(3, 0, 0), h.NoErrors)

	one.Delete(settings)
	cluster.AwaitGone(one.Copy(east, settings))
	other.AwaitRest()
	h.Check(t, h.Field("other", "data", "owner")(cluster.Get(other.Copy(east, settings))))
}
