package targets_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

const service = `{apiVersion: v1, kind: Service, metadata: {namespace: %s, name: api}, spec: {ports: [{port: 80}]}}`

var nameIsTaken = h.Failed(workload.OperationCreate, workload.ReasonConflict, workload.ActorUser, "this one is taken")

func warns(says ...string) h.PlacementCheck {
	return h.Condition(scheduling.ConditionWarning, metav1.ConditionTrue, scheduling.ReasonObjectWarning, says...)
}

func TestOriginalNames(t *testing.T) {
	t.Parallel()
	operator, cluster := h.Shared(t), h.On(t, west)
	target := operator.JoinTarget(west, sandbox.JoinOptions{
		Resources: []string{"configmaps", "services", "persistentvolumeclaims", "deployments.apps"}, Flags: []string{"--namespace-naming", "original"},
	}).Start()
	operator.Patch(h.SyncTarget(target.Name), `{"spec":{"namespaces":{"reserved":["team-*"],"objects":[
		{"apiVersion":"v1","kind":"ResourceQuota","metadata":{"name":"budget"},"spec":{"hard":{"pods":"9"}}}]}}}`)
	first, second, shop := operator.TenantOn(target.Name), operator.TenantOn(target.Name), h.Namespace("shop")
	// A setting is in force once a namespace that is there anyway shows it.
	set := func(naming workload.NamespaceNaming) {
		operator.Patch(h.SyncTarget(target.Name), `{"spec":{"namespaces":{"naming":%[1]q,"labels":{"naming":%[1]q}}}}`, naming)
		cluster.Await(first.Copy(target.Name, h.Namespace("default")), h.Field(string(naming), "metadata", "labels", "naming"))
	}
	add := func(tenant *h.Tenant, name, colour string) {
		tenant.Apply(namespace, name, "")
		tenant.Apply(configMap, name, settings.Name, colour)
	}

	t.Log("The first workspace gets the name, with guardrails, pods and no warning")
	add(first, shop.Name, "api.shop.svc.cluster.local")
	first.Apply(service, shop.Name)
	first.Apply(volumeClaim, shop.Name)
	first.Apply("{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}, spec: " +
		"{selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: nginx}]}}}}")
	first.AwaitPlacement(h.Ready, h.Healthy, h.Counts(6, 0, 0), without(scheduling.ConditionWarning))
	first.AwaitRecord(target.Name, shop, listsVolumes(1))
	h.Eventually(t, "the mirror of its pod", func(context.Context) error { return h.Says(first.Kubectl("get", "pods", "-n", shop.Name), "Running") })
	kept := keep(cluster, shop, settings.In(shop.Name), data.In(shop.Name), h.Named("v1", "ResourceQuota", "budget").In(shop.Name))

	t.Log("The second gets neither that name, nor one that the cluster has, and reserved names are hashed")
	cluster.Apply(namespace, "monitoring", "")
	theirs := cluster.Get(h.Namespace("monitoring")).GetResourceVersion()
	for _, name := range []string{shop.Name, "monitoring"} {
		confirm := second.Foresee("%s", withSettings(name))
		add(second, name, "red")
		confirm()
		second.AwaitRecord(target.Name, h.Namespace(name), nameIsTaken)
		second.AwaitRecord(target.Name, settings.In(name), nameIsTaken)
		wantAbsent(cluster.User, second.Copy(target.Name, h.Namespace(name)))
	}
	h.Check(t, h.Field("api.shop.svc.cluster.local", "data", "colour")(cluster.Get(settings.In(shop.Name))))
	if record := second.AwaitRecord(target.Name, shop); record.Volumes > 0 || second.Kubectl("get", "pods", "-n", shop.Name, "-o", "name") != "" {
		t.Errorf("the second workspace sees the first one's volumes or pods: %+v", record)
	}
	for _, name := range []string{"com", "team-a"} {
		add(second, name, "red")
		cluster.Await(second.Copy(target.Name, settings.In(name)))
	}

	t.Log("A Placement prefers a target where its names are free")
	second.Apply(namespace, shop.Name, "away: sure")
	second.Patch(defaultPlacement, `{"spec":{"namespaceSelector":{"matchExpressions":[{"key":"away","operator":"DoesNotExist"}]}}}`)
	second.AwaitNoRecord(target.Name, shop)
	second.Apply(placement, "away", fmt.Sprintf("namespaceSelector: {matchLabels: {away: sure}}, locationSelectors: [{matchLabels: {region: %s}}, {matchLabels: {region: east}}]", target.Name))
	second.AwaitNamedPlacement("away", only(east))

	t.Log("Deleting those namespaces touches nobody else's")
	for _, name := range []string{shop.Name, "monitoring"} {
		second.Delete(h.Namespace(name))
	}
	second.AwaitNoRecord(target.Name, h.Namespace("monitoring"))
	if now := cluster.Get(h.Namespace("monitoring")).GetResourceVersion(); now != theirs {
		t.Error("the cluster's own namespace was changed")
	}
	kept()

	t.Log("Changing the setting moves nothing, and a name that is there in hashed form cannot be taken")
	set(workload.NamingHashed)
	add(first, "blog", "red")
	keptHashed := keep(cluster, first.Copy(target.Name, h.Namespace("blog")), first.Copy(target.Name, settings.In("blog")))
	first.Apply(configMap, shop.Name, settings.Name, "blue")
	cluster.Await(settings.In(shop.Name), h.Field("blue", "data", "colour"))
	set(workload.NamingOriginal)
	confirm := second.Foresee("%s", withSettings("blog"))
	add(second, "blog", "red")
	confirm()
	second.AwaitRecord(target.Name, h.Namespace("blog"), nameIsTaken)
	second.Delete(h.Namespace("blog"))

	t.Log("A namespace that loses its marks while the syncer is down gets them back, and loses no volume")
	target.Syncer.Kill()
	for _, stripped := range []h.Object{shop, first.Copy(target.Name, h.Namespace("blog"))} {
		cluster.Patch(stripped, `{"metadata":{"labels":null,"annotations":null}}`)
	}
	h.Check(t, target.Syncer.Start())
	owner := string(copies.OwnerOf(operator.LogicalCluster, target.Name))
	cluster.Await(shop, h.Field(owner, "metadata", "labels", copies.OwnerLabel))
	cluster.Await(first.Copy(target.Name, h.Namespace("blog")), h.Field(owner, "metadata", "labels", copies.OwnerLabel))
	first.AwaitPlacement(h.Ready, h.Counts(8, 0, 0))
	wantAbsent(cluster.User, h.Namespace("blog"), first.Copy(target.Name, shop))
	kept()
	keptHashed()

	t.Log("Deleting a namespace removes its copy, and prune takes only what the target has made")
	add(first, "wiki", "red")
	cluster.Await(settings.In("wiki"))
	first.Delete(h.Namespace("wiki"))
	awaitDeleted(cluster, h.Namespace("wiki"))
	prune := func() string {
		return landfall(operator, "prune", target.Name, "--cluster-kubeconfig", cluster.Account.Kubeconfig, "--volumes")
	}
	prune()
	kept()
	target.Syncer.Stop()
	operator.Delete(h.SyncTarget(target.Name))
	operator.AwaitGone(h.SyncTarget(target.Name))
	h.Check(t, h.Says(prune(), shop.Name, "; deleted"))
	awaitDeleted(cluster, shop)
	keep(cluster, h.Namespace("monitoring"))()
}

