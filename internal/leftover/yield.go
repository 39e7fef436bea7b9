package leftover

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/landfall-project/landfall/internal/copies"
)

// Yield is for an object that the syncer did not create, whose fields may be the
// operator's. It takes those out of Desired, so that no later edit removes them, and
// returns the ones to which Desired gives another value, sorted.
func (e Edit) Yield() (contested []string) {
	var paths [][]string
	for name := range content(e.Desired) {
		if name != "metadata" {
			paths = append(paths, []string{name})
		}
	}
	for key := range e.Desired.GetLabels() {
		paths = append(paths, []string{"metadata", "labels", key})
	}
	for key := range e.Desired.GetAnnotations() {
		paths = append(paths, []string{"metadata", "annotations", key})
	}
	// The server tracks no manager of an object that was created empty, until its first apply.
	untracked, root := len(e.Live.GetManagedFields()) == 0 && e.Live.GetAnnotations()[copies.SourceUIDAnnotation] == "", ownersOf(e.Live)
	for _, path := range paths {
		at := root
		for _, name := range path {
			at = at.at(fieldpath.FieldNameElement(name))
		}
		live, set, _ := unstructured.NestedFieldNoCopy(e.Live.Object, path...)
		if !set || !untracked && !at.foreign.any() {
			continue
		}
		if desired, _, _ := unstructured.NestedFieldNoCopy(e.Desired.Object, path...); !equality.Semantic.DeepEqual(live, desired) {
			contested = append(contested, strings.Join(path, "."))
		}
		unstructured.RemoveNestedField(e.Desired.Object, path...)
	}
	slices.Sort(contested)
	return contested
}
