package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox/process"
)

// DefaultPlacement is the Placement that bind creates unless told otherwise.
const DefaultPlacement = "default"

// CreateTenant creates a workspace for a user, who then runs kubectl placement
// bind with the given flags. It does not wait for the Placement: see AwaitPlacement.
func (p *Provider) CreateTenant(ctx context.Context, path, user string, bindFlags ...string) (*Workspace, error) {
	workspace, err := p.kcp.CreateWorkspace(ctx, path, user)
	if err != nil {
		return nil, err
	}
	if err := p.bind(ctx, workspace, bindFlags...); err != nil {
		return nil, err
	}
	return workspace, nil
}

func (p *Provider) bind(ctx context.Context, workspace *Workspace, flags ...string) error {
	bind := []string{"placement", "bind", p.Path, "--kubeconfig", workspace.Kubeconfig}
	_, err := workspace.Kubectl(ctx, slices.Concat(bind, flags)...)
	return err
}

// describePlacement returns a Placement's status, or why it cannot be read, even after ctx has ended.
func (w *Workspace) describePlacement(ctx context.Context, name string) string {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	placement, err := w.Placement(ctx, name)
	if err != nil {
		return err.Error()
	}
	status, err := yaml.Marshal(placement.Status)
	if err != nil {
		return err.Error()
	}
	return string(status)
}

// Placement reads a Placement.
func (w *Workspace) Placement(ctx context.Context, name string) (*scheduling.Placement, error) {
	client, err := dynamic.NewForConfig(w.Config)
	if err != nil {
		return nil, err
	}
	object, err := client.Resource(scheduling.GroupVersion.WithResource("placements")).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	var placement scheduling.Placement
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &placement); err != nil {
		return nil, fmt.Errorf("decoding the Placement %s: %w", name, err)
	}
	return &placement, nil
}

// AwaitPlacement waits until check accepts a Placement.
func (w *Workspace) AwaitPlacement(ctx context.Context, name string, check func(*scheduling.Placement) error) error {
	return process.Await(ctx, "the Placement "+name+" in "+w.Path, patience, func(ctx context.Context) error {
		placement, err := w.Placement(ctx, name)
		if err != nil {
			return err
		}
		return check(placement)
	})
}

// Ready is a check for AwaitPlacement. Just after an edit of a workload, it can
// still pass on the result of the revision before.
func Ready(placement *scheduling.Placement) error {
	ready := meta.FindStatusCondition(placement.Status.Conditions, scheduling.ConditionReady)
	if ready == nil || ready.ObservedGeneration != placement.Generation {
		return errors.New("the hub has not reported on it")
	}
	if ready.Status != metav1.ConditionTrue {
		return fmt.Errorf("it has Ready=%s (%s): %s", ready.Status, ready.Reason, ready.Message)
	}
	return nil
}