func TestNamesThatWillNotResolve(t *testing.T) {
	t.Parallel()
	tenant := h.NewTenant(t)
	tenant.Apply(namespace, "db", "")
	tenant.Apply(configMap, "default", settings.Name, "http://api.db:80")
	tenant.AwaitPlacement(h.Ready, h.Counts(3, 0, 0), without(scheduling.ConditionWarning))

	tenant.Apply(service, "db")
	tenant.AwaitPlacement(h.Ready, warns("ConfigMap default/settings", "data.colour names the Service api in the namespace db", "has another name"))
	h.Check(t, h.Says(tenant.Kubectl("get", "placements"), "ConfigMap default/settings", "will not resolve"))

	tenant.Patch(defaultPlacement, `{"spec":{"namespaceSelector":{"matchLabels":{"kubernetes.io/metadata.name":"default"}}}}`)
	tenant.AwaitPlacement(h.Ready, warns("does not run on this cluster"))

	tenant.Delete(h.Named("v1", "Service", "api").In("db"))
	tenant.AwaitPlacement(h.Ready, without(scheduling.ConditionWarning))
}

func TestSelectorsMeanTheWorkspacesNamespaces(t *testing.T) {
	t.Parallel()
	tenant, other, cluster := h.NewTenant(t), h.NewTenant(t), h.On(t, east)
	for _, each := range []*h.Tenant{tenant, other} {
		each.Apply(namespace, "db", "team: blue")
		each.AwaitRecord(east, h.Namespace("db"), h.Synced)
	}
	const dbOrSystem = `{matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [db, kube-system]}]}`
	tenant.Apply(`{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: web}, spec: {podSelector: {}, ingress: [
		{from: [{namespaceSelector: {matchLabels: {team: blue}}}]}, {from: [{namespaceSelector: %s}]}]}}`, dbOrSystem)
	tenant.Apply(`{apiVersion: batch/v1, kind: Job, metadata: {name: task}, spec: {ttlSecondsAfterFinished: 999, template: {spec: {restartPolicy: Never, containers: [{name: app, image: nginx}],
		affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {a: b}}, namespaceSelector: %s}]}}}}}}`, dbOrSystem)
	tenant.AwaitPlacement(h.Ready, h.Counts(4, 0, 0))

	selected := func(selector *metav1.LabelSelector) (names []string) {
		parsed, err := metav1.LabelSelectorAsSelector(selector)
		h.Check(t, err)
		var list corev1.NamespaceList
		h.Check(t, cluster.Client.List(t.Context(), &list, client.MatchingLabelsSelector{Selector: parsed}))
		for _, item := range list.Items {
			names = append(names, item.Name)
		}
		return names
	}
	home, db := tenant.ClusterNamespace(east, "default"), tenant.ClusterNamespace(east, "db")
	var policy networkingv1.NetworkPolicy
	h.Check(t, cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: home, Name: "web"}, &policy))
	admitted := func(rule int) (names []string) {
		for _, peer := range policy.Spec.Ingress[rule].From {
			names = append(names, selected(peer.NamespaceSelector)...)
		}
		return names
	}
	// Its TTL is applied once it has ended, which must leave its template alone.
	cluster.Await(h.Named("batch/v1", "Job", "task").In(home), h.Field("999", "spec", "ttlSecondsAfterFinished"))
	var pods corev1.PodList
	h.Check(t, cluster.Client.List(t.Context(), &pods, client.InNamespace(home)))
	term := pods.Items[0].Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0]
	got := [][]string{admitted(0), admitted(1), slices.Concat(term.Namespaces, selected(term.NamespaceSelector))}
	if diff := cmp.Diff([][]string{{db}, {"kube-system", db}, {"kube-system", db}}, got); diff != "" {
		t.Error(diff)
	}

	tenant.Apply(namespace, "db", "team: red")
	tenant.AwaitRecord(east, h.Namespace("db"), h.Synced)
	if names := admitted(0); names != nil {
		t.Errorf("the policy still admits %v", names)
	}
}
