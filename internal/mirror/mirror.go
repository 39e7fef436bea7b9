// Package mirror keeps a compact, live copy of one resource.
//
// It is a client-go reflector with a store of its own. Unlike an informer's, that
// store holds only what its user takes from each object, keys it by workspace,
// takes in the result of a write, and says whether it is current.
package mirror

import (
	"iter"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landfall-project/landfall/internal/cached"
)

// Key names an object. Cluster is empty unless the mirror spans workspaces.
type Key struct {
	Cluster   logicalcluster.Name
	Namespace string
	Name      string
}

// Workspace makes a Key a paths.InWorkspace.
func (k Key) Workspace() logicalcluster.Name { return k.Cluster }

// Config says what a Mirror copies, and whom it tells.
type Config[T any] struct {
	// Name is for logs.
	Name   string
	Source Source
	// Wildcard is true if the source spans workspaces.
	Wildcard bool
	// Workspaces, if set, keeps one workspace's objects from failing the Mirror for the others.
	Workspaces *Workspaces
	// Convert takes what is needed from an object, or returns nil to ignore it.
	// What it returns must not be changed afterwards.
	Convert func(client.Object) *T
	// Size, if set, says how large the object of a value was, so that a list takes large ones in small pages.
	Size func(*T) int64
	// Same, if set, says whether two values of one version are of the same content. The default is to be deeply equal.
	Same func(a, b *T) bool
	// OnChange is called for one change at a time, once the Mirror has it. before
	// is nil for a new object, and after for one that is gone.
	OnChange func(key Key, before, after *T)
	// OnState is called when the Mirror's State has changed.
	OnState func()
	// RelistEvery is the longest time from one list to the next, or zero for no limit.
	// A list finds what no watch reports, such as a restore from a backup. The Mirror
	// stays current unless it fails.
	RelistEvery time.Duration
	// RetryEvery is the longest wait after a failure. It defaults to two seconds.
	RetryEvery time.Duration
}

// State says how far a Mirror can be trusted.
type State = cached.State

// Mirror is a live copy of one resource. It is safe for concurrent use.
type Mirror[T any] struct {
	config Config[T]

	mu      sync.RWMutex
	scopes  scopes[T]
	version string // how far the watch has come
	state   State
	edition Edition
	// split is that of the last list whose changes have been told, and incoming that of the last list.
	split, incoming split
	// overtaking holds what Observe has been given since a list began, and is nil
	// between lists. The list may be older, and must not undo it.
	overtaking map[Key]*item[T]
}

// Any is a Mirror of any type.
type Any interface {
	State() State
	StateIn(logicalcluster.Name) State
	Unlistable() map[logicalcluster.Name]time.Time
}

// scopes holds entries by cluster, namespace and name.
type scopes[T any] map[logicalcluster.Name]map[string]map[string]entry[T]

func (s scopes[T]) entries() iter.Seq2[Key, entry[T]] {
	return func(yield func(Key, entry[T]) bool) {
		for cluster, namespaces := range s {
			for namespace, names := range namespaces {
				for name, e := range names {
					if !yield(Key{cluster, namespace, name}, e) {
						return
					}
				}
			}
		}
	}
}

type entry[T any] struct {
	value   *T
	version string
}

// New returns an empty Mirror, which Run fills.
func New[T any](config Config[T]) *Mirror[T] {
	if config.OnChange == nil {
		config.OnChange = func(Key, *T, *T) {}
	}
	if config.Same == nil {
		config.Same = func(a, b *T) bool { return reflect.DeepEqual(a, b) }
	}
	if config.OnState == nil {
		config.OnState = func() {}
	}
	return &Mirror[T]{
		config: config,
		scopes: scopes[T]{},
		state:  State{Since: time.Now()},
	}
}

// State says how far the Mirror can be trusted, but for the workspaces that StateIn excepts.
func (m *Mirror[T]) State() State {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.state
}

