package targets_test

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func TestMoveMakesBeforeItBreaks(t *testing.T) {
	t.Parallel()
	tenant, old, next := h.NewTenant(t), h.On(t, east), h.On(t, west)
	job := h.Named("batch/v1", "Job", "once")
	tenant.Apply(deployment)
	tenant.Apply(configMap, "default", settings.Name, "red")
	tenant.Apply(`{apiVersion: batch/v1, kind: Job, metadata: {name: once}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: nginx}]}}}}`)
	tenant.Await(job, h.Field("1", "status", "succeeded"))
	tenant.AwaitPlacement(h.Ready, h.Healthy, h.Counts(4, 0, 0))
	kept, syncer := keep(old, tenant.Copy(east, web), tenant.Copy(east, settings)), accessOf(tenant, h.Box.Targets[east])
	allowSettings := refuse(next, tenant.ClusterNamespace(west, "default"), `request.name == 'settings'`)
	allowPods := refuse(next, tenant.ClusterNamespace(west, "default"), `request.kind.kind == 'Pod'`)

	history := tenant.Watch(defaultPlacement.Name)
	moveTo(tenant, west)
	tenant.AwaitPlacement(h.Roles("west=Active,east=Draining"), h.Counts(3, 0, 1),
		migrating(scheduling.ReasonNewTargetRefused, "east keeps its copies", "ConfigMap default/settings"),
		onTarget(west, scheduling.ConditionSynced, metav1.ConditionFalse, "not on this cluster"),
		onTarget(east, scheduling.ConditionSynced, metav1.ConditionTrue))

	// The old target still follows edits.
	tenant.Apply(configMap, "default", settings.Name, "blue")
	old.Await(tenant.Copy(east, settings), h.Field("blue", "data", "colour"))

	allowSettings()
	tenant.AwaitPlacement(h.Roles("west=Active,east=Draining"), h.Counts(4, 0, 0),
		migrating(scheduling.ReasonNewTargetUnhealthy, "Deployment default/web"),
		onTarget(west, scheduling.ConditionHealthy, metav1.ConditionFalse),
		onTarget(east, scheduling.ConditionHealthy, metav1.ConditionTrue))
	kept()

	// A volume that appears during the move holds it too.
	old.Apply(volumeClaim, tenant.ClusterNamespace(east, "default"))
	tenant.AwaitPlacement(migrating(scheduling.ReasonVolumesHeld))
	allowPods()
	tenant.AwaitPlacement(h.Roles("west=Active,east=Draining"), h.Healthy, migrating(scheduling.ReasonVolumesHeld))
	kept()

	releaseVolumes(tenant, "default")
	tenant.AwaitPlacement(only(west), h.Healthy, h.Counts(4, 0, 0))
	wantMakeBeforeBreak(t, history, east, west)
	old.AwaitGone(tenant.Copy(east, web))
	syncer.awaitEnd()

	tenant.AwaitRest(web, job)
	tenant.Await(job, h.Field("1", "status", "succeeded"))
	if before, after := old.Attempts(tenant.Copy(east, job)), next.Attempts(tenant.Copy(west, job)); before == 0 || after != 0 {
		t.Errorf("the finished Job was written %d times to east and %d times to west, want some and none", before, after)
	}

	// An edit of it will never run, and a further move does not hide that.
	tenant.PatchChecked(job, `{"spec":{"template":{"spec":{"containers":[{"name":"app","image":"busybox"}]}}}}`)
	neverRuns := h.Failed(workload.OperationUpdate, workload.ReasonImmutable, workload.ActorUser, "not run again")
	tenant.AwaitRecord(west, job, neverRuns)
	tenant.AwaitRest(job)
	moveTo(tenant, east)
	tenant.AwaitRecord(east, job, neverRuns)
	tenant.Recheck(job)
	tenant.Delete(job)
	tenant.AwaitPlacement(only(east), h.Counts(3, 0, 0))
}

