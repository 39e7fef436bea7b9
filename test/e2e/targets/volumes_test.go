package targets_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

const statefulSet = `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}` + deploymentSpec + `
  volumeClaimTemplates: [{metadata: {name: data}, spec: ` + volumeSpec + `}]`

var (
	db, dbData       = h.Named("apps/v1", "StatefulSet", "db"), h.Named("v1", "PersistentVolumeClaim", "data-db-0")
	defaultNamespace = h.Namespace("default")
)

func listsVolumes(want int) h.RecordCheck {
	return func(record *workload.RecordStatus) error {
		if len(record.VolumeClaims) != want {
			return fmt.Errorf("it lists %v", record.VolumeClaims)
		}
		return nil
	}
}

func unbind(tenant *h.Tenant, name string) {
	tenant.T.Helper()
	tenant.Delete(binding(tenant, name))
	tenant.AwaitGone(binding(tenant, name))
}

func TestVolumesOutlastBindings(t *testing.T) {
	t.Parallel()
	tenant, cluster := h.NewTenant(t), h.On(t, east)
	tenant.Apply(volumeClaim, "default")
	tenant.AwaitRecord(east, defaultNamespace, listsVolumes(1))
	kept := keep(cluster, tenant.Copy(east, data))
	// kcp's times are whole seconds.
	tenant.AwaitRest(data)

	unbind(tenant, provider.WorkloadExport)
	tenant.Kubectl("placement", "bind", "--no-placement")
	tenant.AwaitRecord(east, data, h.State(workload.StateRetained))
	tenant.AwaitPlacement(only(east), h.Condition(scheduling.ConditionVolumesRetained, metav1.ConditionTrue, "", "the namespace default"))
	kept()

	// Nor does a claim that only has its name destroy it.
	tenant.ApplyChecked(volumeClaim, "default")
	tenant.AwaitRecord(east, data, h.Failed(workload.OperationCreate, workload.ReasonConflict, workload.ActorUser, workload.AdoptVolumeAnnotation))
	tenant.Delete(data)
	tenant.AwaitRecord(east, data, h.State(workload.StateRetained))
	kept()

	// Where it is, is known without Placements and records.
	unbind(tenant, provider.PlacementExport)
	tenant.Kubectl("placement", "bind", "--no-placement")
	tenant.Apply(placement, "default", fmt.Sprintf(inRegion, west))
	tenant.AwaitPlacement(notReady(scheduling.ReasonVolumesHeld, "are on east"))
	moveTo(tenant, east)
	tenant.Apply(volumeClaim, "default")
	tenant.Kubectl("annotate", "pvc", data.Name, workload.AdoptVolumeAnnotation+"=true")
	tenant.AwaitPlacement(only(east), h.Counts(2, 0, 0), without(scheduling.ConditionVolumesRetained))
	kept()

	tenant.Delete(data)
	cluster.AwaitGone(tenant.Copy(east, data))
	tenant.AwaitPlacement(only(east), h.Counts(1, 0, 0))
}

func TestNothingStartsOnOtherVolumes(t *testing.T) {
	t.Parallel()
	tenant, old, next := h.NewTenant(t), h.On(t, east), h.On(t, west)
	tenant.Patch(defaultPlacement, `{"spec":{"namespaceSelector":{"matchLabels":{"site":"east"}}}}`)
	tenant.Apply(placement, "western", fmt.Sprintf(inRegion+", namespaceSelector: {matchLabels: {site: west}}", west))
	relabel := func(site string) { tenant.Kubectl("label", "--overwrite", "namespace", "default", "site="+site) }
	relabel(east)
	tenant.Apply(statefulSet)
	tenant.AwaitRecord(east, defaultNamespace, listsVolumes(1))
	tenant.AwaitNamedPlacement("western", h.Roles("west=Active"))
	kept := keep(old, tenant.Copy(east, dbData))

	relabel(west)
	tenant.AwaitNamedPlacement("western", h.Counts(0, 0, 2), notReady(scheduling.ReasonVolumesHeld, "volumes on east", workload.ReleaseVolumesAnnotation))
	wantAbsent(next.User, tenant.Copy(west, defaultNamespace))

	releaseVolumes(tenant, "default")
	tenant.AwaitNamedPlacement("western", only(west), h.Counts(2, 0, 0))
	tenant.AwaitRecord(west, defaultNamespace, listsVolumes(1))
	kept()

	// The way back is held by the newer volume.
	tenant.Kubectl("annotate", "namespace", "default", workload.ReleaseVolumesAnnotation+"-")
	relabel(east)
	tenant.AwaitPlacement(notReady(scheduling.ReasonVolumesHeld, "volumes on west"))
}

