package placement

import (
	"cmp"
	"maps"
	"slices"
	"unique"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// Ledger holds one workspace's objects and records, and keeps them tallied, so
// that a change costs the same however many there are. What it holds does not
// depend on the order of the changes. The zero Ledger is empty. It is not safe
// for concurrent use.
type Ledger struct {
	namespaces map[string]*namespaceLedger // by name
	// recorded counts the namespaces in which each target has records.
	recorded map[types.UID]int
}

// Namespace is what decisions need of a namespace that is not terminating.
type Namespace struct {
	Revision workload.Revision
	Labels   map[string]string
	// VolumesReleased is true if its volumes may be left behind in a move.
	VolumesReleased bool
}

// namespaceLedger is the part of a Ledger for one namespace. The Namespace is one of its objects.
type namespaceLedger struct {
	name      string
	namespace *Namespace
	objects   map[objectKey]workload.Revision
	kinds     map[kind]int
	tallies   map[types.UID]*tally
}

type kind = unique.Handle[schema.GroupKind]

var namespaceKind = unique.Make(schema.GroupKind{Kind: "Namespace"})

// objectKey names an object within its namespaceLedger.
type objectKey struct {
	kind kind
	name string
}

func (m objectKey) compare(other objectKey) int {
	if m.kind == other.kind {
		return cmp.Compare(m.name, other.name)
	}
	a, b := m.kind.Value(), other.kind.Value()
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Group, b.Group))
}

func (b *namespaceLedger) reference(m objectKey) workload.ObjectReference {
	reference := workload.ObjectReference{Group: m.kind.Value().Group, Kind: m.kind.Value().Kind, Name: m.name}
	if m.kind != namespaceKind {
		reference.Namespace = b.name
	}
	return reference
}

// SetNamespace enters a namespace. nil means that it is terminating or gone.
func (l *Ledger) SetNamespace(name string, namespace *Namespace) {
	var revision workload.Revision
	if namespace != nil {
		revision = namespace.Revision
	}
	l.change(workload.ObjectReference{Kind: namespaceKind.Value().Kind, Name: name}, func(b *namespaceLedger, m objectKey) {
		b.namespace = namespace
		b.setObject(m, revision)
	})
}

// SetObject enters the current revision of a namespaced object. The zero Revision
// means that it is skipped or gone.
func (l *Ledger) SetObject(object workload.ObjectReference, revision workload.Revision) {
	l.change(object, func(b *namespaceLedger, m objectKey) { b.setObject(m, revision) })
}

// SetRecord enters an object's record on a target, or nil if it has none. The
// Ledger keeps the pointer.
func (l *Ledger) SetRecord(object workload.ObjectReference, target types.UID, record *workload.RecordStatus) {
	l.change(object, func(b *namespaceLedger, m objectKey) {
		t := b.tallies[target]
		if t == nil {
			t = newTally()
			b.tallies[target] = t
			l.recorded[target]++
		}
		t.count(m, b.objects[m], -1)
		if record == nil {
			delete(t.records, m)
		} else {
			t.records[m] = record
		}
		t.count(m, b.objects[m], +1)
		if len(t.records) == 0 {
			delete(b.tallies, target)
			if l.recorded[target]--; l.recorded[target] == 0 {
				delete(l.recorded, target)
			}
		}
	})
}

func (b *namespaceLedger) setObject(m objectKey, revision workload.Revision) {
	old := b.objects[m]
	for _, t := range b.tallies {
		t.count(m, old, -1)
		t.count(m, revision, +1)
	}
	if old != "" {
		delete(b.objects, m)
		if b.kinds[m.kind]--; b.kinds[m.kind] == 0 {
			delete(b.kinds, m.kind)
		}
	}
	if revision != "" {
		b.objects[m] = revision
		b.kinds[m.kind]++
	}
}

func (l *Ledger) change(object workload.ObjectReference, change func(*namespaceLedger, objectKey)) {
	m := objectKey{unique.Make(schema.GroupKind{Group: object.Group, Kind: object.Kind}), object.Name}
	name := object.Namespace
	if m.kind == namespaceKind {
		name = object.Name
	}
	b := l.namespaces[name]
	if b == nil {
		b = &namespaceLedger{name: name, objects: map[objectKey]workload.Revision{}, kinds: map[kind]int{}, tallies: map[types.UID]*tally{}}
		if l.namespaces == nil {
			l.namespaces, l.recorded = map[string]*namespaceLedger{}, map[types.UID]int{}
		}
		l.namespaces[name] = b
	}
	change(b, m)
	if len(b.objects) == 0 && len(b.tallies) == 0 {
		delete(l.namespaces, name)
	}
}

// Empty reports whether the Ledger holds nothing.
func (l *Ledger) Empty() bool { return len(l.namespaces) == 0 }

// RecordedTargets returns the targets that have records, in order.
func (l *Ledger) RecordedTargets() []types.UID { return slices.Sorted(maps.Keys(l.recorded)) }

// RecordedNamespaces returns the namespaces that a target's records are about, in order.
func (l *Ledger) RecordedNamespaces(target types.UID) []string {
	if l.recorded[target] == 0 {
		return nil
	}
	var names []string
	for name, b := range l.namespaces {
		if b.tallies[target] != nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
