package endpoint

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
	webhook "sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/landfall-project/landfall/internal/admission"
	"github.com/landfall-project/landfall/internal/builtin"
	"github.com/landfall-project/landfall/internal/copies"
)

const piecedTogether = "this kcp does not show a patch to the hub, so the order of a list's items may differ from an apply's: --server-side is exact"

// mergedLists are all that kcp patches wrongly. Nothing else of an object is touched.
var mergedLists = builtin.MergedLists()

// merge gives a client-side apply the lists that it has on a cluster. In doubt it changes nothing, and the list guard decides.
func (e *Endpoint) merge(_ context.Context, c call) webhook.Response {
	stored, patched := decode(c.OldObject), decode(c.Object)
	if stored == nil || patched == nil || copies.AppliedFields(patched, admission.ClientSideApply) != nil { // That is a server-side apply.
		return pass()
	}
	typed, err := scheme.Scheme.New(stored.GroupVersionKind())
	if err != nil {
		return pass()
	}
	rules, err := strategicpatch.NewPatchMetaFromStruct(typed)
	if err != nil {
		return pass()
	}
	var (
		patch    map[string]any
		warnings []string
	)
	// kubectl diff leaves the annotation as it is, so only what kcp has made of its patch tells of its manifest.
	if isDiff := c.isDryRun() && bytes.Equal(lastApplied(stored), lastApplied(patched)); !isDiff {
		patch, err = patchOfApply(stored, patched, rules)
	} else if e.replacesLists.Load() {
		patch, warnings = patchOfResult(stored, patched), []string{piecedTogether}
	}
	if patch == nil || err != nil {
		return pass() // An error can quote the object, so none is logged.
	}
	merged, err := withLists(stored, patched, patch, rules)
	if err == nil {
		merged, err = withOwners(stored, merged)
	}
	if err != nil {
		return pass()
	}
	return c.replaceWith(merged).WithWarnings(warnings...)
}

func lastApplied(object *unstructured.Unstructured) []byte {
	return []byte(object.GetAnnotations()[corev1.LastAppliedConfigAnnotation])
}

// patchOfApply computes kubectl's patch again, from the old and the new annotation.
func patchOfApply(stored, patched *unstructured.Unstructured, rules strategicpatch.LookupPatchMeta) (patch map[string]any, err error) {
	if len(lastApplied(patched)) == 0 {
		return nil, nil
	}
	encoded, err := strategicpatch.CreateThreeWayMergePatch(lastApplied(stored), lastApplied(patched), copies.Pack(stored.Object), rules, true)
	if err != nil {
		return nil, err
	}
	err = utiljson.Unmarshal(encoded, &patch)
	return patch, err
}

func listAt(object map[string]any, path string) []any {
	found, _, _ := unstructured.NestedFieldNoCopy(object, strings.Split(path, ".")...)
	list, _ := found.([]any)
	return list
}

// patchOfResult reads the patch back from the lists that kcp has replaced with it. It is nil if there is none. Its order is lost.
func patchOfResult(stored, patched *unstructured.Unstructured) (patch map[string]any) {
	for _, list := range mergedLists {
		before, after := listAt(stored.Object, list.Path), listAt(patched.Object, list.Path)
		if list.Key == "" || strings.HasPrefix(list.Path, "metadata.") || len(after) == 0 || equality.Semantic.DeepEqual(before, after) {
			continue
		}
		if patch == nil {
			patch = map[string]any{}
		}
		_ = unstructured.SetNestedSlice(patch, after, strings.Split(list.Path, ".")...) // It copies the list, and makes its parents.
		restoreDirectives(list, before, listAt(patch, list.Path))
	}
	return patch
}

// restoreDirectives puts back what kcp has dropped: an item that is only its key was to be deleted, and so was a resource of zero.
func restoreDirectives(list builtin.MergedList, stored, patch []any) {
	for _, element := range patch {
		item, _ := element.(map[string]any)
		at := slices.IndexFunc(stored, func(other any) bool {
			fields, _ := other.(map[string]any)
			return equality.Semantic.DeepEqual(fields[list.Key], item[list.Key])
		})
		if at < 0 || item == nil {
			continue
		}
		before, _ := stored[at].(map[string]any)
		if isOnlyKey(list, item) {
			item["$patch"] = "delete"
		}
		for _, inner := range list.Nested {
			restoreDirectives(inner, listAt(before, inner.Path), listAt(item, inner.Path))
		}
		resources, _ := item["resources"].(map[string]any)
		for _, sort := range resources {
			amounts, _ := sort.(map[string]any)
			for name, amount := range amounts {
				if amount == "0" || amount == "" {
					amounts[name] = nil
				}
			}
		}
	}
}

// isOnlyKey allows for a port's protocol, which kcp fills in.
func isOnlyKey(list builtin.MergedList, element any) bool {
	item, _ := element.(map[string]any)
	for name := range item {
		if name != list.Key && name != "protocol" {
			return false
		}
	}
	return true
}

var errOtherPatch = errors.New("the write has not changed the lists that the patch does")

// withLists returns the patched object with each list that the patch has replaced as a merge would leave it.
func withLists(stored, patched *unstructured.Unstructured, patch map[string]any, rules strategicpatch.LookupPatchMeta) (*unstructured.Unstructured, error) {
	merged, err := strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(stored.DeepCopy().Object, runtime.DeepCopyJSON(patch), rules)
	if err != nil {
		return nil, err
	}
	result, mended := patched.DeepCopy(), false
	for _, list := range mergedLists {
		before, after, path := listAt(stored.Object, list.Path), listAt(patched.Object, list.Path), strings.Split(list.Path, ".")
		changed := !equality.Semantic.DeepEqual(before, after)
		switch {
		case after == nil:
			continue
		case !touches(patch, path):
			if changed {
				return nil, errOtherPatch
			}
			continue
		case !changed && slices.ContainsFunc(before, func(item any) bool { return !isOnlyKey(list, item) }):
			continue // No patch looks like that list, so this is "kubectl apply edit-last-applied".
		}
		if mended = true; listAt(merged, list.Path) == nil {
			unstructured.RemoveNestedField(result.Object, path...)
		} else if err := unstructured.SetNestedSlice(result.Object, listAt(merged, list.Path), path...); err != nil {
			return nil, err
		}
	}
	if !mended {
		return nil, errOtherPatch
	}
	return result, nil
}

// touches reports whether a patch has a list, or a directive about it.
func touches(patch map[string]any, path []string) bool {
	found, _, _ := unstructured.NestedFieldNoCopy(patch, path[:len(path)-1]...)
	parent, _ := found.(map[string]any)
	for name := range parent {
		if last := path[len(path)-1]; name == last || strings.HasSuffix(name, "/"+last) {
			return true
		}
	}
	return false
}
