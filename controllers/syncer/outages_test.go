package syncer

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/kcp-dev/logicalcluster/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
)

func TestWatchesFail(t *testing.T) {
	var (
		current   = mirror.State{Current: true}
		refused   = mirror.State{Err: errors.New("refused")}
		notServed = mirror.State{Err: mirror.CheckServed(&metav1.ListMeta{})}
	)
	for reason, test := range map[string]struct {
		bindings, placements mirror.State
		granted, want        bool
	}{
		"all is well":                      {bindings: current, placements: current, granted: true},
		"nothing is bound there yet":       {bindings: current, placements: notServed},
		"nothing at all is served there":   {bindings: notServed, placements: notServed},
		"not served, though it is granted": {bindings: current, placements: notServed, granted: true, want: true},
		"a watch is refused":               {bindings: current, placements: refused, want: true},
		"a watch gets no answer":           {bindings: current, want: true},
		"the bindings are refused":         {bindings: refused, placements: current, want: true},
	} {
		watches := map[schema.GroupResource]mirror.State{provider.Placements: test.placements}
		if got := watchesFail(test.bindings, watches, func(schema.GroupResource) bool { return test.granted }); got != test.want {
			t.Errorf("%s: got %t", reason, got)
		}
	}
}

// unlistableIn is a resource with no objects, whose list fails if it reaches one workspace. With no name, every list fails.
type unlistableIn logicalcluster.Name

type listedWorkspace struct{}

func (u unlistableIn) List(ctx context.Context, options metav1.ListOptions) (*metav1.PartialObjectMetadataList, error) {
	only, isOfOne := ctx.Value(listedWorkspace{}).(logicalcluster.Name)
	if u == "" || only == logicalcluster.Name(u) || !isOfOne && options.LabelSelector == "" {
		return nil, apierrors.NewInternalError(errors.New("exceeded max depth"))
	}
	return &metav1.PartialObjectMetadataList{ListMeta: metav1.ListMeta{ResourceVersion: "1"}}, nil
}

func (unlistableIn) Watch(context.Context, metav1.ListOptions) (watch.Interface, error) {
	return watch.NewRaceFreeFake(), nil
}

func TestIsLeftOut(t *testing.T) {
	tenants := &mirror.Workspaces{
		Names: func() []logicalcluster.Name { return []logicalcluster.Name{"a", "b"} },
		In: func(ctx context.Context, name logicalcluster.Name) context.Context {
			return context.WithValue(ctx, listedWorkspace{}, name)
		},
	}
	for reason, test := range map[string]struct {
		resource  unlistableIn
		workspace logicalcluster.Name
		want      bool
	}{
		"its own list fails":          {"a", "a", true},
		"a neighbour's list fails":    {"b", "a", false},
		"the last list did not ask":   {"b", "new", true},
		"the kind fails for everyone": {"", "a", false},
	} {
		t.Run(reason, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := &workspace{name: test.workspace, shard: &shard{}}
				w.shard.sources.Set(t.Context(), []provider.Kind{deployments}, func(provider.Kind) *mirror.Mirror[decide.Source] {
					return mirror.New(mirror.Config[decide.Source]{Source: mirror.FromResource(test.resource), Wildcard: true, Workspaces: tenants})
				})
				defer w.shard.sources.Stop()
				synctest.Wait()
				if got := w.isLeftOut(); got != test.want {
					t.Errorf("got %t", got)
				}
			})
		})
	}
}
