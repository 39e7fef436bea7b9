package copies

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall-project/landfall/internal/builtin"
	"github.com/landfall-project/landfall/placement"
)

// Kinds with rules of their own.
var (
	ClaimKind          = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	JobKind            = schema.GroupKind{Group: "batch", Kind: "Job"}
	NamespaceKind      = schema.GroupKind{Kind: "Namespace"}
	SecretKind         = schema.GroupKind{Kind: "Secret"}
	DeploymentKind     = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	CronJobKind        = schema.GroupKind{Group: "batch", Kind: "CronJob"}
	ServiceAccountKind = schema.GroupKind{Kind: "ServiceAccount"}
	ServiceKind        = schema.GroupKind{Kind: "Service"}
	NetworkPolicyKind  = schema.GroupKind{Group: "networking.k8s.io", Kind: "NetworkPolicy"}
	StatefulSetKind    = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
)

// Copy returns what to apply for an object of a workspace, and warnings about
// what will differ there. Of its metadata only the name and the user's own labels
// and annotations cross: no owner reference, finalizer or key of kcp or Landfall.
func (o Owner) Copy(source *unstructured.Unstructured, place Place) (*unstructured.Unstructured, []string) {
	content := maps.Clone(source.Object)
	delete(content, "metadata")
	delete(content, "status")
	copied := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(content)}
	if builtin.IsGroup(source.GroupVersionKind().Group) {
		dropNulls(copied.Object)
	}

	var warnings []string
	switch source.GroupVersionKind().GroupKind() {
	case ServiceAccountKind:
		dropTokenReferences(copied, source.GetName())
	case CronJobKind:
		dropReservedKeys(copied.Object, "spec", "jobTemplate", "metadata")
	case StatefulSetKind:
		templates, _, _ := unstructured.NestedFieldNoCopy(copied.Object, "spec", "volumeClaimTemplates")
		for _, template := range asObjects(templates) {
			dropReservedKeys(template, "metadata")
		}
		dropDefaultPartition(copied)
		warnings = retainClaims(copied)
	}
	dropReservedKeys(copied.Object, "spec", "template", "metadata")

	copied.SetName(source.GetName())
	copied.SetNamespace(place.Name)
	o.mark(copied, StampFor(place.Origin, source), UsersKeys(source.GetLabels()), UsersKeys(source.GetAnnotations()))
	return copied, warnings
}

// CopyNamespace returns what to apply for a namespace. It has the operator's labels,
// and the tenant's only under private keys: namespace labels choose the PodSecurity
// level, and which webhooks and network policies apply.
func (o Owner) CopyNamespace(name string, stamp Stamp, tenantLabels, operatorLabels map[string]string) *unstructured.Unstructured {
	namespace := &unstructured.Unstructured{}
	namespace.SetGroupVersionKind(NamespaceKind.WithVersion("v1"))
	namespace.SetName(name)
	o.mark(namespace, stamp, labels.Merge(operatorLabels, privateLabels(stamp.Origin, tenantLabels)), nil)
	return namespace
}

func (o Owner) mark(object *unstructured.Unstructured, stamp Stamp, otherLabels, annotations map[string]string) {
	object.SetLabels(labels.Merge(otherLabels, labels.Set{OwnerLabel: string(o)}))
	object.SetAnnotations(labels.Merge(annotations, stamp.annotations()))
}

// RolloutAnnotation numbers a Deployment's templates. A manifest exported from a cluster has it, but it is the controller's to set.
const RolloutAnnotation = "deployment.kubernetes.io/revision"

func isReserved(key string) bool {
	return placement.IsBookkeeping(key) || strings.HasPrefix(key, "workload.kcp.io/") || key == RolloutAnnotation
}

// UsersKeys returns the labels or annotations that a copy gets.
func UsersKeys(pairs map[string]string) map[string]string {
	kept := maps.Clone(pairs)
	maps.DeleteFunc(kept, func(key, _ string) bool { return isReserved(key) })
	return kept
}

// dropReservedKeys cleans the metadata of a template, so that what a controller
// makes from it cannot pass for a copy or a guardrail.
func dropReservedKeys(content map[string]any, path ...string) {
	for _, field := range []string{"labels", "annotations"} {
		found, _, _ := unstructured.NestedFieldNoCopy(content, append(slices.Clone(path), field)...)
		if pairs, ok := found.(map[string]any); ok {
			maps.DeleteFunc(pairs, func(key string, _ any) bool { return isReserved(key) })
		}
	}
}

// dropTokenReferences removes the token Secrets that kcp lists on a ServiceAccount.
func dropTokenReferences(account *unstructured.Unstructured, name string) {
	var kept []any
	for _, reference := range asObjects(account.Object["secrets"]) {
		if secret, _ := reference["name"].(string); !strings.HasPrefix(secret, name+"-token-") {
			kept = append(kept, map[string]any{"name": secret})
		}
	}
	delete(account.Object, "secrets")
	if kept != nil {
		account.Object["secrets"] = kept
	}
}

// dropNulls removes the fields that have no value. To a built-in kind they are
// absent, but an apply would take them from the cluster's controllers, such as a
// claim's volumeName.
func dropNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, field any) bool { return field == nil })
		for _, field := range value {
			dropNulls(field)
		}
	case []any:
		for _, item := range value {
			dropNulls(item)
		}
	}
}

// dropDefaultPartition removes the default that a workspace keeps from a StatefulSet's
// first strategy, and that makes any other invalid.
func dropDefaultPartition(set *unstructured.Unstructured) {
	found, _, _ := unstructured.NestedFieldNoCopy(set.Object, "spec", "updateStrategy")
	strategy, _ := found.(map[string]any)
	if strategy["type"] == "OnDelete" && reflect.DeepEqual(strategy["rollingUpdate"], map[string]any{"partition": int64(0)}) {
		delete(strategy, "rollingUpdate")
	}
}

// retainClaims keeps the cluster from deleting a StatefulSet's volumes with its
// copy, which a mistyped selector is enough to remove.
func retainClaims(set *unstructured.Unstructured) []string {
	var warnings []string
	for _, when := range []string{"whenDeleted", "whenScaled"} {
		path := []string{"spec", "persistentVolumeClaimRetentionPolicy", when}
		if policy, _, _ := unstructured.NestedString(set.Object, path...); policy == "Delete" {
			_ = unstructured.SetNestedField(set.Object, "Retain", path...) // The path has just been read.
			warnings = append(warnings, strings.Join(path, ".")+" is applied as Retain: only deleting a claim, its namespace or its workspace destroys a volume")
		}
	}
	return warnings
}

// asObjects returns the objects of a JSON list.
func asObjects(value any) []map[string]any {
	list, _ := value.([]any)
	objects := make([]map[string]any, 0, len(list))
	for _, element := range list {
		if object, ok := element.(map[string]any); ok {
			objects = append(objects, object)
		}
	}
	return objects
}
