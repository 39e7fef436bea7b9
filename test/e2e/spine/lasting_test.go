package spine_test

import (
	"context"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

const claim = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}`

func TestFightOverACopyIsReportedAndEnds(t *testing.T) {
	t.Parallel()
	tenant, cluster, settings := h.NewTenant(t), h.On(t, east), h.ConfigMap("settings")
	tenant.Apply(configMap, settings.Name, "colour: red")
	copied := tenant.Copy(east, settings)
	tenant.AwaitRecord(east, settings, h.Synced)

	h.Eventually(t, "the syncer to give in", func(ctx context.Context) error {
		cluster.Patch(copied, `{"data":{"colour":"green"}}`)
		record, err := tenant.Record(ctx, east, settings)
		if record == nil {
			t.Fatal("there is no record:", err)
		}
		return h.Failed(workload.OperationUpdate, workload.ReasonConflict, workload.ActorUser, "keeps changing")(&record.Status)
	})
	tenant.AwaitRecord(east, settings, h.Synced)
	h.Check(t, h.Field("red", "data", "colour")(cluster.Get(copied)))
	tenant.AwaitPlacement(h.Ready, h.NoErrors)
}

func TestCopyThatDoesNotGoIsReported(t *testing.T) {
	t.Parallel()
	tenant, cluster, settings := h.NewTenant(t), h.On(t, east), h.ConfigMap("settings")
	tenant.Apply(configMap, settings.Name, "a: b")
	cluster.Await(tenant.Copy(east, settings))
	cluster.Patch(tenant.Copy(east, settings), `{"metadata":{"finalizers":["example.com/hold"]}}`)

	tenant.Delete(settings)
	tenant.AwaitRecord(east, settings, h.Failed(workload.OperationDelete, workload.ReasonUnknown, workload.ActorOperator, "example.com/hold"))
	tenant.AwaitPlacement(h.Counts(1, 0, 1))

	cluster.Patch(tenant.Copy(east, settings), `{"metadata":{"finalizers":null}}`)
	tenant.AwaitPlacement(h.Ready, h.Counts(1, 0, 0))
}

func TestPlacementMadeAgainFindsItsVolume(t *testing.T) {
	t.Parallel()
	tenant, cluster, data := h.NewTenant(t), h.On(t, east), h.Named("v1", "PersistentVolumeClaim", "data")
	tenant.Apply(claim)
	tenant.AwaitPlacement(h.Ready, h.Counts(2, 0, 0))
	volume := h.Field(string(cluster.Get(tenant.Copy(east, data)).GetUID()), "metadata", "uid")

	tenant.Delete(h.Placement(sandbox.DefaultPlacement))
	tenant.AwaitGone(h.Placement(sandbox.DefaultPlacement))
	// It is another claim now, as after a restore of the workspace from its manifests.
	tenant.Delete(data)
	tenant.Apply(claim)

	const placement = `{apiVersion: scheduling.kcp.io/v1alpha1, kind: Placement, metadata: {name: default}, spec: {locationSelectors: [%s]}}`
	tenant.Apply(placement, "{matchLabels: {region: west}}")
	tenant.AwaitPlacement(h.Roles(""), h.Condition(scheduling.ConditionReady, metav1.ConditionFalse, scheduling.ReasonVolumesHeld, "are on east"))
	tenant.Apply(placement, "")
	tenant.AwaitPlacement(h.Roles("east=Active"))

	tenant.AwaitRecord(east, data, h.Failed(workload.OperationCreate, workload.ReasonConflict, workload.ActorUser, workload.AdoptVolumeAnnotation))
	tenant.Recheck(data)
	tenant.PatchChecked(data, `{"metadata":{"annotations":{%q:"true"}}}`, workload.AdoptVolumeAnnotation)
	tenant.AwaitRecord(east, data, h.Synced)
	tenant.AwaitPlacement(h.Ready, h.Counts(2, 0, 0))
	h.Check(t, volume(cluster.Get(tenant.Copy(east, data))))
}

func TestRefusedBindingIsReported(t *testing.T) {
	t.Parallel()
	tenant := h.Shared(t).Tenant("--no-placement")
	name := provider.TargetName(east, tenant.Provider.AwaitTarget(east).UID)
	tenant.Apply(`{apiVersion: apis.kcp.io/v1alpha1, kind: APIBinding, metadata: {name: %s}, spec: {reference: {export: {name: own}}}}`, name)
	tenant.Apply(`{apiVersion: scheduling.kcp.io/v1alpha1, kind: Placement, metadata: {name: default}, spec: {locationSelectors: [{matchLabels: {region: east}}]}}`)
	tenant.AwaitPlacement(h.Condition(scheduling.ConditionReady, metav1.ConditionUnknown, scheduling.ReasonAccessPending, "another APIBinding has the name"))

	tenant.Delete(h.Named("apis.kcp.io/v1alpha1", "APIBinding", name).In(""))
	tenant.AwaitPlacement(h.Ready)
}