func TestLostVolumeMustBeAccepted(t *testing.T) {
	t.Parallel()
	tenant, cluster := h.NewTenant(t), h.On(t, east)
	tenant.Apply(volumeClaim, "default")
	tenant.Apply(statefulSet)
	accept := func(says string) {
		t.Helper()
		lost := h.Failed(workload.OperationCreate, workload.ReasonVolumeLost, workload.ActorUser, says)
		message := tenant.AwaitRecord(east, defaultNamespace, lost).Error.Message
		tenant.AwaitRecord(east, data, lost)
		tenant.Recheck(data)
		tenant.AwaitPlacement(notReady(string(workload.ReasonVolumeLost)))
		wantAbsent(cluster.User, tenant.Copy(east, data))
		_, command, _ := strings.Cut(message, "run kubectl ")
		tenant.Kubectl(strings.Fields(command)...)
		tenant.AwaitPlacement(only(east), h.Counts(3, 0, 0))
		tenant.AwaitRecord(east, defaultNamespace, listsVolumes(2))
	}
	tenant.AwaitRecord(east, defaultNamespace, listsVolumes(2))
	cluster.Delete(tenant.Copy(east, data))
	cluster.AwaitGone(tenant.Copy(east, data))
	accept("the volume of data:")

	// That acceptance covers no later loss.
	cluster.Delete(tenant.Copy(east, defaultNamespace))
	tenant.AwaitRecord(east, db, h.Failed(workload.OperationCreate, workload.ReasonVolumeLost, workload.ActorUser))
	tenant.Recheck(db)
	wantAbsent(cluster.User, tenant.Copy(east, db))
	accept("data and data-db-0")
}

func TestClaimOutlastsTheCopyThatOwnsIt(t *testing.T) {
	t.Parallel()
	tenant, cluster := h.NewTenant(t), h.On(t, east)
	tenant.Apply(configMap, "default", settings.Name, "red")
	owner, witness := cluster.Await(tenant.Copy(east, settings)), tenant.Copy(east, h.ConfigMap("witness"))
	owned := fmt.Sprintf("%s, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: %s, uid: %s, controller: true}]", owner.GetNamespace(), owner.GetName(), owner.GetUID())
	cluster.Apply(volumeClaim, owned)
	cluster.Apply(configMap, owned, witness.Name, "red")
	kept := keep(cluster, tenant.Copy(east, data))

	tenant.Kubectl("annotate", "configmap", settings.Name, workload.SkipAnnotation+"=true")
	cluster.AwaitGone(witness)
	h.Eventually(t, "the garbage collector to pass the claim over", func(context.Context) error {
		kept()
		if owners := cluster.Get(tenant.Copy(east, data)).GetOwnerReferences(); len(owners) != 1 || owners[0].Kind != "Namespace" {
			return fmt.Errorf("its owners are %v", owners)
		}
		return nil
	})
}

