package bind

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
)

// ErrNoAnswer means that the Placement is stored, and the time ran out before the hub judged it.
var ErrNoAnswer = errors.New("the hub has not scheduled the Placement")

// place creates or edits the Placement, and returns its generation.
func (b *binder) place(ctx context.Context, edit *Edit) (int64, error) {
	var (
		p      *scheduling.Placement
		result controllerutil.OperationResult
	)
	err := until(ctx, func() (err error) {
		p = &scheduling.Placement{ObjectMeta: metav1.ObjectMeta{Name: edit.Name}}
		result, err = controllerutil.CreateOrPatch(ctx, b.client, p, func() error {
			if p.DeletionTimestamp != nil {
				return notYet("it is still being deleted")
			}
			if edit.Change != nil {
				edit.Change(&p.Spec)
			}
			return nil
		})
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("writing the Placement %s: %w", edit.Name, err)
	}
	b.report("placement/" + edit.Name + " " + asKubectlSays(result))
	return p.Generation, nil
}

func asKubectlSays(result controllerutil.OperationResult) string {
	if result == controllerutil.OperationResultUpdated {
		return "configured"
	}
	return string(result)
}

func (b *binder) awaitScheduled(ctx context.Context, name string, generation int64) error {
	var refusal error
	started := time.Now()
	err := until(ctx, func() error {
		p := &scheduling.Placement{}
		if err := b.client.Get(ctx, client.ObjectKey{Name: name}, p); err != nil {
			return fmt.Errorf("reading the Placement %s: %w", name, err)
		}
		scheduled := meta.FindStatusCondition(p.Status.Conditions, scheduling.ConditionScheduled)
		switch {
		case scheduled == nil || scheduled.ObservedGeneration < generation || scheduled.Status == metav1.ConditionUnknown:
			return notYetError{ErrNoAnswer}
		case scheduled.Status == metav1.ConditionTrue:
			b.report("placement/" + name + " scheduled" + onActiveTarget(p))
			return nil
		}
		refusal = fmt.Errorf("the Placement %s is not scheduled: %s: %s", name, scheduled.Reason, scheduled.Message)
		// A change of bindings leaves the generation as it is, so this answer may be from before it.
		if b.changed && time.Since(started) < cacheLag {
			return notYetError{refusal}
		}
		return refusal
	})
	switch {
	case err == nil || !errors.Is(ctx.Err(), context.DeadlineExceeded):
		return err
	case refusal != nil:
		return refusal
	}
	return ErrNoAnswer
}

func onActiveTarget(p *scheduling.Placement) string {
	for _, target := range p.Status.Targets {
		if target.Role == scheduling.RoleActive {
			return " on " + target.Name
		}
	}
	return ""
}
