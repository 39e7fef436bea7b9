package leftover

import (
	"bytes"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/landfall-project/landfall/internal/copies"
)

// stampPath is set by the syncer alone, so another manager that owns it has made
// the whole copy again from a backup. What it owns is not its own.
var stampPath = fieldpath.MakePathOrDie("metadata", "annotations", copies.SourceUIDAnnotation)

// owners says who manages one path, and what lies below it.
type owners struct {
	// applied is the syncer's, and others everyone else's.
	applied, others share
	// foreign is what others have set, and the syncer has not.
	foreign share
}

// share is the part of a set of fields at one path.
type share struct {
	whole bool
	below *fieldpath.Set
}

func (s share) any() bool { return s.whole || !s.below.Empty() }

func (s share) at(element fieldpath.PathElement) share {
	return share{s.below.Members.Has(element), s.below.WithPrefix(element)}
}

func (o owners) at(element fieldpath.PathElement) owners {
	return owners{o.applied.at(element), o.others.at(element), o.foreign.at(element)}
}

// sampleItem returns how the managers of a list name one of its items.
func (o owners) sampleItem() (sample fieldpath.PathElement, found bool) {
	note := func(element fieldpath.PathElement) { sample, found = element, true }
	for _, set := range []*fieldpath.Set{o.applied.below, o.others.below} {
		set.Members.Iterate(note)
		set.Children.Iterate(note)
	}
	return sample, found
}

func ownersOf(live metav1.Object) owners {
	applied, others, foreign, restored := fieldpath.NewSet(), fieldpath.NewSet(), fieldpath.NewSet(), fieldpath.NewSet()
	for _, entry := range live.GetManagedFields() {
		switch set := fieldsOf(entry); {
		case copies.IsApplyOf(entry, copies.FieldManager):
			applied = set
		case set.Has(stampPath):
			others, restored = others.Union(set), restored.Union(set)
		default:
			others, foreign = others.Union(set), foreign.Union(set)
		}
	}
	if applied.Has(stampPath) {
		// The syncer has applied since, so the labels and annotations that it does not share are not the tenant's.
		foreign = foreign.Union(restored.FilterIncludeMatches(fieldpath.MakePrefixMatcherOrDie("metadata")))
	}
	return owners{share{below: applied}, share{below: others}, share{below: foreign.Leaves().Difference(applied)}}
}

func fieldsOf(entry metav1.ManagedFieldsEntry) *fieldpath.Set {
	set := fieldpath.NewSet()
	if entry.FieldsV1 != nil {
		_ = set.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())) // The server stores none that it cannot read.
	}
	return set
}

// Adopt returns the managed fields with which the syncer alone has applied the
// stale fields. Its next apply then removes them, in one write with the edit, so
// that a workload rolls out once.
func Adopt(live *unstructured.Unstructured, stale *fieldpath.Set) ([]metav1.ManagedFieldsEntry, error) {
	entries := live.GetManagedFields()
	isOurs := func(entry metav1.ManagedFieldsEntry) bool { return copies.IsApplyOf(entry, copies.FieldManager) }
	if !slices.ContainsFunc(entries, isOurs) {
		entries = append(entries, metav1.ManagedFieldsEntry{
			Manager: copies.FieldManager, Operation: metav1.ManagedFieldsOperationApply,
			APIVersion: live.GetAPIVersion(), FieldsType: "FieldsV1", FieldsV1: &metav1.FieldsV1{},
		})
	}
	for i, entry := range entries {
		set := fieldsOf(entry).RecursiveDifference(stale)
		if isOurs(entry) {
			set = fieldsOf(entry).Union(stale)
		}
		encoded, err := set.ToJSON()
		if err != nil {
			return nil, fmt.Errorf("encoding the fields of %s: %w", entry.Manager, err)
		}
		entries[i].FieldsV1 = metav1.NewFieldsV1(string(encoded))
	}
	return entries, nil
}

// Possible reports whether any edit of a copy can meet a leftover. It is false for
// most ConfigMaps and Secrets, whose edits then need no look at the cluster.
func Possible(live *unstructured.Unstructured) bool {
	entries := live.GetManagedFields()
	if live.Object["spec"] != nil || len(entries) != 1 || !copies.IsApplyOf(entries[0], copies.FieldManager) {
		return true
	}
	return !fieldpath.SetFromValue(value.NewValueInterface(content(live))).Difference(fieldsOf(entries[0])).Empty()
}
