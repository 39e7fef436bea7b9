package daily_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/test/internal/harness"
)

// awaitPods waits until the namespace default has just these pods, each given as its label app and its phase.
func awaitPods(user *harness.User, want ...string) []corev1.Pod {
	user.T.Helper()
	var pods corev1.PodList
	harness.Eventually(user.T, "the mirrors of pods", func(ctx context.Context) error {
		pods = corev1.PodList{}
		if err := user.Client.List(ctx, &pods, client.InNamespace("default")); err != nil {
			return err
		}
		var got []string
		for _, pod := range pods.Items {
			got = append(got, strings.TrimSpace(fmt.Sprint(pod.Labels["app"], " ", pod.Status.Phase, " ", pod.Status.Reason)))
		}
		if !slices.Equal(got, want) {
			return fmt.Errorf("they are %q", got)
		}
		return nil
	})
	return pods.Items
}

func kubectl(t *testing.T, user *harness.User, args ...string) outcome {
	t.Helper()
	return run(t, user.Account.KubectlCommand(t.Context(), args...))
}

func TestPodsAreWherePeopleLook(t *testing.T) {
	t.Parallel()
	tenant, cluster := harness.NewTenant(t), harness.On(t, east)
	namespace := tenant.ClusterNamespace(east, "default")
	node := harness.Kubelet{Cluster: cluster, Namespace: namespace, Labels: map[string]string{"app": "web"}}
	tenant.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: correct-horse}}`)
	tenant.Apply(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}},
		template: {metadata: {labels: {app: web, %s: "true"}}, spec: {containers: [{name: app, image: "example.com/app:1", env: [{name: MODE, value: fast}]}]}}}}`, sandbox.ManualLabel)
	cluster.Apply(`{apiVersion: v1, kind: Pod, metadata: {name: agent, namespace: %s}, spec: {containers: [{name: agent, image: agent}]}}`, namespace)
	original := node.SetStatus(`{"phase":"Running","podIP":"10.1.2.3","containerStatuses":[{"name":"app","image":"mirror.internal/app:1","restartCount":4,
		"state":{"waiting":{"reason":"CrashLoopBackOff"}},"lastState":{"terminated":{"exitCode":2,"message":"cannot log in with correct-horse"}}}]}`)
	node.Warn("BackOff", "Back-off restarting failed container app in pod "+original.Name+"_"+namespace+" on "+original.Spec.NodeName)

	mirror := awaitPods(tenant.User, "web Running")[0]
	kubectl(t, tenant.User, "get", "pods").exits(0, original.Name, "0/1", "CrashLoopBackOff", " 4")
	var described outcome
	harness.Eventually(t, "the pod's Event", func(context.Context) error {
		described = kubectl(t, tenant.User, "describe", "pod", original.Name)
		return harness.Says(described.stdout, "Back-off restarting")
	})
	hidden := []string{namespace, original.Spec.NodeName, "10.1.2.3", "correct-horse", "mirror.internal", "kube-api-access"}
	described.exits(0, "ReplicaSet/web-", "example.com/app:1", "MODE", "cannot log in with [redacted]", "kubelet").omits(hidden...)
	kubectl(t, tenant.User, "get", "pods,replicasets,events", "--output", "yaml").exits(0).omits(hidden...)
	tenant.AwaitPlacement(harness.Counts(3, 0, 0))

	t.Log("A tenant cannot change a mirror, and its deletion touches no pod. The next one hides what was a Secret")
	tenant.AwaitPlacement(harness.Condition("Healthy", "False", "", "[redacted]"))
	tenant.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: battery-staple}}`)
	tenant.AwaitRecord(east, harness.Named("v1", "Secret", "db"), harness.Synced)
	kubectl(t, tenant.User, "delete", "pod", mirror.Name).exits(1, "forbidden")
	admin, err := harness.Box.KCP.Account(sandbox.Admin, tenant.Workspace.Path)
	harness.Check(t, err)
	harness.Check(t, harness.As(t, admin).Client.Delete(t.Context(), &mirror))
	if again := awaitPods(tenant.User, "web Running")[0]; again.UID == mirror.UID || node.Pod().UID != original.UID || strings.Contains(again.String(), "correct-horse") {
		t.Errorf("want a new mirror of the same pod, with no password: %v", again)
	}
	tenant.AwaitRest(harness.Named("v1", "Pod", mirror.Name), harness.Named("apps/v1", "ReplicaSet", mirror.OwnerReferences[0].Name))

	t.Log("The mirrors go with the Placement")
	tenant.Delete(harness.Placement(sandbox.DefaultPlacement))
	tenant.AwaitGone(harness.Placement(sandbox.DefaultPlacement))
	kubectl(t, tenant.User, "get", "pods,replicasets").exits(0, "No resources found")
}

func TestRolloutHistoryAndUndo(t *testing.T) {
	t.Parallel()
	tenant, app := harness.NewTenant(t), harness.Deployment("web")
	const manifest = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, annotations: {kubernetes.io/change-cause: %[1]s}}, spec: {selector: {matchLabels: {app: web}},
		template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "example.com/app:%[1]s", env: [%[2]s]}]}}}}`
	rollOut := func() (deployment appsv1.Deployment) {
		plugin(t, tenant.Account, "wait", "deploy/web").exits(0)
		harness.Check(t, tenant.Client.Get(t.Context(), client.ObjectKey{Namespace: app.Namespace, Name: app.Name}, &deployment))
		return deployment
	}
	history := func(lines ...string) {
		harness.Eventually(t, "the history", func(context.Context) error {
			return harness.Says(strings.Join(strings.Fields(tenant.Kubectl("rollout", "history", "deploy/web")), " "), strings.Join(lines, " "))
		})
	}
	tenant.Apply(manifest, "good", "{name: A, value: a}")
	good := rollOut()
	history("1 good")
	tenant.Apply(manifest, "bad", "{name: B, value: b}")
	rollOut()
	history("1 good", "2 bad")

	kubectl(t, tenant.User, "rollout", "undo", "deploy/web").exits(0, "rolled back")
	undone := rollOut()
	if diff := cmp.Diff([]any{good.Annotations, good.Spec}, []any{undone.Annotations, undone.Spec}); diff != "" {
		t.Errorf("the undo has not given back what was written (-want +got):\n%s", diff)
	}
	history("2 bad", "3 good")
	harness.Eventually(t, "the first image", func(context.Context) error {
		return harness.Says(awaitPods(tenant.User, "web Running")[0].Spec.Containers[0].Image, ":good")
	})

	t.Log("Mirrors do not hold up a delete that orphans")
	kubectl(t, tenant.User, "delete", "deploy/web", "--cascade=orphan", "--timeout", harness.Patience.String()).exits(0)
	awaitPods(tenant.User)
}

