package requests

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
)

// withdrawTimeout bounds the deletion of a request, which the hub would see to anyway.
const withdrawTimeout = 2 * time.Second

// RefusedError is a request's failure.
type RefusedError struct{ api.RequestStatus }

func (e RefusedError) Error() string { return string(e.Reason) + ": " + e.Message }

// Ask makes a request in a namespace, or in none if it is cluster-scoped, waits until it has its answer or ctx ends, and deletes it.
func Ask(ctx context.Context, c client.Client, namespace string, request api.Request) error {
	request.SetNamespace(namespace)
	request.SetGenerateName("request-")
	if err := c.Create(ctx, request); err != nil {
		return err
	}
	defer withdraw(ctx, c, request)
	// It polls, so that it needs no right to see other people's requests.
	delays := wait.Backoff{Duration: 20 * time.Millisecond, Factor: 1.15, Steps: 30, Cap: 500 * time.Millisecond}.DelayFunc()
	err := delays.Until(ctx, false, true, func(ctx context.Context) (bool, error) {
		err := c.Get(ctx, client.ObjectKeyFromObject(request), request)
		return request.Answer().IsFinal(), err
	})
	if answer := request.Answer(); err == nil && answer.Phase == api.PhaseFailed {
		return RefusedError{*answer}
	}
	return err
}

// withdraw also runs after an interrupt, so that no syncer acts on a request whose maker has given up.
func withdraw(ctx context.Context, c client.Client, request api.Request) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), withdrawTimeout)
	defer cancel()
	_ = c.Delete(ctx, request)
}
