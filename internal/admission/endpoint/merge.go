package endpoint

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured/unstructuredscheme"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	webhook "sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/landfall-project/landfall/internal/admission"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/listguard"
)

// merge gives a client-side apply the result that it has on a cluster. In doubt it changes nothing, and the list guard decides.
func merge(_ context.Context, c call) webhook.Response {
	stored, patched := decode(c.OldObject), decode(c.Object)
	if stored == nil || patched == nil || !isClientSideApply(stored, patched) {
		return pass()
	}
	merged, err := redoApply(stored, patched)
	if err != nil {
		return pass() // The error can quote the object.
	}
	return c.replaceWith(merged)
}

func lastApplied(object *unstructured.Unstructured) []byte {
	return []byte(object.GetAnnotations()[corev1.LastAppliedConfigAnnotation])
}

// isClientSideApply is false for two other writes under the same manager: a server-side
// apply, and "kubectl apply edit-last-applied", which is to change nothing but the annotation.
func isClientSideApply(stored, patched *unstructured.Unstructured) bool {
	return len(lastApplied(patched)) > 0 && copies.AppliedFields(patched, admission.ClientSideApply) == nil && !isSameButForAnnotation(stored, patched)
}

func isSameButForAnnotation(a, b *unstructured.Unstructured) bool {
	bare := func(object *unstructured.Unstructured) map[string]any {
		object = object.DeepCopy()
		object.SetManagedFields(nil)
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
		return object.Object
	}
	return equality.Semantic.DeepEqual(bare(a), bare(b))
}

// redoApply computes kubectl's patch again, from the old and the new annotation, and merges it into the stored object.
func redoApply(stored, patched *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	typed, err := scheme.Scheme.New(stored.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	rules, rulesErr := strategicpatch.NewPatchMetaFromStruct(typed)
	current, encodeErr := stored.MarshalJSON()
	if err := errors.Join(rulesErr, encodeErr); err != nil {
		return nil, err
	}
	patch, err := strategicpatch.CreateThreeWayMergePatch(lastApplied(stored), lastApplied(patched), current, rules, true)
	if err != nil {
		return nil, err
	}
	encoded, err := strategicpatch.StrategicMergePatchUsingLookupPatchMeta(current, patch, rules)
	if err != nil {
		return nil, err
	}
	merged := &unstructured.Unstructured{}
	if err := merged.UnmarshalJSON(encoded); err != nil {
		return nil, err
	}

	// kcp has patched the rest of the metadata rightly, and may have added to it. It ignores a status.
	finalizers, owners := merged.GetFinalizers(), merged.GetOwnerReferences()
	result := patched.DeepCopy()
	isContent := func(name string) bool { return name != "metadata" && name != "status" }
	maps.DeleteFunc(result.Object, func(name string, _ any) bool { return isContent(name) })
	for name, value := range merged.Object {
		if isContent(name) {
			result.Object[name] = value
		}
	}
	result.SetFinalizers(finalizers)
	result.SetOwnerReferences(owners)
	return withOwners(stored, result)
}

var typeConverter = sync.OnceValue(func() managedfields.TypeConverter { return applyconfigurations.NewTypeConverter(scheme.Scheme) })

// withOwners works out again who manages each field. kcp has done so for the damaged object, and a
// field that had lost its manager would outlive a later server-side apply that leaves it out.
func withOwners(stored, merged *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	kind := stored.GroupVersionKind()
	manager, err := managedfields.NewDefaultCRDFieldManager(typeConverter(), oneVersion{}, unstructuredscheme.NewUnstructuredDefaulter(),
		unstructuredscheme.NewUnstructuredCreator(), kind, kind.GroupVersion(), "", nil)
	if err != nil {
		return nil, err
	}
	merged.SetManagedFields(nil)
	if _, err := manager.Update(stored, merged, admission.ClientSideApply); err != nil {
		return nil, err
	}
	entries := slices.DeleteFunc(merged.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == listguard.MergedBy })
	merged.SetManagedFields(append(entries, metav1.ManagedFieldsEntry{
		Manager: listguard.MergedBy, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: stored.GetAPIVersion(), FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1("{}"),
	}))
	return merged, nil
}

// oneVersion converts nothing: a workspace serves each kind in one version.
type oneVersion struct{ runtime.ObjectConvertor }

func (oneVersion) ConvertToVersion(object runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return object, nil
}
