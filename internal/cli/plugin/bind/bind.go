// Package bind connects a workspace to a provider, and gives it a Placement.
package bind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/listguard"
	"github.com/landfall-project/landfall/internal/provider"
)

const (
	pollInterval = 150 * time.Millisecond
	// cacheLag is how long a refusal may be kcp's caches, or the hub's, catching up.
	cacheLag = 5 * time.Second
)

// access is what provider.HubClaims allow, for the person who accepts them.
var access = []string{
	"The provider's hub can read this workspace's namespaces, workloads, ConfigMaps, Secrets and",
	"ServiceAccounts, see whether the workspace is being deleted, and manage its APIBindings, with which",
	"it lets the clusters that you are placed on read the same objects and report on them.",
}

// Request says what to bind.
type Request struct {
	// Provider is empty for the provider that is already bound, or else the default one.
	Provider logicalcluster.Path
	// Locations is a further workspace with Locations, or empty.
	Locations logicalcluster.Path
	// Placement is nil to leave Placements alone.
	Placement *Edit
}

type binder struct {
	client *kcp.Client
	report func(line string)
	// changed is true once a binding was written, which the hub may not have seen yet.
	changed bool
}

// Run makes the request so, and says each step that is done.
func Run(ctx context.Context, client *kcp.Client, request Request, report func(line string)) error {
	b := &binder{client: client, report: report}
	path, err := b.providerPath(ctx, request.Provider)
	if err != nil {
		return err
	}
	wanted := []export{
		{path: path, name: provider.PlacementExport, claims: provider.HubClaims()},
		{path: path, name: provider.WorkloadExport},
	}
	if !request.Locations.Empty() && request.Locations != path {
		wanted = append(wanted, export{path: request.Locations, name: provider.LocationsExport})
	}
	if err := b.bindAll(ctx, wanted); err != nil {
		return err
	}
	hubMerges := b.checkDryRuns(ctx)
	for _, line := range access {
		report(line)
	}
	// Without an answer there is no advice to give, and a refused edit still gets it.
	if merges, err := client.MergesLists(ctx, scheduling.GroupVersion); err == nil && !merges {
		if report(listguard.Advice); hubMerges {
			report(`While the hub runs, a plain "kubectl apply" works too.`)
		}
	}
	if request.Placement == nil {
		return nil
	}
	generation, err := b.place(ctx, request.Placement)
	if err != nil {
		return err
	}
	return b.awaitScheduled(ctx, request.Placement.Name, generation)
}

// bindAll binds side by side, since kcp can take five seconds over an export's first binding.
func (b *binder) bindAll(ctx context.Context, exports []export) error {
	results := make([]result, len(exports))
	group, ctx := errgroup.WithContext(ctx)
	for i, e := range exports {
		group.Go(func() (err error) {
			results[i], err = b.bind(ctx, e)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, r := range results {
		b.changed = b.changed || r.did != ""
		b.report("apibinding/" + r.binding + " " + cmp.Or(r.did, "unchanged"))
	}
	return nil
}

// notYetError is an error that waiting should cure.
type notYetError struct{ error }

func notYet(format string, args ...any) error { return notYetError{fmt.Errorf(format, args...)} }

// until repeats a step while it is not done yet, loses a race, or is refused
// for no longer than caches lag.
func until(ctx context.Context, step func() error) error {
	var (
		last         error
		refusedSince time.Time
	)
	for {
		err := step()
		_, waiting := errors.AsType[notYetError](err)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil && last != nil:
			return fmt.Errorf("timed out: %w", last)
		case apierrors.IsForbidden(err), apierrors.IsNotFound(err):
			if refusedSince = cmp.Or(refusedSince, time.Now()); time.Since(refusedSince) > cacheLag {
				return err
			}
		case !waiting && !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err):
			return err
		}
		last = err
		select {
		case <-ctx.Done():
		case <-time.After(pollInterval):
		}
	}
}
