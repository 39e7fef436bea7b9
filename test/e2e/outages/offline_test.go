package outages_test

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

// addSpare starts a target on west in another's Location, for Placements to move to.
func addSpare(operator *h.Provider, to *h.Target, resources ...string) *h.Target {
	operator.T.Helper()
	spare := join(operator, west, resources...).Start()
	operator.Patch(h.SyncTarget(spare.Name), `{"metadata":{"labels":{%q:%q}}}`, sandbox.RegionLabel, to.Name)
	operator.Await(h.Named(scheduling.GroupVersion.String(), "Location", to.Name).In(""), h.Field("2", "status", "availableInstances"))
	return spare
}

func TestOfflineTargetKeepsPlacementsAndBlocksNoDeletion(t *testing.T) {
	t.Parallel()
	operator, cluster := h.NewProvider(t, shortGrace), h.On(t, east)
	target := join(operator, east).Start()
	stays, unplaces, leaves := greenTenant(operator, target.Name), greenTenant(operator, target.Name), greenTenant(operator, target.Name)
	extra := h.Namespace("extra")
	stays.Apply(`{apiVersion: v1, kind: Namespace, metadata: {name: extra}}`)
	stays.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: extra}}`)
	stays.AwaitPlacement(h.Ready, h.Counts(4, 0, 0))
	kept := cluster.Get(stays.Copy(target.Name, settings)).GetUID()
	spare := addSpare(operator, target)

	t.Log("A namespace, a Placement and a workspace are deleted")
	target.Syncer.Kill()
	root := h.As(t, h.Box.KCP.Admin)
	workspace := h.Named("tenancy.kcp.io/v1alpha1", "Workspace", leaves.Workspace.Path[len("root:"):]).In("")
	stays.Delete(extra)
	unplaces.Delete(h.Placement(sandbox.DefaultPlacement))
	root.Delete(workspace)
	stays.AwaitGone(extra)
	unplaces.AwaitGone(h.Placement(sandbox.DefaultPlacement))
	unplaces.AwaitNoRecord(target.Name, settings)
	root.AwaitGone(workspace)

	t.Log("The Placement that is left does not move to the spare")
	stays.AwaitPlacement(silent)
	holdsFor(stays, 3*heartbeat, h.Roles(target.Name+"=Active"))

	t.Log("The copies go when the target returns")
	leftOver := []h.Object{stays.Copy(target.Name, extra), unplaces.Copy(target.Name, h.Namespace("default")), leaves.Copy(target.Name, h.Namespace("default"))}
	for _, namespace := range leftOver {
		h.Check(t, h.Field("Active", "status", "phase")(cluster.Get(namespace)))
	}
	restart(t, target.Syncer.Process)
	for _, namespace := range leftOver {
		cluster.AwaitGone(namespace)
	}
	stays.AwaitPlacement(h.Ready, h.Roles(target.Name+"=Active"), h.Counts(2, 0, 0))
	stays.AwaitNoRecord(target.Name, extra)
	h.Check(t, h.Field(string(kept), "metadata", "uid")(cluster.Get(stays.Copy(target.Name, settings))))

	t.Log("The SyncTarget is deleted")
	target.Syncer.Kill()
	operator.Delete(h.SyncTarget(target.Name))
	operator.AwaitGone(h.SyncTarget(target.Name))
	stays.AwaitPlacement(h.Ready, h.Roles(spare.Name+"=Active"), h.Counts(2, 0, 0))
	stays.AwaitNoRecord(target.Name, settings)
	stays.AwaitRest()
}

func TestFailover(t *testing.T) {
	t.Parallel()
	const failoverAfter, claims = grace + 2*time.Second, "persistentvolumeclaims"
	operator, cluster := h.NewProvider(t, shortGrace, "--failover-after="+failoverAfter.String()), h.On(t, east)
	target := join(operator, east, claims).Start()
	stateless, stateful := greenTenant(operator, target.Name), greenTenant(operator, target.Name)
	claim := h.Named("v1", "PersistentVolumeClaim", "data")
	stateful.Apply(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`)
	stateful.AwaitPlacement(h.Ready, h.Counts(3, 0, 0))
	claimUID := cluster.Get(stateful.Copy(target.Name, claim)).GetUID()
	spare, unmoved := addSpare(operator, target, claims), h.Roles(target.Name+"=Active")

	t.Log("Nothing moves off a paused target")
	operator.Patch(h.SyncTarget(target.Name), `{"spec":{"paused":true}}`)
	target.Syncer.Kill()
	stateless.AwaitPlacement(silent)
	holdsFor(stateless, failoverAfter-grace+3*heartbeat, unmoved)

	t.Log("Once it is not paused, only the Placement without volumes moves")
	operator.Patch(h.SyncTarget(target.Name), `{"spec":{"paused":false}}`)
	stateless.AwaitPlacement(h.Ready, h.Roles(spare.Name+"=Active"), h.Counts(2, 0, 0))
	h.On(t, west).Get(stateless.Copy(spare.Name, settings))
	stateful.AwaitPlacement(unmoved, h.Condition(scheduling.ConditionScheduled, metav1.ConditionFalse, scheduling.ReasonVolumesHeld, "default"))

	t.Log("The target returns, and removes only the copies of the one that moved")
	cluster.Get(stateless.Copy(target.Name, settings))
	restart(t, target.Syncer.Process)
	cluster.AwaitGone(stateless.Copy(target.Name, h.Namespace("default")))
	stateless.AwaitNoRecord(target.Name, settings)
	stateless.AwaitPlacement(h.Ready, h.Roles(spare.Name+"=Active"))
	stateful.AwaitPlacement(h.Ready, unmoved, h.Counts(3, 0, 0))
	stateful.AwaitRest()
	survivor := cluster.Get(stateful.Copy(target.Name, claim))
	h.Check(t, h.Field(string(claimUID), "metadata", "uid")(survivor))
	h.Check(t, h.Field("<nil>", "metadata", "deletionTimestamp")(survivor))
}
