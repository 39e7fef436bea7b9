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
	books map[string]*book // by namespace
}

// Namespace is what decisions need of a namespace that is not terminating.
type Namespace struct {
	Revision workload.Revision
	Labels   map[string]string
	// VolumesReleased is true if its volumes may be left behind in a move.
	VolumesReleased bool
}

// book is the part of a Ledger for one namespace. The Namespace is one of its objects.
type book struct {
	name      string
	namespace *Namespace
	objects   map[member]workload.Revision
	kinds     map[kind]int
	tallies   map[types.UID]*tally
}

type kind = unique.Handle[schema.GroupKind]

var (
	namespaceKind = unique.Make(schema.GroupKind{Kind: "Namespace"})
	claimKind     = unique.Make(schema.GroupKind{Kind: "PersistentVolumeClaim"})
)

// member names an object within its book.
type member struct {
	kind kind
	name string
}

func (m member) compare(other member) int {
	if m.kind == other.kind {
		return cmp.Compare(m.name, other.name)
	}
	a, b := m.kind.Value(), other.kind.Value()
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Group, b.Group))
}

func (b *book) reference(m member) workload.ObjectReference {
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
	l.change(workload.ObjectReference{Kind: namespaceKind.Value().Kind, Name: name}, func(b *book, m member) {
		b.namespace = namespace
		b.setObject(m, revision)
	})
}

// SetObject enters the current revision of a namespaced object. The zero Revision
// means that it is skipped or gone.
func (l *Ledger) SetObject(object workload.ObjectReference, revision workload.Revision) {
	l.change(object, func(b *book, m member) { b.setObject(m, revision) })
}

// SetRecord enters an object's record on a target, or nil if it has none. The
// Ledger keeps the pointer.
func (l *Ledger) SetRecord(object workload.ObjectReference, target types.UID, record *workload.RecordStatus) {
	l.change(object, func(b *book, m member) {
		t := b.tallies[target]
		if t == nil {
			t = newTally()
			b.tallies[target] = t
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
		}
	})
}

func (b *book) setObject(m member, revision workload.Revision) {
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

func (l *Ledger) change(object workload.ObjectReference, change func(*book, member)) {
	m := member{unique.Make(schema.GroupKind{Group: object.Group, Kind: object.Kind}), object.Name}
	name := object.Namespace
	if m.kind == namespaceKind {
		name = object.Name
	}
	b := l.books[name]
	if b == nil {
		b = &book{name: name, objects: map[member]workload.Revision{}, kinds: map[kind]int{}, tallies: map[types.UID]*tally{}}
		if l.books == nil {
			l.books = map[string]*book{}
		}
		l.books[name] = b
	}
	change(b, m)
	if len(b.objects) == 0 && len(b.tallies) == 0 {
		delete(l.books, name)
	}
}

// Empty reports whether the Ledger holds nothing.
func (l *Ledger) Empty() bool { return len(l.books) == 0 }

// RecordedNamespaces returns, for each target that has records, the namespaces that they are about.
func (l *Ledger) RecordedNamespaces() map[types.UID][]string {
	recorded := map[types.UID][]string{}
	for _, name := range slices.Sorted(maps.Keys(l.books)) {
		for target := range l.books[name].tallies {
			recorded[target] = append(recorded[target], name)
		}
	}
	return recorded
}
