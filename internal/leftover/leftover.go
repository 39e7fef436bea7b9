// Package leftover makes an edited copy equal a fresh create of its source.
//
// A server-side apply removes only the fields that its manager alone has applied.
// A leftover is any other field that a copy has and its source does not: one that
// the cluster defaulted, aliased or kept, or that another manager came to share.
// The cluster's own dry run of a create says which of them are stale. A field that
// only someone else has set is theirs, and is no leftover.
//
// The package has no client.
package leftover

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/landfall-project/landfall/internal/builtin"
)

// Edit is an apply that is about to be made to a copy.
type Edit struct {
	// Live is the copy, with its managed fields.
	Live *unstructured.Unstructured
	// Desired is what to apply.
	Desired *unstructured.Unstructured
}

// Any reports whether the copy has a field that Desired lacks.
func (e Edit) Any() bool { return len(e.leftovers(nil)) > 0 }

// Removes reports whether Desired lacks a field that the syncer has applied.
func (e Edit) Removes() bool {
	return slices.ContainsFunc(e.leftovers(nil), func(f field) bool { return f.applied })
}

// Mend adds to Desired the values that replace stale ones, and returns the fields
// that the syncer must own alone for the apply to remove them: see Adopt.
//
// fresh is what Fresh returned. If it is nil, a field that the syncer has not applied
// is stale only if the cluster is known to default it again: admission may have
// set any other, and only on creation.
func (e Edit) Mend(fresh *unstructured.Unstructured) (stale *fieldpath.Set) {
	known := fresh != nil
	if !known {
		fresh = guessFresh(e)
	}
	kind, leftovers := e.Live.GroupVersionKind().GroupKind(), e.leftovers(fresh)
	// What cannot change is mended only if the tenant has removed a part of it. The
	// cluster then refuses, and says why. Without that it would refuse any edit.
	mendFixed := known && slices.ContainsFunc(leftovers, func(f field) bool { return f.applied && isFixed(kind, f.path) })

	stale = fieldpath.NewSet()
	for _, f := range leftovers {
		switch {
		case f.live == nil, !known && !f.applied && !isDerivedDefault(f.path):
		case !builtin.IsGroup(kind.Group), isFixed(kind, f.path) && !mendFixed:
			// A custom kind's webhook can fill in what must last, such as a database's version.
			if f.applied && f.shared {
				stale.Insert(f.path)
			}
		case !f.applied && !f.differs():
		case f.desired != nil && isPlain(f.fresh):
			f.desired[*f.path[len(f.path)-1].FieldName] = f.fresh
		case !f.applied || f.shared:
			stale.Insert(f.path)
		}
	}
	return stale
}

// Differences returns the paths at which the copy is not what a fresh create gives, sorted.
func (e Edit) Differences(fresh *unstructured.Unstructured) []string {
	var paths []string
	for _, f := range e.leftovers(fresh) {
		if f.differs() {
			paths = append(paths, f.path.String()[1:])
		}
	}
	slices.Sort(paths)
	return paths
}

// field is one that Desired lacks, and that the copy or a fresh create has.
type field struct {
	path fieldpath.Path
	// live and fresh are its values, or nil.
	live, fresh any
	// desired is the object of Desired that would hold it, if there is one.
	desired map[string]any
	// applied is true if the syncer has applied any of it, and shared if another manager owns any.
	applied, shared bool
}

func (f field) differs() bool {
	// Webhooks note times and counters in metadata, which no two requests agree on.
	if f.live != nil && f.fresh != nil && isPlain(f.live) && inMetadata(f.path) {
		return false
	}
	return !equality.Semantic.DeepEqual(f.live, f.fresh)
}

func inMetadata(path fieldpath.Path) bool {
	return slices.ContainsFunc(path, fieldpath.FieldNameElement("metadata").Equals)
}

// isPlain reports whether a JSON value is a scalar, or a list of them.
func isPlain(value any) bool {
	switch value := value.(type) {
	case nil, map[string]any:
		return false
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !isPlain(item) })
	default:
		return true
	}
}
