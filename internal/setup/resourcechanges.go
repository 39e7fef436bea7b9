package setup

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall-project/landfall/internal/openapi"
)

// ResourceChanges replaces a target's resources, or adds some and removes others.
// The names are as kubectl takes them. The zero value changes nothing.
type ResourceChanges struct {
	replace, add, remove []string
}

// ParseResourceChanges reads a list of plain names, or one of "+name", "-name" and "name-".
func ParseResourceChanges(changes []string) (ResourceChanges, error) {
	var parsed ResourceChanges
	for _, change := range changes {
		change = strings.TrimSpace(change)
		name, list := change, &parsed.replace
		if rest, found := strings.CutPrefix(change, "+"); found {
			name, list = rest, &parsed.add
		} else if rest, found := strings.CutPrefix(change, "-"); found {
			name, list = rest, &parsed.remove
		} else if rest, found := strings.CutSuffix(change, "-"); found {
			name, list = rest, &parsed.remove
		}
		if name == "" || name != strings.Trim(name, "+-") {
			return ResourceChanges{}, fmt.Errorf("%q names no kind: write NAME, +NAME to add one, or -NAME to remove one", change)
		}
		*list = append(*list, name)
	}
	if len(parsed.replace) > 0 && len(parsed.add)+len(parsed.remove) > 0 {
		return ResourceChanges{}, fmt.Errorf("a plain name such as %q replaces the whole list, so it cannot go with additions and removals: "+
			"write +%[1]s to add it, or list every kind without + and -", parsed.replace[0])
	}
	return parsed, nil
}

// apply returns what becomes of the present resources. Additions go last.
func (r resolver) apply(changes ResourceChanges, present []string) ([]schema.GroupResource, error) {
	if len(changes.replace) > 0 {
		return r.resolveAll(changes.replace)
	}
	added, err := r.resolveAll(changes.add)
	if err != nil {
		return nil, err
	}
	// Removals come before the rest is resolved, since they may be of kinds that can no longer be synced.
	kept := slices.Clone(present)
	for _, name := range changes.remove {
		removed, err := r.resolveRemoval(name, present)
		if err != nil {
			return nil, err
		}
		if slices.Contains(added, removed) {
			return nil, fmt.Errorf("--resources both adds and removes %s: choose one", removed)
		}
		kept = slices.DeleteFunc(kept, func(name string) bool { return name == removed.String() })
	}
	if len(kept)+len(added) == 0 {
		return nil, errors.New(`--resources would leave no kind to sync: keep one, or retire the target with "landfall leave"`)
	}
	return r.resolveAll(slices.Concat(kept, changes.add))
}

// resolveRemoval prefers a present resource. It also takes one that is merely
// known, so that the same command can run again.
func (r resolver) resolveRemoval(name string, present []string) (schema.GroupResource, error) {
	all := slices.Concat(r.cluster, r.known())
	known, isKnown := all.Find(name)
	// A core kind has no longer name, and a second run must not take its namesake in another group.
	if isKnown && known.Group == "" {
		return known.GroupResource(), nil
	}
	var matches []schema.GroupResource
	for _, entry := range present {
		resource := schema.ParseGroupResource(entry)
		spellings := slices.DeleteFunc(slices.Clone(all), func(other openapi.Resource) bool { return other.GroupResource() != resource })
		spellings = append(spellings, openapi.Resource{APIResource: metav1.APIResource{Group: resource.Group, Name: resource.Resource}})
		if _, found := spellings.Find(name); found {
			matches = append(matches, resource)
		}
	}
	switch {
	case len(matches) > 1:
		return schema.GroupResource{}, fmt.Errorf("%q can mean %s or %s: name the one to remove in full", name, matches[0], matches[1])
	case len(matches) == 1:
		return matches[0], nil
	case isKnown:
		return known.GroupResource(), nil
	}
	return schema.GroupResource{}, fmt.Errorf("cannot remove %q, since no cluster has such a resource: the list is %s", name, strings.Join(present, ","))
}
