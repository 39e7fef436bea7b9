package upgrade_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

// The kinds that the tenant stores, and those that the cluster makes from them.
var (
	syncedKinds = []string{
		"ConfigMap.v1.", "Secret.v1.", "ServiceAccount.v1.", "PersistentVolumeClaim.v1.", "Service.v1.",
		"Deployment.v1.apps", "StatefulSet.v1.apps", "Job.v1.batch", "CronJob.v1.batch",
		"Ingress.v1.networking.k8s.io", "NetworkPolicy.v1.networking.k8s.io",
		"PodDisruptionBudget.v1.policy", "HorizontalPodAutoscaler.v2.autoscaling",
	}
	derivedKinds = []string{"Pod.v1.", "ReplicaSet.v1.apps", "ControllerRevision.v1.apps"}
)

// snapshot is what an upgrade must leave alone. Its maps are keyed like "Deployment web".
type snapshot struct {
	// Cluster has the tenant's namespace and what is in it, whole but for resource versions and managed fields.
	Cluster map[string]map[string]any
	// Sources has each object of the workspace. Its spec may show defaults that a newer schema has.
	Sources   map[string]source
	Records   map[string]workload.RecordStatus
	Placement scheduling.PlacementStatus
}

type source struct {
	UID        string
	Generation int64
	Status     any
}

func (s *site) snapshot(shop *h.Tenant) snapshot {
	s.t.Helper()
	taken := snapshot{
		Cluster:   s.onCluster(shop),
		Sources:   map[string]source{},
		Records:   map[string]workload.RecordStatus{},
		Placement: shop.AwaitPlacement().Status,
	}
	meta.RemoveStatusCondition(&taken.Placement.Conditions, scheduling.ConditionWarning) // The release had none.
	for _, object := range list(shop.User, "default", syncedKinds) {
		taken.Sources[keyOf(&object)] = source{string(object.GetUID()), object.GetGeneration(), object.Object["status"]}
	}
	records, err := shop.Records(s.t.Context())
	h.Check(s.t, err)
	for _, record := range records {
		taken.Records[record.Spec.Object.Kind+" "+record.Spec.Object.Name] = withoutRemarks(record.Status)
	}
	return taken
}

// withoutRemarks leaves out what the release did not say of a healthy copy.
func withoutRemarks(record workload.RecordStatus) workload.RecordStatus {
	if record.Warnings = slices.DeleteFunc(record.Warnings, func(warning string) bool { return strings.HasPrefix(warning, "Health: ") }); len(record.Warnings) == 0 {
		record.Warnings = nil
	}
	if record.Health != nil && record.Health.Reason == workload.HealthReasonSuspended {
		record.Health = &workload.Health{Status: record.Health.Status}
	}
	return record
}

func (s *site) onCluster(shop *h.Tenant) map[string]map[string]any {
	s.t.Helper()
	namespace := s.cluster.Get(shop.Copy(east, h.Namespace("default")))
	labels := namespace.GetLabels()
	maps.DeleteFunc(labels, func(key, _ string) bool { return isForSelectors(key) })
	namespace.SetLabels(labels)
	objects := map[string]map[string]any{}
	for _, object := range append(list(s.cluster.User, namespace.GetName(), slices.Concat(syncedKinds, derivedKinds)), *namespace) {
		object.SetResourceVersion("")
		object.SetManagedFields(nil)
		objects[keyOf(&object)] = object.Object
	}
	return objects
}

// isForSelectors reports whether a namespace's label is one that the release did not set.
func isForSelectors(key string) bool {
	return key == "workload.kcp.io/workspace" || strings.HasPrefix(key, "labels.workload.kcp.io/")
}

// list leaves out the objects that every namespace is given.
func list(user *h.User, namespace string, kinds []string) (objects []unstructured.Unstructured) {
	user.T.Helper()
	for _, kind := range kinds {
		parsed, _ := schema.ParseKindArg(kind)
		var listed unstructured.UnstructuredList
		listed.SetGroupVersionKind(parsed.GroupVersion().WithKind(parsed.Kind + "List"))
		h.Check(user.T, user.Client.List(user.T.Context(), &listed, client.InNamespace(namespace)))
		for _, object := range listed.Items {
			if object.GetKind() == "HorizontalPodAutoscaler" {
				delete(object.Object, "status") // Its controller writes it on a timer.
			}
			objects = append(objects, object)
		}
	}
	return slices.DeleteFunc(objects, func(object unstructured.Unstructured) bool {
		return keyOf(&object) == "ServiceAccount default" || keyOf(&object) == "ConfigMap kube-root-ca.crt"
	})
}

func keyOf(object *unstructured.Unstructured) string {
	return object.GetKind() + " " + object.GetName()
}

// writes describes what syncers have asked the cluster to change, but for the retries of the denied object.
func (s *site) writes() (described []string) {
	s.t.Helper()
	writes, err := s.cluster.Servers.Writes()
	h.Check(s.t, err)
	for _, w := range slices.DeleteFunc(writes, func(w sandbox.Write) bool {
		return w.Name == denied.Name || w.DryRun || w.Resource == "selfsubjectreviews"
	}) {
		described = append(described, fmt.Sprintf("%s %s %s: %d", w.Verb, w.Resource, w.Name, w.Code))
	}
	return described
}

// expectSameEntries reports each entry by itself, since a diff of the whole would bury it.
func expectSameEntries[T any](t *testing.T, where string, want, got map[string]T, options ...cmp.Option) {
	t.Helper()
	for _, key := range sets.List(sets.KeySet(want).Union(sets.KeySet(got))) {
		expectSame(t, where+" "+key, want[key], got[key], options...)
	}
}

func expectSame[T any](t *testing.T, what string, want, got T, options ...cmp.Option) {
	t.Helper()
	options = append(options,
		// The marker takes the Placement through pending.
		cmpopts.IgnoreFields(metav1.Condition{}, "LastTransitionTime"),
		// It is private to the syncer that wrote it.
		cmpopts.IgnoreFields(workload.RecordStatus{}, "AppliedDigest"),
		// The release did not record these.
		cmpopts.IgnoreFields(workload.RecordStatus{}, "ClaimCreated", "VolumeClaims", "VolumesListed", "Stage", "OnCluster"),
	)
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