// Get returns one object, or nil.
func (m *Mirror[T]) Get(key Key) *T {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.scopes[key.Cluster][key.Namespace][key.Name].value
}

// Read is Get together with the State that it was read in. Decisions use this one.
func (m *Mirror[T]) Read(key Key) cached.Value[*T] {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return cached.In(m.stateIn(key.Cluster), m.scopes[key.Cluster][key.Namespace][key.Name].value)
}

// List returns the objects of one namespace by name. Cluster-scoped objects are
// in the empty namespace.
func (m *Mirror[T]) List(cluster logicalcluster.Name, namespace string) map[string]*T {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.list(cluster, namespace)
}

// ReadAll is List together with the State that it was read in.
func (m *Mirror[T]) ReadAll(cluster logicalcluster.Name, namespace string) cached.Value[map[string]*T] {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return cached.In(m.stateIn(cluster), m.list(cluster, namespace))
}

func (m *Mirror[T]) list(cluster logicalcluster.Name, namespace string) map[string]*T {
	names := m.scopes[cluster][namespace]
	values := make(map[string]*T, len(names))
	for name, e := range names {
		values[name] = e.value
	}
	return values
}

// Count returns how many objects one namespace has.
func (m *Mirror[T]) Count(cluster logicalcluster.Name, namespace string) int {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return len(m.scopes[cluster][namespace])
}

// Namespaces returns the namespaces in which a workspace has objects, in no order.
func (m *Mirror[T]) Namespaces(cluster logicalcluster.Name) []string {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return slices.Collect(maps.Keys(m.scopes[cluster]))
}

// All returns every object.
func (m *Mirror[T]) All() map[Key]*T {
	m.mu.RLock()
	defer m.mu.RUnlock()
	values := map[Key]*T{}
	for key, e := range m.scopes.entries() {
		values[key] = e.value
	}
	return values
}

// Observe takes in what a write or a live read returned, so that the next Get is
// not older, and returns it converted. OnChange is not called for that version.
func (m *Mirror[T]) Observe(object client.Object) *T {
	it := m.convert(object)
	m.mu.Lock()
	defer m.mu.Unlock()
	if it.value == nil {
		return nil
	}
	if other := m.overtaking[it.key]; m.overtaking != nil && (other == nil || newer(it.version, other.version)) {
		m.overtaking[it.key] = it
	}
	// Once the watch has passed this version it may have delivered the object's
	// deletion too, and nothing would remove the entry again.
	if newer(it.version, m.version) {
		m.putIfNewer(it)
	}
	return it.value
}

// putIfNewer stores an item, or removes its entry if it has no value.
func (m *Mirror[T]) putIfNewer(it *item[T]) (before *T, changed bool) {
	old, found := m.scopes[it.key.Cluster][it.key.Namespace][it.key.Name]
	switch {
	case it.value == nil && (!found || newer(old.version, it.version)):
		return nil, false
	case it.value != nil && found && !newer(it.version, old.version):
		return nil, false
	}
	m.put(it)
	return old.value, true
}

func (m *Mirror[T]) put(it *item[T]) {
	m.edition = newEdition()
	key := it.key
	namespaces := m.scopes[key.Cluster]
	if it.value == nil {
		delete(namespaces[key.Namespace], key.Name)
		if len(namespaces[key.Namespace]) == 0 {
			delete(namespaces, key.Namespace)
		}
		if len(namespaces) == 0 {
			delete(m.scopes, key.Cluster)
		}
		return
	}
	if namespaces == nil {
		namespaces = map[string]map[string]entry[T]{}
		m.scopes[key.Cluster] = namespaces
	}
	if namespaces[key.Namespace] == nil {
		namespaces[key.Namespace] = map[string]entry[T]{}
	}
	namespaces[key.Namespace][key.Name] = entry[T]{it.value, it.version}
}

// newer compares two resource versions of one resource on one server. Versions
// that cannot be compared count as newer whenever they differ.
func newer(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	if err != nil {
		return a != b
	}
	return order > 0
}
