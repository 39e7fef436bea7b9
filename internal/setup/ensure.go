package setup

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/landfall-project/landfall/internal/kcp"
)

// ensure creates an object or brings it up to date. change sees it as it is stored.
func (w *Workspace) ensure(ctx context.Context, object client.Object, change func()) error {
	return w.tryEnsure(ctx, object, func() error {
		change()
		return nil
	})
}

// tryEnsure is ensure for a change that can fail.
func (w *Workspace) tryEnsure(ctx context.Context, object client.Object, change func() error) error {
	key, value := client.ObjectKeyFromObject(object), reflect.ValueOf(object).Elem()
	return w.write(describe(object), func() (controllerutil.OperationResult, error) {
		// A read decodes on top of what is there, such as the last round's change.
		value.SetZero()
		object.SetNamespace(key.Namespace)
		object.SetName(key.Name)
		result, err := controllerutil.CreateOrUpdate(ctx, w.Client, object, change)
		if err != nil {
			return result, fmt.Errorf("writing the %s: %w", describe(object), err)
		}
		return result, nil
	})
}

// ensureExport is ensure for an APIExport. It returns once the export has an identity.
func (w *Workspace) ensureExport(ctx context.Context, name string, change func(*kcp.Offer) error) error {
	err := w.write("APIExport "+name, func() (controllerutil.OperationResult, error) { return w.EnsureExport(ctx, name, change) })
	if err != nil {
		return err
	}
	return await(ctx, "the APIExport "+name, func() error {
		export, err := w.GetExport(ctx, name)
		if err == nil && export.Identity == "" {
			return errors.New("kcp has given it no identity")
		}
		return err
	})
}

// write repeats a read and write that loses a race, and reports what it did.
func (w *Workspace) write(what string, attempt func() (controllerutil.OperationResult, error)) error {
	backoff := wait.Backoff{Steps: 30, Duration: 20 * time.Millisecond, Factor: 1.1, Jitter: 1}
	lostRace := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	return retry.OnError(backoff, lostRace, func() error {
		result, err := attempt()
		if err == nil && result != controllerutil.OperationResultNone {
			w.Progress("%s %s", what, result)
		}
		return err
	})
}

// remove deletes an object if it exists.
func (w *Workspace) remove(ctx context.Context, object client.Object) error {
	err := w.Get(ctx, client.ObjectKeyFromObject(object), object)
	if err == nil {
		err = w.Delete(ctx, object)
	}
	if err == nil {
		w.Progress("%s deleted", describe(object))
	} else if !apierrors.IsNotFound(err) {
		return fmt.Errorf("deleting the %s: %w", describe(object), err)
	}
	return nil
}

func describe(object client.Object) string {
	kind := reflect.TypeOf(object).Elem().Name()
	if object.GetNamespace() == "" {
		return kind + " " + object.GetName()
	}
	return kind + " " + object.GetNamespace() + "/" + object.GetName()
}

// await polls until check passes. If ctx ends first, it returns check's last complaint.
func await(ctx context.Context, what string, check func() error) error {
	var last error
	err := wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, func(context.Context) (bool, error) {
		err := check()
		if last == nil || ctx.Err() == nil {
			last = err
		}
		return err == nil, nil
	})
	if err != nil {
		return fmt.Errorf("gave up waiting for %s: %w", what, last)
	}
	return nil
}
