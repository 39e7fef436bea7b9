package observe

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
	"github.com/landfall-project/landfall/internal/mirror"
)

var errStarting = errors.New("a watch is starting")

// feed is one watch, and its part of a snapshot.
type feed struct {
	resource string
	state    func() mirror.State
	// fill adds what the watch holds.
	fill func(*snapshot.Snapshot)
	// forbidden notes that the user may not read the resource. It is nil if nothing can be told without it.
	forbidden func(*snapshot.Snapshot) (answered bool)
	// optional is true if it serves only the warning about roles. A user who may not read it loses just that.
	optional bool
	// watched is true once the watch has run. Rights that go after that do not
	// lower what a wait requires.
	watched bool
}

func (o *Observer) take() (*snapshot.Snapshot, error) {
	s := &snapshot.Snapshot{
		Namespace: o.scope.Namespace,
		Kinds:     o.kinds,
		Objects:   map[snapshot.Ref]snapshot.Object{},
		Accounts:  map[snapshot.Ref]snapshot.Account{},
		Read:      map[snapshot.Ref]bool{},
	}
	for i := range o.feeds {
		f := &o.feeds[i]
		// The state is read first: what is filled in after it is at least as new.
		state := f.state()
		switch {
		case state.Current:
			f.watched = true
			f.fill(s)
		case state.Err == nil:
			return nil, errStarting
		case apierrors.IsForbidden(state.Err) && f.optional:
			s.Unchecked = append(s.Unchecked, f.resource)
		case apierrors.IsUnauthorized(state.Err), apierrors.IsForbidden(state.Err) && f.forbidden == nil:
			return nil, fmt.Errorf("watching %s: %w", f.resource, state.Err)
		case apierrors.IsForbidden(state.Err) && !f.watched:
			if !f.forbidden(s) {
				return nil, errStarting
			}
		default:
			f.fill(s)
			s.Behind = cmp.Or(s.Behind, fmt.Sprintf("cannot watch %s: %v", f.resource, state.Err))
		}
	}
	if o.extend != nil && o.extend(s) {
		return nil, errStarting
	}
	if !hasWorkload(s) {
		s.Unchecked = nil
	}
	slices.Sort(s.Forbidden)
	slices.Sort(s.Unchecked)
	s.Forbidden, s.Unchecked = slices.Compact(s.Forbidden), slices.Compact(s.Unchecked)
	return s, nil
}
