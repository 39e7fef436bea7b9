package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/openapi"
	"github.com/landfall-project/landfall/internal/provider"
)

// ErrNotBound means that the workspace serves no Placements and records.
var ErrNotBound = errors.New("this workspace is not bound to a Landfall provider")

// Read returns the kinds of a workspace that is bound, and says of each whether it is synced.
func Read(ctx context.Context, client *kcp.Client) (Catalog, error) {
	var (
		kinds    Catalog
		bindings []*kcp.Binding
		known    bool
		group    errgroup.Group
	)
	group.Go(func() (err error) {
		kinds, err = Discover(ctx, client)
		return err
	})
	group.Go(func() (err error) {
		bindings, err = Bindings(ctx, client)
		if known = err == nil; apierrors.IsForbidden(err) {
			return nil
		}
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if _, found := kinds.ByResource(provider.SyncRecords); !found {
		return nil, ErrNotBound
	}
	var bound []schema.GroupResource
	for _, binding := range bindings {
		if binding.ExportName == provider.WorkloadExport {
			bound = append(bound, binding.Resources...)
		}
	}
	for i, kind := range kinds {
		kinds[i].Sync = classify(kind, bound, known)
	}
	return kinds, nil
}

// Bindings lists the workspace's APIBindings, which their owner may have given any name.
func Bindings(ctx context.Context, client *kcp.Client) ([]*kcp.Binding, error) {
	list, err := client.Bindings().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing APIBindings: %w", err)
	}
	bindings := make([]*kcp.Binding, len(list.Items))
	for i := range list.Items {
		bindings[i] = kcp.BindingFrom(&list.Items[i])
	}
	return bindings, nil
}

// Discover returns the kinds that can be listed, sorted, and leaves their Sync unset.
// A group that does not answer is an error: its objects would be overlooked.
func Discover(ctx context.Context, client *kcp.Client) (Catalog, error) {
	config := client.Config()
	config.WarningHandlerWithContext = rest.NoWarnings{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return cancellable{ctx, next} })
	server, err := openapi.Discover(config)
	if err != nil {
		return nil, err
	} else if server.Incomplete != nil {
		return nil, fmt.Errorf("listing the resources of %s: %w", config.Host, server.Incomplete)
	}
	var kinds Catalog
	for _, resource := range server.Catalog {
		// The preferred version comes first.
		if _, found := kinds.ByResource(resource.GroupResource()); !found && slices.Contains(resource.Verbs, "list") {
			kinds = append(kinds, Kind{
				GroupKind:   schema.GroupKind{Group: resource.Group, Kind: resource.Kind},
				Resource:    resource.GroupResource().WithVersion(resource.Version),
				ShortNames:  resource.ShortNames,
				Namespaced:  resource.Namespaced,
				Placeholder: slices.Contains(resource.Categories, provider.PlaceholderCategory),
			})
		}
	}
	slices.SortFunc(kinds, func(a, b Kind) int { return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind)) })
	return kinds, nil
}

// cancellable gives a context to the discovery client, which takes none.
type cancellable struct {
	ctx  context.Context //nolint:containedctx // It lives for one call of Discover.
	next http.RoundTripper
}

func (c cancellable) RoundTrip(request *http.Request) (*http.Response, error) {
	return c.next.RoundTrip(request.WithContext(c.ctx))
}
