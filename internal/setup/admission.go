package setup

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landfall-project/landfall/internal/admission"
	"github.com/landfall-project/landfall/internal/listguard"
	"github.com/landfall-project/landfall/internal/provider"
)

func admissionSecret() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: provider.HubNamespace, Name: admission.SecretName}}
}

// Admission says what to do about the hub's admission endpoint. The zero Admission leaves it as it is.
type Admission struct {
	// URL is where kcp is to call it.
	URL *url.URL
	// Remove has kcp call it no longer.
	Remove bool
}

func (w *Workspace) ensureAdmission(ctx context.Context, wanted Admission) (err error) {
	switch secret := admissionSecret(); {
	case wanted.Remove:
		err = w.remove(ctx, secret)
	case wanted.URL != nil:
		err = w.tryEnsure(ctx, secret, func() error { return admission.Store(secret, wanted.URL) })
	}
	if err != nil {
		return err
	}
	return w.ensureWebhooks(ctx)
}

// ensureWebhooks makes the webhook configurations agree with the endpoint's settings and the imported kinds.
func (w *Workspace) ensureWebhooks(ctx context.Context) error {
	check := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: admission.CheckConfiguration}}
	merge := &admissionv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: admission.MergeConfiguration}}
	offer := &admissionv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: admission.OfferConfiguration}}
	secret := admissionSecret()
	if err := w.Get(ctx, client.ObjectKeyFromObject(secret), secret); apierrors.IsNotFound(err) {
		return errors.Join(w.remove(ctx, check), w.remove(ctx, merge), w.remove(ctx, offer))
	} else if err != nil {
		return fmt.Errorf("reading the %s: %w", describe(admissionSecret()), err)
	}
	settings, err := admission.Load(secret)
	if err != nil {
		return err
	}
	// The kinds are read after each configuration, so that a concurrent join's are seen or cause a conflict.
	ensureForKinds := func(configuration client.Object, set func([]provider.Kind)) error {
		return w.tryEnsure(ctx, configuration, func() error {
			kinds, err := w.importedKinds(ctx)
			set(kinds)
			return err
		})
	}
	if err := errors.Join(
		w.ensure(ctx, offer, func() { offer.Webhooks = settings.OfferWebhooks() }),
		ensureForKinds(check, func(kinds []provider.Kind) {
			check.Webhooks = admission.CheckWebhooks(settings.ClientConfig(admission.Everywhere, admission.Check), kinds)
		}),
	); err != nil {
		return err
	}
	// A kcp that needs no guard needs no help with merges either.
	if err := w.Get(ctx, client.ObjectKey{Name: listguard.Name}, &admissionv1.ValidatingAdmissionPolicy{}); apierrors.IsNotFound(err) {
		return w.remove(ctx, merge)
	} else if err != nil {
		return fmt.Errorf("reading the policy %s: %w", listguard.Name, err)
	}
	return ensureForKinds(merge, func(kinds []provider.Kind) { merge.Webhooks = settings.MergeWebhooks(kinds) })
}
