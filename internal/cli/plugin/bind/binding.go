package bind

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kcp-dev/logicalcluster/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall-project/landfall/internal/cli/plugin/catalog"
	"github.com/landfall-project/landfall/internal/digest"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
)

// RefusedError means that kcp does not let the user bind an export. It gives
// the same answer for an export that does not exist.
type RefusedError struct {
	Path logicalcluster.Path
	Err  error
}

func (e *RefusedError) Error() string { return e.Err.Error() }
func (e *RefusedError) Unwrap() error { return e.Err }

type export struct {
	path   logicalcluster.Path
	name   string
	claims []kcp.Claim
}

// result is what was done to a binding. did is empty if nothing was.
type result struct{ binding, did string }

func (e export) boundBy(b *kcp.Binding) bool {
	return b.ExportName == e.name && (b.ExportPath == e.path || b.ExportCluster.Path() == e.path)
}

func (b *binder) providerPath(ctx context.Context, asked logicalcluster.Path) (logicalcluster.Path, error) {
	var bindings []*kcp.Binding
	err := until(ctx, func() (err error) {
		bindings, err = catalog.Bindings(ctx, b.client)
		return err
	})
	if err != nil {
		return asked, err
	}
	for _, binding := range bindings {
		if binding.ExportName != provider.PlacementExport {
			continue
		}
		if !asked.Empty() && !(export{path: asked, name: provider.PlacementExport}).boundBy(binding) {
			return asked, fmt.Errorf("this workspace is bound to the provider %s, and can have only one", binding.ExportPath)
		}
		return binding.ExportPath, nil
	}
	return cmp.Or(asked, logicalcluster.NewPath(provider.DefaultPath)), nil
}

// bind returns once the export is bound, its claims are in force and its resources are served.
func (b *binder) bind(ctx context.Context, e export) (result, error) {
	var (
		binding *kcp.Binding
		did     string
	)
	err := until(ctx, func() error {
		bindings, err := catalog.Bindings(ctx, b.client)
		if err != nil {
			return err
		}
		index := slices.IndexFunc(bindings, e.boundBy)
		if index < 0 {
			if err := b.create(ctx, e, bindings); err != nil {
				return err
			}
			did = "created"
			return notYet("the binding of %s is new", e.name)
		}
		binding = bindings[index]
		if !binding.Deleting && !all(e.claims, binding.Accepts) {
			if err := b.client.Accept(ctx, binding, e.claims); err != nil {
				return err
			}
			did = cmp.Or(did, "configured: claims accepted")
			return notYet("the claims of %s are newly accepted", e.name)
		}
		return inForce(binding, e.claims)
	})
	if err != nil {
		return result{}, err
	}
	return result{binding.Name, did}, until(ctx, func() error { return b.served(ctx, binding.Resources) })
}

func (b *binder) create(ctx context.Context, e export, existing []*kcp.Binding) error {
	var err error
	switch {
	case !slices.ContainsFunc(existing, func(other *kcp.Binding) bool { return other.Name == e.name }):
		err = b.client.Bind(ctx, e.path, e.name, e.claims)
	case e.name == provider.LocationsExport:
		// Every workspace with Locations has an export of this name.
		err = b.client.BindAs(ctx, e.name+"-"+digest.Of(8, e.path.String()), e.path, e.name, nil, kcp.Notes{})
	default:
		return fmt.Errorf("the APIBinding %s exists, and does not bind %s", e.name, e.path.Join(e.name))
	}
	if apierrors.IsForbidden(err) {
		return &RefusedError{e.path, err}
	}
	return err
}

func inForce(binding *kcp.Binding, claims []kcp.Claim) error {
	switch {
	case binding.Deleting:
		return notYet("the APIBinding %s is being deleted", binding.Name)
	case !binding.Bound:
		return notYet("the APIBinding %s is not bound: %s", binding.Name, cmp.Or(binding.Problem, "kcp has not said why"))
	case !all(claims, binding.Grants):
		return notYet("kcp has not applied the claims of the APIBinding %s: %s", binding.Name, cmp.Or(binding.Problem, "it has not said why"))
	}
	return nil
}

// served checks what the user's next kubectl command needs: discovery, and an answer for each resource.
func (b *binder) served(ctx context.Context, resources []schema.GroupResource) error {
	if len(resources) == 0 {
		return nil
	}
	kinds, err := catalog.Discover(ctx, b.client)
	if err != nil {
		return err
	}
	for _, resource := range resources {
		kind, found := kinds.ByResource(resource)
		if !found {
			return notYet("kcp does not serve %s yet", resource)
		}
		if _, err := b.client.Metadata.Resource(kind.Resource).List(ctx, metav1.ListOptions{Limit: 1}); err != nil {
			return fmt.Errorf("listing %s: %w", resource, err)
		}
	}
	return nil
}

func all(claims []kcp.Claim, holds func(kcp.Claim) bool) bool {
	return !slices.ContainsFunc(claims, func(claim kcp.Claim) bool { return !holds(claim) })
}
