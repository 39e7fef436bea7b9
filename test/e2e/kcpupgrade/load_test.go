package kcpupgrade_test

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landfall-project/landfall/internal/copies"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

const shop = `
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: shop}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: web}]}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: edited, namespace: shop}}`

var (
	edited = h.ConfigMap("edited").In("shop")
	claim  = h.Named("v1", "PersistentVolumeClaim", "data").In("shop")
)

// total counts what fill places, with the namespace default.
func total() int32 { return int32(*objects) + 5 }

func fill(tenant *h.Tenant) {
	tenant.T.Helper()
	manifests := []string{shop}
	for i := range *objects {
		manifests = append(manifests, fmt.Sprintf(`{apiVersion: v1, kind: %s, metadata: {name: idle-%d, namespace: shop}}`, []string{"ConfigMap", "Secret"}[i%2], i))
	}
	tenant.Apply("%s", strings.Join(manifests, "\n---\n"))
	tenant.AwaitPlacement(h.Ready, h.Counts(total(), 0, 0))
}

// keepEditing edits a ConfigMap of each tenant until stop, which returns how many edits kcp took.
func keepEditing(t *testing.T, tenants []*h.Tenant) (stop func() int32) {
	t.Helper()
	var (
		taken   atomic.Int32
		editors sync.WaitGroup
	)
	ctx, cancel := context.WithCancel(t.Context())
	for _, tenant := range tenants {
		editors.Go(func() {
			wait.UntilWithContext(ctx, func(ctx context.Context) {
				object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: edited.Namespace, Name: edited.Name}}
				patch := fmt.Appendf(nil, `{"data":{"at":%q}}`, strconv.FormatInt(time.Now().UnixNano(), 10))
				if tenant.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch)) == nil {
					taken.Add(1)
				}
			}, 250*time.Millisecond)
		})
	}
	return func() int32 {
		cancel()
		editors.Wait()
		return taken.Load()
	}
}

// awaitSyncing shows that an edit reaches the cluster, and its result the Placement.
func awaitSyncing(tenant *h.Tenant, step string) {
	tenant.T.Helper()
	tenant.Patch(edited, `{"data":{"step":%q}}`, step)
	h.On(tenant.T, east).Await(tenant.Copy(east, edited), h.Field(step, "data", "step"))
	tenant.AwaitRecord(east, edited, h.Synced)
	tenant.AwaitPlacement(h.Ready, h.Counts(total(), 0, 0))
}

// uids returns the UID of each copy on the cluster.
func uids(cluster *h.Cluster) map[string]types.UID {
	cluster.T.Helper()
	all := map[string]types.UID{}
	for _, kind := range []string{"Namespace.v1.", "ConfigMap.v1.", "Secret.v1.", "PersistentVolumeClaim.v1.", "Deployment.v1.apps"} {
		list := &unstructured.UnstructuredList{}
		groupVersionKind, _ := schema.ParseKindArg(kind)
		list.SetGroupVersionKind(*groupVersionKind)
		h.Check(cluster.T, cluster.Client.List(cluster.T.Context(), list, client.HasLabels{copies.OwnerLabel}))
		for _, object := range list.Items {
			all[kind+" "+object.GetNamespace()+"/"+object.GetName()] = object.GetUID()
		}
	}
	return all
}

func nothingIsDeleted(context.Context) error {
	writes, err := h.Box.Clusters[east].Writes()
	for _, write := range writes {
		if strings.HasPrefix(write.Verb, "delete") {
			return fmt.Errorf("the syncer has deleted %s %s/%s", write.Resource, write.Namespace, write.Name)
		}
	}
	return err
}

func editedAfter(copied *unstructured.Unstructured, moment time.Time) bool {
	text, _, _ := unstructured.NestedString(copied.Object, "data", "at")
	at, _ := strconv.ParseInt(text, 10, 64)
	return at > moment.UnixNano()
}
