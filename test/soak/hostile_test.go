package soak_test

import (
	"context"
	"errors"
	"fmt"

	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	h "github.com/landfall-project/landfall/test/internal/harness"
)

var (
	hugePlacement, deepObject = h.Placement("huge"), h.Nest("deep")

	// harms last until the next calm.
	harms = []edit{
		{"many refused", (*tenant).putManyRefused},
		{"huge selector", (*tenant).putHugeSelector},
		{"hanging webhook", (*tenant).hangWebhook},
		{"deep object", (*tenant).putDeepObject},
	}
	hostileEdits = append(harms, edit{"calm", (*tenant).calm})
)

func (u *tenant) putManyRefused(ctx context.Context) error {
	const many = 50
	var errs []error
	for i := range many {
		errs = append(errs, u.put(ctx, h.Named("v1", "Service", fmt.Sprint("refused-", i)), true))
	}
	return errors.Join(errs...)
}

// putHugeSelector counts kcp's own refusal as done.
func (u *tenant) putHugeSelector(ctx context.Context) error {
	values := make([]any, 15000)
	for i := range values {
		values[i] = fmt.Sprint("not valid ", i)
	}
	p := manifest(hugePlacement, 1, false)
	p.Object["spec"] = map[string]any{"locationSelectors": []any{
		map[string]any{"matchExpressions": []any{map[string]any{"key": "region", "operator": "In", "values": values}}},
	}}
	if err := u.Client.Create(ctx, p); !apierrors.IsInvalid(err) {
		return client.IgnoreAlreadyExists(err)
	}
	return nil
}

// hangWebhook also edits, so that there are requests to hang.
func (u *tenant) hangWebhook(ctx context.Context) error {
	u.webhook.Answer(func(ctx context.Context, _ *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		<-ctx.Done()
		return nil
	})
	return u.putLasting(ctx)
}

func (u *tenant) putDeepObject(ctx context.Context) error {
	return client.IgnoreAlreadyExists(u.CreateNest(ctx, deepObject, h.UnlistableDepth))
}

// calm ends every harm but the refused objects, which have one right outcome.
func (u *tenant) calm(ctx context.Context) error {
	u.webhook.Answer(nil)
	return errors.Join(
		client.IgnoreNotFound(u.Client.Delete(ctx, manifest(deepObject, 1, false))),
		client.IgnoreNotFound(u.Client.Delete(ctx, manifest(hugePlacement, 1, false))))
}

func (u *tenant) doEveryHarm() {
	for _, harm := range harms {
		h.Eventually(u.T, harm.name, func(ctx context.Context) error { return harm.do(u, ctx) })
	}
}
