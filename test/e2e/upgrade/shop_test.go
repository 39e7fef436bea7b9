package upgrade_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

const (
	// How the shop's objects fare, with its namespace.
	synced, failed = 17, 3
	denial         = "not in this shop"
)

func service(name string) h.Object { return h.Named("v1", "Service", name) }

var (
	web, worker, outdated = h.Deployment("web"), h.Deployment("worker"), h.Deployment("outdated")
	settings, denied      = h.ConfigMap("settings"), h.ConfigMap("denied")
	invalid               = service("invalid")
	password              = h.Named("v1", "Secret", "password")
	db                    = h.Named("apps/v1", "StatefulSet", "db")
	migrate, seed         = h.Named("batch/v1", "Job", "migrate"), h.Named("batch/v1", "Job", "seed")
)

// applyShop applies testdata/shop.yaml, with each old text replaced by the new one that follows it.
func (s *site) applyShop(shop *h.Tenant, oldNew ...string) {
	s.t.Helper()
	manifests, err := os.ReadFile("testdata/shop.yaml")
	h.Check(s.t, err)
	shop.Apply("%s", strings.NewReplacer(oldNew...).Replace(string(manifests)))
}

// openShop returns a tenant whose objects have all come to rest, in success or in failure.
func (s *site) openShop() *h.Tenant {
	s.t.Helper()
	shop := s.bind("root:shop", east)
	s.cluster.Refuse(shop.ClusterNamespace(east, "default"), fmt.Sprintf("object.metadata.name == %q", denied.Name), denial)
	shop.Kubectl("apply", "--filename", "testdata/client-side.yaml")
	s.applyShop(shop)

	shop.AwaitRecord(east, outdated, h.Synced)
	shop.Patch(outdated, `{"spec":{"selector":{"matchLabels":{"app":"new"}},"template":{"metadata":{"labels":{"app":"new"}}}}}`)
	shop.AwaitRecord(east, outdated, h.Failed(workload.OperationUpdate, workload.ReasonImmutable, workload.ActorUser, "spec.selector"))
	shop.AwaitRecord(east, invalid, h.Failed(workload.OperationCreate, workload.ReasonInvalid, workload.ActorUser, "70000"))

	// The cluster has no metrics, so this plays the autoscaler's part.
	shop.AwaitRecord(east, worker, h.Synced)
	shop.AwaitRecord(east, h.Named("autoscaling/v2", "HorizontalPodAutoscaler", worker.Name), h.Synced)
	s.cluster.Kubectl("scale", "deployment", worker.Name, "--replicas=2", "--namespace", shop.ClusterNamespace(east, "default"))
	shop.Await(worker, h.Field("2", "status", "readyReplicas"))

	shop.Await(migrate, h.Field("1", "status", "succeeded"))
	shop.Await(seed, h.Field("1", "status", "succeeded"))
	s.cluster.AwaitGone(shop.Copy(east, seed))
	s.awaitPods(shop, "db Running", "migrate Succeeded", "outdated Running", "web Running", "web Running", "worker Running", "worker Running")
	s.awaitRest(shop, synced, failed)
	return shop
}

// awaitPods waits until the shop has just these pods, each given as its workload and phase.
func (s *site) awaitPods(shop *h.Tenant, want ...string) {
	s.t.Helper()
	h.Eventually(s.t, "the pods", func(context.Context) error {
		var got []string
		for _, pod := range list(s.cluster.User, shop.ClusterNamespace(east, "default"), []string{"Pod.v1."}) {
			owner, _, _ := strings.Cut(pod.GetName(), "-")
			phase, _, _ := unstructured.NestedString(pod.Object, "status", "phase")
			got = append(got, owner+" "+phase)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			return fmt.Errorf("they are %q, want %q", got, want)
		}
		return nil
	})
}

func (s *site) awaitRest(shop *h.Tenant, synced, failed int32) {
	s.t.Helper()
	shop.AwaitPlacement(h.Counts(synced, 0, failed), h.Healthy)
	shop.AwaitRest(web, worker, db, seed)
}

