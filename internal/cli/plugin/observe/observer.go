// Package observe watches a workspace, as far as the user may, and takes snapshots of it.
package observe

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/catalog"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
)

// batch is how long changes gather, so that a busy workspace costs few snapshots.
const batch = 25 * time.Millisecond

// Scope says what to watch.
type Scope struct {
	// Everything asks for every synced object of Namespace, or of all if that is empty.
	Everything bool
	Namespace  string
	// Fallback, if set, is the Namespace for a user who may not list all. See Narrow.
	Fallback string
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
}

// Narrow returns the scope, in its Fallback namespace if the user may not list the records of all.
func Narrow(ctx context.Context, client *kcp.Client, scope Scope) (Scope, error) {
	if scope.Fallback == "" {
		return scope, nil
	}
	records := client.Metadata.Resource(workload.GroupVersion.WithResource(provider.SyncRecords.Resource))
	_, err := records.List(ctx, metav1.ListOptions{Limit: 1})
	if apierrors.IsForbidden(err) {
		scope.Namespace = scope.Fallback
	} else if err != nil {
		return scope, fmt.Errorf("listing %s: %w", provider.SyncRecords, err)
	}
	return scope, nil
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
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(batch):
		}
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
