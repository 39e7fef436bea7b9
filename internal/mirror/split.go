package mirror

import (
	"context"
	"errors"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// kcp stores objects that it cannot put in a list, and one of them fails the list of
// all workspaces. A Mirror then splits: it lists each workspace by itself, and is
// current for those that it could list. The watch stays one for all.

const (
	splitWorkers = 4
	// splitRecheck is the least time between looks at whether a split list would end differently.
	splitRecheck = time.Second
	// longestSplit is when to list afresh even so, since the object may be in no known workspace.
	longestSplit = time.Minute
	// noObject is a label selector that nothing can match.
	noObject = "a,!a"
)

// Workspaces lets a Mirror that spans workspaces list them one by one.
type Workspaces struct {
	// Names returns those that may have objects. It can be behind, and repeat a name.
	Names func() []logicalcluster.Name
	// In aims the Source's requests at one of them.
	In func(context.Context, logicalcluster.Name) context.Context
}

// split holds how each workspace's list ended. It is nil after a list of all at once, and is never changed.
type split map[logicalcluster.Name]outcome

type outcome struct {
	err error
	// since is when the workspace's lists began to fail.
	since time.Time
}

// StateIn says how far the Mirror can be trusted about one workspace.
func (m *Mirror[T]) StateIn(workspace logicalcluster.Name) State {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.stateIn(workspace)
}

func (m *Mirror[T]) stateIn(workspace logicalcluster.Name) State {
	for _, s := range []split{m.incoming, m.split} {
		if !s.covers(workspace) {
			return State{Err: s[workspace].err, Since: s[workspace].since}
		}
	}
	return m.state
}

func (s split) covers(workspace logicalcluster.Name) bool {
	listed, found := s[workspace]
	return s == nil || found && listed.err == nil
}

// Unlistable returns the workspaces that hold something which kcp cannot list, each with when that was first seen.
func (m *Mirror[T]) Unlistable() map[logicalcluster.Name]time.Time {
	m.mu.RLock()
	defer m.mu.RUnlock()
	found := map[logicalcluster.Name]time.Time{}
	for workspace, listed := range m.split {
		if mayBeContent(listed.err) {
			found[workspace] = listed.since
		}
	}
	return found
}

// Workspaces returns those that have objects, in no order.
func (m *Mirror[T]) Workspaces() []logicalcluster.Name {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return slices.Collect(maps.Keys(m.scopes))
}

// mayBeContent reports whether an error can come from an object that one side cannot encode, or the other decode.
func mayBeContent(err error) bool {
	var status apierrors.APIStatus
	if errors.As(err, &status) {
		return status.Status().Code == http.StatusInternalServerError
	}
	return err != nil && !isUnanswered(err)
}

func isUnanswered(err error) bool {
	var network net.Error
	return errors.As(err, &network) || errors.Is(err, context.Canceled)
}

// listEach lists each workspace as it was at one moment, so that one watch can go on from there.
func (f *feed[T]) listEach(ctx context.Context) (*metainternalversion.List, split, error) {
	// If even an empty list fails, no object is to blame.
	result, err := f.list(ctx, metav1.ListOptions{LabelSelector: noObject})
	if err != nil {
		return nil, nil, err
	}
	options := f.config.Source.selectors()
	options.ResourceVersion, options.ResourceVersionMatch = result.ResourceVersion, metav1.ResourceVersionMatchExact

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var mu sync.Mutex
	names, outcomes := f.workspaceNames(), split{}
	workqueue.ParallelizeUntil(ctx, splitWorkers, len(names), func(i int) {
		own, err := f.list(f.config.Workspaces.In(ctx, names[i]), options)
		mu.Lock()
		defer mu.Unlock()
		if outcomes[names[i]] = (outcome{err: err}); err == nil {
			result.Items = append(result.Items, own.Items...)
		} else if isUnanswered(err) {
			cancel(err)
		}
	})
	return result, outcomes, context.Cause(ctx)
}

func (f *feed[T]) workspaceNames() []logicalcluster.Name {
	return slices.Compact(slices.Sorted(slices.Values(append(f.config.Workspaces.Names(), f.Workspaces()...))))
}

// noteSplit dates the failures of a list that is about to replace the last, and logs what has changed.
func (f *feed[T]) noteSplit(ctx context.Context, next split) {
	before := f.Unlistable()
	for workspace, listed := range next {
		if !mayBeContent(listed.err) {
			continue
		}
		if listed.since = before[workspace]; listed.since.IsZero() {
			listed.since = time.Now()
			log.FromContext(ctx).Info("Cannot list one workspace; the others carry on", "workspace", workspace, "error", listed.err.Error())
		}
		next[workspace] = listed
	}
	for workspace := range before {
		if next.covers(workspace) {
			log.FromContext(ctx).Info("Listing the workspace again", "workspace", workspace)
		}
	}
	f.listed = next
}

func (s split) equal(other split) bool {
	return (s == nil) == (other == nil) && maps.EqualFunc(s, other, func(a, b outcome) bool {
		return (a.err == nil) == (b.err == nil) && a.since.Equal(b.since)
	})
}

// awaitChange returns once a split list is out of date: there is a new workspace, or one that failed has mended.
func (f *feed[T]) awaitChange(ctx context.Context, last split) {
	ctx, cancel := context.WithTimeout(ctx, longestSplit)
	defer cancel()
	isOutOfDate := func(workspace logicalcluster.Name) bool {
		listed, found := last[workspace]
		if listed.err == nil {
			return !found
		}
		_, err := f.list(f.config.Workspaces.In(ctx, workspace), f.config.Source.selectors())
		return err == nil || mayBeContent(err) != mayBeContent(listed.err)
	}
	for pause := splitRecheck; sleep(ctx, pause); {
		started := time.Now()
		if slices.ContainsFunc(f.workspaceNames(), isOutOfDate) {
			return
		}
		pause = max(splitRecheck, 4*time.Since(started))
	}
}