func TestMoveKeepsAnAutoscalersReplicas(t *testing.T) {
	t.Parallel()
	tenant, old, next := h.NewTenant(t), h.On(t, east), h.On(t, west)
	tenant.Apply(deployment)
	tenant.Apply(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
  spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}`)
	tenant.AwaitPlacement(h.Ready, h.Healthy, h.Counts(3, 0, 0))

	// The cluster has no metrics, so the test scales as the autoscaler would.
	old.Patch(tenant.Copy(east, web), `{"spec":{"replicas":4}}`)
	tenant.Await(web, h.Field("4", "status", "readyReplicas"))
	moveTo(tenant, west)
	tenant.AwaitPlacement(only(west), h.Healthy, h.Counts(3, 0, 0))
	tenant.AwaitRest(web)
	h.Check(t, h.Field("4", "status", "readyReplicas")(next.Get(tenant.Copy(west, web))))
	h.Check(t, h.Field("4", "status", "readyReplicas")(tenant.Get(web)))
}

func TestVolumesStayPut(t *testing.T) {
	t.Parallel()
	tenant, cluster := h.NewTenant(t), h.On(t, east)
	set := h.Named("apps/v1", "StatefulSet", "db").In("db")
	tenant.Apply(volumeClaim, "default")
	tenant.Apply(namespace, "db", "")
	tenant.Apply(`
apiVersion: apps/v1
kind: StatefulSet
metadata: {namespace: db, name: db}` + deploymentSpec + `
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}
  volumeClaimTemplates: [{metadata: {name: data}, spec: ` + volumeSpec + `}]`)
	tenant.AwaitPlacement(h.Ready, h.Healthy, h.Counts(4, 0, 0))
	kept := keep(cluster, tenant.Copy(east, data), tenant.Copy(east, h.Namespace("default")),
		tenant.Copy(east, h.Named("v1", "PersistentVolumeClaim", "data-db-0").In("db")), tenant.Copy(east, h.Namespace("db")))

	moveTo(tenant, "eats")
	tenant.AwaitPlacement(h.Roles("east=Active"), notReady(scheduling.ReasonLocationNoMatch, "region=eats", "db and default"))
	moveTo(tenant, east)

	// A mistyped namespace selector removes the workloads, and no volume.
	tenant.Patch(defaultPlacement, `{"spec":{"namespaceSelector":{"matchLabels":{"env":"prdo"}}}}`)
	cluster.AwaitGone(tenant.Copy(east, set))
	tenant.AwaitPlacement(notReady(scheduling.ReasonNamespaceNoMatch),
		h.Condition(scheduling.ConditionVolumesRetained, metav1.ConditionTrue, scheduling.ReasonVolumesHeld, "db and default"))
	tenant.Patch(defaultPlacement, `{"spec":{"namespaceSelector":null}}`)
	tenant.AwaitPlacement(only(east), h.Counts(4, 0, 0), without(scheduling.ConditionVolumesRetained))
	kept()

	// So does a deleted Placement, and its successor finds them.
	tenant.Delete(defaultPlacement)
	tenant.AwaitGone(defaultPlacement)
	cluster.AwaitGone(tenant.Copy(east, set))
	kept()
	tenant.Apply(placement, "default", fmt.Sprintf(inRegion, east))
	tenant.AwaitPlacement(only(east), h.Healthy, h.Counts(4, 0, 0))

	moveTo(tenant, west)
	tenant.AwaitPlacement(h.Roles("east=Active"), notReady(scheduling.ReasonVolumesHeld, "db and default", workload.ReleaseVolumesAnnotation))
	releaseVolumes(tenant, "default")
	tenant.AwaitPlacement(h.Roles("east=Active"), migrating(scheduling.ReasonVolumesHeld, "the namespace db"))
	releaseVolumes(tenant, "db")
	tenant.AwaitPlacement(only(west), h.Counts(4, 0, 0))
	cluster.AwaitGone(tenant.Copy(east, set))
	awaitNoRecords(tenant, east)
	tenant.AwaitRest()
	kept()
}