// A pipeline edits again as soon as wait returns, which can be before the revision has its mirror.
func TestUndoToARevisionWhoseMirrorIsLate(t *testing.T) {
	t.Parallel()
	provider := harness.Shared(t)
	target := provider.AddTarget(east, "deployments.apps")
	provider.Patch(harness.SyncTarget(target.Name), `{"spec":{"podMirrors":"Disabled"}}`)
	tenant := provider.TenantOn(target.Name)
	for _, container := range []string{"good", "bad"} {
		tenant.Apply(deployment, "web", "", 1, container)
		plugin(t, tenant.Account, "wait", "deploy/web").exits(0)
	}
	kubectl(t, tenant.User, "get", "replicasets").exits(0, "No resources found")

	provider.Patch(harness.SyncTarget(target.Name), `{"spec":{"podMirrors":"Enabled"}}`)
	harness.Eventually(t, "both revisions", func(context.Context) error {
		return harness.Says(tenant.Kubectl("get", "replicasets", "--output", "wide"), "good", "bad")
	})
	kubectl(t, tenant.User, "rollout", "undo", "deploy/web").exits(0, "rolled back")
	kubectl(t, tenant.User, "get", "deploy/web", "--output", "jsonpath={.spec.template.spec.containers[*].name}").exits(0, "good").omits("bad")
}

func TestOperatorControlsMirrorsAndRequests(t *testing.T) {
	t.Parallel()
	provider := harness.Shared(t)
	target := provider.AddTarget(east, "deployments.apps")
	tenant := provider.TenantOn(target.Name)
	tenant.Apply(deployment, "web", "", 2, "app")
	awaitPods(tenant.User, "web Running", "web Running")

	provider.Patch(harness.SyncTarget(target.Name), `{"spec":{"podMirrors":"Disabled"}}`)
	awaitPods(tenant.User)
	plugin(t, tenant.Account, "logs", "deploy/web").exits(0, "starting app")

	provider.Patch(harness.SyncTarget(target.Name), `{"spec":{"podMirrors":"Enabled","paused":true}}`)
	pod := awaitPods(tenant.User, "web Running", "web Running")[0]
	plugin(t, tenant.Account, "restart", pod.Name).exits(1, "TargetPaused")
}
