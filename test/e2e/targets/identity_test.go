package targets_test

import (
	"context"
	"fmt"
	"testing"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func TestTargetKnowsItsCluster(t *testing.T) {
	t.Parallel()
	operator, own, other := h.Shared(t), h.On(t, east), h.On(t, west)
	ownUID, otherUID := string(own.Get(h.Namespace("kube-system")).GetUID()), string(other.Get(h.Namespace("kube-system")).GetUID())
	belongsTo := func(uid string) func(*workload.SyncTarget) error {
		return func(stored *workload.SyncTarget) error { return h.Says(string(stored.Status.ClusterUID), uid) }
	}
	refusal := []string{ownUID, otherUID, "--replace-cluster"}
	target := operator.JoinTarget(east, sandbox.JoinOptions{Resources: []string{"configmaps"}})
	operator.AwaitTarget(target.Name, belongsTo(ownUID))

	t.Log("A target with no cluster, as an earlier release made it, gets its syncer's")
	operator.Kubectl("patch", "synctarget", target.Name, "--subresource=status", "--type=merge", "--patch", `{"status":{"clusterUID":null}}`)
	tenant := operator.TenantOn(target.Start().Name)
	operator.AwaitTarget(target.Name, belongsTo(ownUID))

	t.Log("A second syncer, and join, refuse another cluster")
	ctx, cancel := context.WithTimeout(t.Context(), h.Patience)
	defer cancel()
	_, err := operator.Operator.Landfall(ctx, "syncer", "--target", target.Name, "--cluster-kubeconfig", other.Account.Kubeconfig)
	h.Check(t, h.Says(fmt.Sprint(err), refusal...))
	wantAbsent(other.User, tenant.Copy(target.Name, h.Namespace("default")))
	join := []string{"join", target.Name, "--cluster-kubeconfig", other.Account.Kubeconfig, "--labels", "moved=true"}
	_, err = operator.Operator.Landfall(t.Context(), join...)
	h.Check(t, h.Says(fmt.Sprint(err), refusal...))
	if labels := operator.AwaitTarget(target.Name, belongsTo(ownUID)).Labels; labels["moved"] != "" {
		t.Fatalf("the refused join has set the labels %v", labels)
	}

	t.Log("Once the cluster is replaced, the old one's syncer exits")
	landfall(operator, append(join, "--replace-cluster")...)
	h.Eventually(t, "the syncer to exit", func(context.Context) error { return h.Says(fmt.Sprint(target.Syncer.Err()), refusal...) })
	operator.AwaitTarget(target.Name, belongsTo(otherUID))
}
