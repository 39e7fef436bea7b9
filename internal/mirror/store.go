package mirror

import (
	"cmp"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The methods here make a feed the store of a reflector, whose interface is untyped.

func (f *feed[T]) Add(object any) error { return f.Update(object) }

func (f *feed[T]) Update(object any) error {
	f.apply(f.convert(object.(client.Object)))
	return nil
}

func (f *feed[T]) Delete(object any) error {
	last := object.(client.Object)
	f.apply(&item[T]{key: f.keyOf(last), version: last.GetResourceVersion()})
	return nil
}

func (*feed[T]) Resync() error { return nil }

func (f *feed[T]) apply(it *item[T]) {
	f.mu.Lock()
	f.version = it.version
	before, changed := f.putIfNewer(it)
	f.mu.Unlock()
	if changed {
		f.config.OnChange(it.key, before, it.value)
	}
}

// Replace takes a list as the whole truth, even where its versions are lower:
// the server may have been restored from a backup. What it holds of a workspace that
// the list does not cover stays.
func (f *feed[T]) Replace(items []any, version string) error {
	type change struct {
		key           Key
		before, after *T
	}
	var changes []change

	f.mu.Lock()
	old := f.scopes
	f.scopes, f.edition = make(scopes[T], len(old)), newEdition()
	for workspace, namespaces := range old {
		if !f.listed.covers(workspace) {
			f.scopes[workspace] = namespaces
			delete(old, workspace)
		}
	}
	for _, listed := range items {
		f.put(listed.(*item[T]))
	}
	for _, observed := range f.overtaking {
		if newer(observed.version, version) {
			f.putIfNewer(observed)
		}
	}
	for key, after := range f.scopes.entries() {
		if !f.listed.covers(key.Cluster) {
			continue
		}
		names := old[key.Cluster][key.Namespace]
		// A restored server gives its versions out again, to other content.
		if before := names[key.Name]; before.value == nil || before.version != after.version || !f.config.Same(before.value, after.value) {
			changes = append(changes, change{key, before.value, after.value})
		}
		delete(names, key.Name)
	}
	f.version, f.state.Listed, f.overtaking, f.incoming = version, true, nil, f.listed
	f.mu.Unlock()
	f.onListed(f.listed)

	for key, before := range old.entries() {
		changes = append(changes, change{key, before.value, nil})
	}
	slices.SortFunc(changes, func(a, b change) int {
		return cmp.Or(cmp.Compare(a.key.Cluster, b.key.Cluster), cmp.Compare(a.key.Namespace, b.key.Namespace), cmp.Compare(a.key.Name, b.key.Name))
	})
	for _, c := range changes {
		f.config.OnChange(c.key, c.before, c.after)
	}
	// A workspace is current again only once its changes have been told.
	f.mu.Lock()
	same := f.split.equal(f.listed)
	f.split = f.listed
	f.mu.Unlock()
	if !same {
		f.config.OnState()
	}
	return nil
}