// expectUnchanged compares the shop with an earlier snapshot. A marker comes and
// goes first, since a hub or syncer that does nothing would also change nothing.
func (s *site) expectUnchanged(shop *h.Tenant, before snapshot) {
	s.t.Helper()
	marker := service("marker")
	shop.Apply(`{apiVersion: v1, kind: Service, metadata: {name: marker}, spec: {ports: [{port: 80}]}}`)
	shop.AwaitRecord(east, marker, h.Synced)
	s.cluster.Get(shop.Copy(east, marker))
	shop.AwaitPlacement(h.Counts(synced+1, 0, failed))
	shop.Delete(marker)
	s.cluster.AwaitGone(shop.Copy(east, marker))
	s.awaitRest(shop, synced, failed)
	now := s.snapshot(shop)
	expectSameEntries(s.t, "on the cluster", before.Cluster, now.Cluster)
	expectSameEntries(s.t, "in the workspace", before.Sources, now.Sources)
	expectSameEntries(s.t, "the record of", before.Records, now.Records)
	expectSame(s.t, "the Placement", before.Placement, now.Placement)
	if s.t.Failed() {
		s.t.FailNow() // Each later step would report the same.
	}
}

// expectReapplyRestartsNothing stores each object again through the new schemas, and by a
// label makes the new syncer apply it. The spec of each copy, and every pod, must stay as it is.
func (s *site) expectReapplyRestartsNothing(shop *h.Tenant, before snapshot) {
	s.t.Helper()
	s.applyShop(shop)
	for _, stored := range list(shop.User, "default", syncedKinds) {
		object := h.Object{GroupVersionKind: stored.GroupVersionKind(), Namespace: "default", Name: stored.GetName()}
		shop.Patch(object, `{"metadata":{"labels":{"upgraded":"yes"}}}`)
		shop.AwaitRecord(east, object, h.State(before.Records[keyOf(&stored)].State))
	}
	s.awaitRest(shop, synced, failed)
	h.Check(s.t, h.Field("yes", "metadata", "labels", "upgraded")(s.cluster.Get(shop.Copy(east, web))))

	// The stamp is in annotations, and a Deployment counts those in its generation.
	expectSameEntries(s.t, "on the cluster", before.Cluster, s.onCluster(shop), cmpopts.IgnoreMapEntries(func(key string, _ any) bool {
		return slices.Contains([]string{"labels", "annotations", "generation", "observedGeneration"}, key)
	}))
}

// expectEditsSync changes and removes what the release's syncer has applied, and mends the failures.
func (s *site) expectEditsSync(shop *h.Tenant, before snapshot) {
	s.t.Helper()
	s.applyShop(shop,
		"{colour: red, size: large}", "{colour: blue}",
		", previous: Zm91ci1maXZlLXNpeA==", "",
		`- {name: DEBUG, value: "true"}`, "",
		"image: app:1", "image: app:2",
		"port: 70000", "port: 7000",
	)
	shop.Patch(outdated, `{"spec":{"selector":{"matchLabels":{"app":"outdated"}},"template":{"metadata":{"labels":{"app":"outdated"}}}}}`)
	shop.Delete(denied)
	shop.Delete(migrate)
	for _, object := range []h.Object{settings, password, web, invalid, outdated} {
		shop.AwaitRecord(east, object, h.Synced)
	}
	s.cluster.AwaitGone(shop.Copy(east, migrate))
	s.awaitPods(shop, "db Running", "outdated Running", "web Running", "web Running", "worker Running", "worker Running")
	shop.AwaitPlacement(h.Ready, h.NoErrors)
	s.awaitRest(shop, synced+1, 0) // Two are mended, and one has gone.

	h.Check(s.t, h.Field("map[colour:blue]", "data")(s.cluster.Get(shop.Copy(east, settings))))
	h.Check(s.t, h.Field("map[current:b25lLXR3by10aHJlZQ==]", "data")(s.cluster.Get(shop.Copy(east, password))))
	template := fmt.Sprint(s.cluster.Get(shop.Copy(east, web)).Object["spec"])
	h.Check(s.t, h.Says(template, "image:app:2", "name:POD", "name:proxy"))
	if strings.Contains(template, "DEBUG") {
		s.t.Errorf("the copy of %s keeps a variable that was removed: %s", web, template)
	}

	// Only the pods of the new image are new.
	now := s.onCluster(shop)
	for key, was := range before.Cluster {
		if !strings.HasPrefix(key, "Pod web-") && !strings.Contains(key, migrate.Name) {
			expectSame(s.t, "the UID of "+key, (&unstructured.Unstructured{Object: was}).GetUID(), (&unstructured.Unstructured{Object: now[key]}).GetUID())
		}
	}
}