func TestDamagedStampsAreRepaired(t *testing.T) {
	t.Parallel()
	tenant, cluster := h.NewTenant(t), h.On(t, east)
	tenant.Apply(namespace, "store", "")
	tenant.Apply(volumeClaim, "store")
	tenant.Apply(deployment)
	tenant.AwaitPlacement(only(east), h.Counts(4, 0, 0))
	copied := []h.Object{tenant.Copy(east, defaultNamespace), tenant.Copy(east, web), tenant.Copy(east, data.In("store"))}
	kept := keep(cluster, copied...)
	for _, object := range copied {
		intact := cluster.Get(object)
		damages := []string{
			`"annotations":{"` + copies.SourceUIDAnnotation + `":null}`,
			`"annotations":{"` + copies.SourceUIDAnnotation + `":"other","workload.kcp.io/source-revision":"v1:other:r1"}`,
			`"annotations":{"kcp.io/namespace-locator":"{"}`,
			`"labels":{"` + copies.OwnerLabel + `":null}`,
		}
		if object.Kind != data.Kind { // A claim's annotations also say that it is bound.
			damages = append(damages, `"labels":null,"annotations":null`)
		}
		for _, damage := range damages {
			cluster.Patch(object, `{"metadata":{%s}}`, damage)
			cluster.Await(object,
				h.Field(intact.GetLabels()[copies.OwnerLabel], "metadata", "labels", copies.OwnerLabel),
				h.Field(intact.GetAnnotations()[copies.SourceUIDAnnotation], "metadata", "annotations", copies.SourceUIDAnnotation),
				h.Field(intact.GetAnnotations()["kcp.io/namespace-locator"], "metadata", "annotations", "kcp.io/namespace-locator"))
			kept()
		}
	}
	tenant.AwaitPlacement(only(east), h.Counts(4, 0, 0))
}

func TestPlacementsReturnToATargetThatJoinsAgain(t *testing.T) {
	t.Parallel()
	operator, cluster := h.Shared(t), h.On(t, east)
	target := operator.AddTarget(east, "persistentvolumeclaims")
	tenant := operator.TenantOn(target.Name)
	tenant.Apply(volumeClaim, "default")
	tenant.AwaitRecord(target.Name, defaultNamespace, listsVolumes(1))
	kept, first := keep(cluster, tenant.Copy(target.Name, data)), operator.AwaitTarget(target.Name)

	target.Syncer.Stop()
	operator.Delete(h.SyncTarget(target.Name))
	operator.Patch(h.SyncTarget(target.Name), `{"metadata":{"finalizers":null}}`)
	tenant.AwaitPlacement(notReady(scheduling.ReasonVolumesHeld))

	_, err := operator.Join(t.Context(), target.Name, target.Cluster, sandbox.JoinOptions{
		Resources: []string{"persistentvolumeclaims"}, Labels: map[string]string{sandbox.RegionLabel: target.Name},
	})
	h.Check(t, err)
	wantNothingToPrune := func() {
		t.Helper()
		if out := landfall(operator, "prune", target.Name, "--cluster-kubeconfig", cluster.Account.Kubeconfig, "--volumes"); out != "" {
			t.Errorf("prune lists live volumes: %s", out)
		}
	}
	wantNothingToPrune()
	h.Check(t, target.Syncer.Start())
	tenant.AwaitPlacement(only(target.Name), h.Counts(2, 0, 0))
	h.Eventually(t, "the first target's records to go", func(ctx context.Context) error {
		found, err := tenant.Records(ctx)
		for _, record := range found {
			if record.Spec.Target.UID == first.UID {
				return fmt.Errorf("%s is left", record.Name)
			}
		}
		return err
	})
	wantNothingToPrune()
	kept()
}

func TestWorkspacesAdminCannotDeleteTheRecordOfVolumes(t *testing.T) {
	t.Parallel()
	tenant := h.NewTenant(t)
	output, _ := tenant.Account.KubectlCommand(t.Context(), "delete", "clustersyncrecords", "--all").CombinedOutput()
	h.Check(t, h.Says(string(output), "forbidden"))
	h.Check(t, h.Says(fmt.Sprint(tenant.Client.DeleteAllOf(t.Context(), &workload.ClusterSyncRecord{})), "forbidden"))
}
