package setup

import (
	"context"
	"errors"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/listguard"
)

// ensureListGuard puts the guard in force unless kcp has no need of it.
func (w *Workspace) ensureListGuard(ctx context.Context) error {
	var merges bool
	if err := await(ctx, "kcp to say how it patches lists", func() (err error) {
		merges, err = w.MergesLists(ctx, workload.GroupVersion)
		return err
	}); err != nil {
		return err
	}
	name := metav1.ObjectMeta{Name: listguard.Name}
	policy, binding := &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: name}, &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: name}
	switch {
	case !merges:
		w.Progress("Warning: tell your tenants: %s", listguard.Advice)
	case w.Features.ExportPolicies:
		return errors.Join(w.remove(ctx, binding), w.remove(ctx, policy))
	default:
		// This kcp ignores the guard. It is there for the moment when kcp is upgraded.
	}
	if err := w.ensure(ctx, policy, func() { policy.Spec = listguard.Policy() }); err != nil {
		return err
	}
	return w.ensure(ctx, binding, func() { binding.Spec = listguard.Binding() })
}
