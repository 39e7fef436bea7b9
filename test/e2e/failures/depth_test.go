package failures_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func TestObjectThatKCPCannotListStopsOnlyItsWorkspace(t *testing.T) {
	t.Parallel()
	provider, cluster := h.Shared(t), h.On(t, east)
	target := provider.AddTarget(east, "configmaps", cluster.DefineNests())
	hostile, other := provider.TenantOn(target.Name), provider.TenantOn(target.Name)
	shallow, deep := h.Nest("shallow"), h.Nest("deep")
	h.Check(t, hostile.CreateNest(t.Context(), shallow, 3))
	hostile.AwaitRecord(target.Name, shallow, h.Synced)
	history := other.Watch("default")

	t.Log("A syncer that starts must list, and is the one that meets the object")
	h.Check(t, hostile.CreateNest(t.Context(), deep, h.UnlistableDepth))
	restart(t, target)
	provider.AwaitTarget(target.Name, func(stored *workload.SyncTarget) error {
		if unseen := stored.Status.UnseenWorkspaces; !slices.Equal(unseen, []string{hostile.Workspace.LogicalCluster}) {
			return fmt.Errorf("the unseen workspaces are %v", unseen)
		}
		return h.HasCondition(stored.Status.Conditions, workload.SyncTargetReady, metav1.ConditionTrue, "")
	})
	h.Eventually(t, "the log to name the workspace", func(context.Context) error {
		log, err := os.ReadFile(target.Syncer.LogFile())
		h.Check(t, err)
		return h.Says(string(log), "Cannot list one workspace", hostile.Workspace.LogicalCluster, "nests.example.com")
	})
	hostile.AwaitPlacement(h.Condition(scheduling.ConditionReady, metav1.ConditionUnknown, scheduling.ReasonViewIncomplete, "nests.example.com", "delete it by name"))
	for _, update := range history.Updates() {
		h.Check(t, h.Ready(update))
	}
	h.Check(t, other.CreateNest(t.Context(), shallow, 3))
	other.AwaitPlacement(h.Ready, h.Counts(2, 0, 0))

	hostile.Delete(deep)
	hostile.AwaitPlacement(h.Ready, h.Counts(2, 0, 0))
	equal(t, "the attempts at the copy that was there", 1, cluster.Attempts(hostile.Copy(target.Name, shallow)))
}
