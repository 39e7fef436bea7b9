package endpoint

import (
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured/unstructuredscheme"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/landfall-project/landfall/internal/admission"
	"github.com/landfall-project/landfall/internal/listguard"
)

var typeConverter = sync.OnceValue(func() managedfields.TypeConverter { return applyconfigurations.NewTypeConverter(scheme.Scheme) })

// withOwners works out again who manages each field. kcp has done so for the damaged object, and a
// field that had lost its manager would outlive a later server-side apply that leaves it out. It adds the mark for the list guard.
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
