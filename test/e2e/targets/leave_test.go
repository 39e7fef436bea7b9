package targets_test

import (
	"context"
	"fmt"
	"testing"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func TestLeaveAndPrune(t *testing.T) {
	t.Parallel()
	operator, cluster := h.Shared(t), h.On(t, east)
	target := operator.AddTarget(east, "configmaps", "persistentvolumeclaims")
	tenant := operator.Tenant("--location-selector", "region="+target.Name)
	h.Check(t, h.Says(landfall(operator, "leave", target.Name, "--dry-run"), "would block: NoValidTarget", "0 Placement(s) would move"))
	tenant.Patch(defaultPlacement, `{"spec":{"locationSelectors":[{"matchLabels":{"region":%q}},{"matchLabels":{"region":"west"}}]}}`, target.Name)
	tenant.Apply(volumeClaim, "default")
	tenant.Apply(configMap, "default", settings.Name, "red")
	tenant.AwaitPlacement(only(target.Name), h.Counts(3, 0, 0))
	copied, syncer := tenant.Copy(target.Name, h.Namespace("default")), accessOf(tenant, target.Target)
	kept := keep(cluster, copied, tenant.Copy(target.Name, data))
	prune := func(flags ...string) string {
		t.Helper()
		return landfall(operator, append([]string{"prune", target.Name, "--cluster-kubeconfig", cluster.Account.Kubeconfig}, flags...)...)
	}
	if out := prune("--volumes"); out != "" {
		t.Fatalf("prune took a placed namespace for an orphan: %s", out)
	}

	answerClaim(tenant, syncer.binding, "namespaces", "Rejected")
	if out := prune("--volumes"); out != "" {
		t.Fatalf("prune took a namespace that the target cannot see for an orphan: %s", out)
	}
	answerClaim(tenant, syncer.binding, "namespaces", "Accepted")
	tenant.Apply(configMap, "default", settings.Name, "blue")
	tenant.AwaitRecord(target.Name, settings, h.Synced)
	tenant.AwaitPlacement(only(target.Name))

	tenant.AwaitRecord(target.Name, h.Namespace("default"), func(record *workload.RecordStatus) error {
		return h.Says(fmt.Sprint(record.Volumes), "1")
	})
	h.Check(t, h.Says(landfall(operator, "leave", target.Name, "--dry-run"), tenant.Workspace.Path, "would block: VolumesHeld in namespace default"))
	if spec := operator.AwaitTarget(target.Name).Spec; spec.Unschedulable || spec.EvictAfter != nil {
		t.Fatalf("the dry run changed the target: %+v", spec)
	}

	operator.Patch(h.SyncTarget(target.Name), `{"spec":{"unschedulable":true,"evictAfter":"2020-01-01T00:00:00Z"}}`)
	tenant.AwaitPlacement(h.Roles(target.Name+"=Active"), migrating(scheduling.ReasonVolumesHeld, "the namespace default"))
	h.Eventually(t, "leave to name what holds it", func(ctx context.Context) error {
		_, err := operator.Operator.Landfall(ctx, "leave", target.Name, "--timeout=4s")
		return h.Says(fmt.Sprint(err), tenant.Workspace.Path, "VolumesHeld")
	})
	operator.Patch(h.SyncTarget(target.Name), `{"spec":{"unschedulable":null,"evictAfter":null}}`)
	tenant.AwaitPlacement(only(target.Name))

	// The hub takes the annotation in any case, so the preview must too.
	tenant.Patch(h.Namespace("default"), `{"metadata":{"annotations":{%q:"True"}}}`, workload.ReleaseVolumesAnnotation)
	h.Check(t, h.Says(landfall(operator, "leave", target.Name, "--dry-run"), "1 Placement(s) would move", "0 would block"))
	landfall(operator, "leave", target.Name, "--timeout", h.Patience.String())
	wantAbsent(operator.User, h.SyncTarget(target.Name))
	wantAbsent(cluster.User, tenant.Copy(target.Name, settings))
	tenant.AwaitPlacement(only(west), h.Counts(3, 0, 0))
	syncer.awaitEnd()
	landfall(operator, "leave", target.Name) // As after one that was cut short.

	h.Check(t, h.Says(prune(), copied.Name, "kept for its 1 volume(s)"))
	h.Check(t, h.Says(prune("--volumes", "--dry-run"), copied.Name, "would be deleted"))
	kept()
	h.Check(t, h.Says(prune("--volumes"), copied.Name, "; deleted"))
	awaitDeleted(cluster, copied)
	// The name is known on a cluster that has nothing of the target, too.
	landfall(operator, "prune", target.Name, "--cluster-kubeconfig", h.On(t, west).Account.Kubeconfig)
}
