package soak_test

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/sandbox/process"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

// leavingEdits take away what the hub knew of a workspace's volumes. Each waits out
// any outage, since the tenant could do nothing else with half of it done.
var leavingEdits = []edit{{"unbind", (*tenant).bindAgain}, {"new Placement", (*tenant).placeAgain}}

func (u *tenant) bindAgain(context.Context) error {
	u.causes = append(u.causes, cause{at: time.Now(), unbound: true})
	binding := h.Named("apis.kcp.io/v1alpha1", "APIBinding", provider.WorkloadExport).In("")
	return u.insist(u.awaitRemoval(binding), u.bind, u.putLasting)
}

func (u *tenant) placeAgain(context.Context) error {
	u.causes = append(u.causes, cause{at: time.Now(), left: east}, cause{at: time.Now(), left: west})
	return u.insist(u.awaitRemoval(h.Placement(sandbox.DefaultPlacement)), u.putPlacement)
}

// insist repeats each step until it works. One that never does fails the soak.
func (u *tenant) insist(steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := process.Await(u.T.Context(), "a step of "+u.name, 2*h.Patience, step); err != nil {
			u.T.Error(err)
			return err
		}
	}
	return nil
}

func (u *tenant) awaitRemoval(object h.Object) func(context.Context) error {
	return func(ctx context.Context) error {
		err := u.Client.Delete(ctx, manifest(object, 1, false))
		if apierrors.IsNotFound(err) {
			return nil
		}
		return errors.Join(errors.New(object.String()+" is still there"), err)
	}
}

func (u *tenant) bind(ctx context.Context) error {
	_, err := u.Account.Kubectl(ctx, "placement", "bind", u.Provider.Path, "--no-placement", "--kubeconfig", u.Account.Kubeconfig)
	return err
}

func (u *tenant) putPlacement(ctx context.Context) error {
	p := manifest(h.Placement(sandbox.DefaultPlacement), 1, false)
	p.Object["spec"] = map[string]any{"locationSelectors": []any{map[string]any{"matchLabels": map[string]any{sandbox.RegionLabel: u.selected}}}}
	return client.IgnoreAlreadyExists(u.Client.Create(ctx, p))
}
