package leftover

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// leftovers compares the copy with Desired, and with a fresh create unless that is nil.
func (e Edit) leftovers(fresh *unstructured.Unstructured) []field {
	root := node{live: content(e.Live), desired: content(e.Desired), fresh: content(fresh), owners: ownersOf(e.Live)}
	return slices.DeleteFunc(root.leftovers(nil), func(f field) bool { return isTheClusters(e, f) })
}

// content returns the part of an object that a tenant's manifest decides.
func content(object *unstructured.Unstructured) map[string]any {
	if object == nil {
		return nil
	}
	kept := maps.Clone(object.Object)
	metadata, _ := kept["metadata"].(map[string]any)
	kept["metadata"] = map[string]any{"labels": metadata["labels"], "annotations": metadata["annotations"]}
	delete(kept, "apiVersion")
	delete(kept, "kind")
	delete(kept, "status")
	return kept
}

// node is one path, in three JSON documents and in the managed fields.
type node struct {
	path                 fieldpath.Path
	live, desired, fresh any
	owners               owners
}

func (n node) leftovers(found []field) []field {
	holder, _ := n.desired.(map[string]any)
	if len(n.path) == 0 {
		holder = nil // It is a clone.
	}
	for _, child := range n.children() {
		applied := child.owners.applied.any()
		switch {
		case child.desired != nil:
			found = child.leftovers(found)
		case child.live == nil && child.fresh == nil:
		case child.owners.foreign.any() && (!applied || child.isNamed()):
			// Someone else has a part in it. An item of a list cannot stay without the rest.
			if applied {
				found = child.leftovers(found)
			}
		default:
			found = append(found, field{
				path: child.path, live: child.live, fresh: child.fresh, desired: holder,
				applied: applied, shared: child.owners.others.any(),
			})
		}
	}
	return found
}

func (n node) isNamed() bool { return n.path[len(n.path)-1].FieldName != nil }

func (n node) children() []node {
	var children []node
	add := func(element fieldpath.PathElement, pick func(parent any) any) {
		if !slices.ContainsFunc(children, func(child node) bool { return element.FieldName == nil && child.path[len(n.path)].Equals(element) }) {
			children = append(children, node{append(n.path.Copy(), element), pick(n.live), pick(n.desired), pick(n.fresh), n.owners.at(element)})
		}
	}
	switch live := n.live.(type) {
	case map[string]any:
		fresh, _ := n.fresh.(map[string]any)
		for _, name := range sets.List(sets.KeySet(live).Union(sets.KeySet(fresh))) {
			add(fieldpath.FieldNameElement(name), func(parent any) any {
				fields, _ := parent.(map[string]any)
				return fields[name]
			})
		}
	case []any:
		// An apply replaces an atomic list whole, and no manager names its items.
		sample, merges := n.owners.sampleItem()
		if !merges {
			return nil
		}
		fresh, _ := n.fresh.([]any)
		for _, item := range slices.Concat(live, fresh) {
			element := elementOf(item, sample)
			add(element, func(parent any) any {
				items, _ := parent.([]any)
				if i := slices.IndexFunc(items, func(other any) bool { return elementOf(other, sample).Equals(element) }); i >= 0 {
					return items[i]
				}
				return nil
			})
		}
	}
	return children
}

// elementOf names an item of a list as sample names another.
func elementOf(item any, sample fieldpath.PathElement) fieldpath.PathElement {
	if sample.Key == nil {
		return fieldpath.ValueElement(value.NewValueInterface(item))
	}
	fields, _ := item.(map[string]any)
	key := slices.Clone(*sample.Key)
	for i := range key {
		key[i].Value = value.NewValueInterface(fields[key[i].Name])
	}
	return fieldpath.KeyElement(key...)
}
