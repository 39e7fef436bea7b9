package leftover

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Result returns the copy as the apply would leave it once the stale fields are adopted, before the cluster fills in defaults.
func (e Edit) Result(stale *fieldpath.Set) *unstructured.Unstructured {
	// A node's children are those of live and of fresh.
	root := node{live: content(e.Live), desired: content(e.Desired), fresh: content(e.Desired), owners: ownersOf(e.Live)}
	merged := &unstructured.Unstructured{Object: root.result(stale).(map[string]any)}

	result := e.Live.DeepCopy()
	result.SetLabels(merged.GetLabels())
	result.SetAnnotations(merged.GetAnnotations())
	for name := range content(e.Live) {
		if name != "metadata" {
			delete(result.Object, name)
		}
	}
	delete(merged.Object, "metadata")
	maps.Copy(result.Object, merged.Object)
	return result
}

// result returns nil for a field that goes.
func (n node) result(stale *fieldpath.Set) any {
	if n.desired == nil {
		if stale.Has(n.path) || n.owners.applied.any() && !n.owners.others.any() {
			return nil
		}
		if !n.owners.applied.any() {
			return n.live
		}
	}
	if applied := n.owners.applied; n.desired != nil && applied.whole && applied.below.Empty() {
		return n.desired // It is atomic.
	}
	children := n.children()
	if _, isObject := n.desired.(map[string]any); len(children) > 0 && children[0].isNamed() && (isObject || n.desired == nil) {
		fields := map[string]any{}
		for _, child := range children {
			if value := child.result(stale); value != nil {
				fields[*child.path[len(n.path)].FieldName] = value
			}
		}
		return fields
	}
	if wanted, isList := n.desired.([]any); len(children) > 0 && !children[0].isNamed() && (isList || n.desired == nil) {
		return itemsOf(children, wanted, stale)
	}
	if n.desired == nil {
		return n.live
	}
	return n.desired
}

// itemsOf returns those of a list that merges: the wanted ones in their order, and then other people's.
func itemsOf(children []node, wanted []any, stale *fieldpath.Set) []any {
	rank := func(child node) int {
		element := child.path[len(child.path)-1]
		if i := slices.IndexFunc(wanted, func(item any) bool { return elementOf(item, element).Equals(element) }); i >= 0 {
			return i
		}
		return len(wanted)
	}
	slices.SortStableFunc(children, func(a, b node) int { return cmp.Compare(rank(a), rank(b)) })
	items := []any{}
	for _, child := range children {
		if child.desired == nil && child.owners.applied.any() {
			continue // An item cannot stay without what the syncer has applied of it.
		}
		if item := child.result(stale); item != nil {
			items = append(items, item)
		}
	}
	return items
}
