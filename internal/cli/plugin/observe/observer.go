// Package observe watches a workspace, as far as the user may, and takes snapshots of it.
package observe

import (
	"context"
	"errors"
	"time"

	"github.com/landfall-project/landfall/internal/cli/plugin/catalog"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
	"github.com/landfall-project/landfall/internal/kcp"
)

// batch is how long changes gather, so that a busy workspace costs few snapshots.
const batch = 25 * time.Millisecond

// Scope says what to watch.
type Scope struct {
	// Everything asks for every synced object of Namespace, or of all if that is empty.
	Everything bool
	Namespace  string
	// Unsynced extends Everything to the kinds that are not synced.
	Unsynced bool
	// Objects are watched in any case.
	Objects []snapshot.Ref
}

// Observer holds the watches. Each starts from a consistent list, so no snapshot
// is older than the call of Start.
type Observer struct {
	client  *kcp.Client
	kinds   catalog.Catalog
	scope   Scope
	feeds   []feed
	changed chan struct{}
	// extend, if set, starts the further watches that a snapshot calls for, and reports whether there were any.
	extend func(*snapshot.Snapshot) bool
}

// Start watches until ctx ends.
func Start(ctx context.Context, client *kcp.Client, kinds catalog.Catalog, scope Scope) *Observer {
	o := &Observer{client: client, kinds: kinds, scope: scope, changed: make(chan struct{}, 1)}
	o.watchPlacements(ctx)
	o.watchWorkloads(ctx)
	return o
}

func (o *Observer) notify() {
	select {
	case o.changed <- struct{}{}:
	default:
	}
}

// Next returns a snapshot once every watch has had its first answer and
// something has changed since the last call.
func (o *Observer) Next(ctx context.Context) (*snapshot.Snapshot, error) {
	for {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-o.changed:
		}
		time.Sleep(batch)
		s, err := o.take()
		if ctx.Err() != nil {
			// The watches were ending as they were read.
			return nil, ctx.Err()
		}
		if !errors.Is(err, errStarting) {
			return s, err
		}
	}
}
