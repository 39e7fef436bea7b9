package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
)

// Each function that returns a press first brings a neighbour past one limit, and waits until its Placement says so.

const (
	invalidValues = 15_000
	stuckMoves    = 10
	// hangingObjects is more than one kind of a workspace may have in flight.
	hangingObjects = 20
)

// says accepts a status that has this text in a condition's reason or message.
func says(text string) check {
	return func(status *scheduling.PlacementStatus) bool {
		return slices.ContainsFunc(status.Conditions, func(c metav1.Condition) bool { return strings.Contains(c.Reason+": "+c.Message, text) })
	}
}

func (t *tenant) createMany(ctx context.Context, count, size int, labels map[string]string) error {
	return each(ctx, count, writers, func(ctx context.Context, i int) error { return t.create(ctx, objectName(i), size, labels) })
}

func (t *tenant) editSpec(ctx context.Context, placement string, spec scheduling.PlacementSpec) error {
	patch, err := json.Marshal(map[string]any{"spec": spec})
	if err != nil {
		return err
	}
	return t.client.Patch(ctx, &scheduling.Placement{ObjectMeta: metav1.ObjectMeta{Name: placement}}, client.RawPatch(types.MergePatchType, patch))
}

// overfill makes more objects, or larger ones, than the flag allows, and goes on editing them.
func (t *tenant) overfill(ctx context.Context, count, size int, flag string) (press, error) {
	if err := t.createMany(ctx, count, size, nil); err != nil {
		return nil, err
	}
	// The stride takes in both those that have a copy and those that are refused.
	return func(ctx context.Context, n int) error { return t.edit(ctx, objectName(n*37%count), size) }, t.await(ctx, says(flag))
}

// overselect keeps giving the Placement a new selector that is full of invalid values.
func (t *tenant) overselect(ctx context.Context) (press, error) {
	write := func(ctx context.Context, n int) error {
		values := make([]string, invalidValues)
		for i := range values {
			values[i] = fmt.Sprint("!", n+i)
		}
		return t.editSpec(ctx, sandbox.DefaultPlacement, scheduling.PlacementSpec{LocationSelectors: []metav1.LabelSelector{{
			MatchExpressions: []metav1.LabelSelectorRequirement{{Key: sandbox.RegionLabel, Operator: metav1.LabelSelectorOpIn, Values: values}},
		}}})
	}
	if err := write(ctx, 0); err != nil {
		return nil, err
	}
	return write, t.await(ctx, says("and the limit is"))
}

// overmove sends many Placements to a second target, which has no room for their objects.
func (b *bench) overmove(ctx context.Context, t *tenant) (press, error) {
	const spare, objects = "spare", 3
	in := func(region string) scheduling.PlacementSpec {
		return scheduling.PlacementSpec{LocationSelectors: []metav1.LabelSelector{{MatchLabels: map[string]string{sandbox.RegionLabel: region}}}}
	}
	if err := t.createMany(ctx, objects, 16, nil); err != nil {
		return nil, err
	}
	err := each(ctx, stuckMoves, 1, func(ctx context.Context, i int) error {
		p := &scheduling.Placement{ObjectMeta: metav1.ObjectMeta{Name: objectName(i)}, Spec: in(t.fleet.name)}
		if err := t.client.Create(ctx, p); err != nil {
			return err
		}
		return wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
			err := t.client.Get(ctx, client.ObjectKeyFromObject(p), p)
			return t.allSynced()(&p.Status), err
		})
	})
	if err != nil {
		return nil, err
	}
	target, err := t.fleet.join(ctx, spare, b.cluster)
	if err != nil {
		return nil, err
	}
	if _, err := target.StartSyncer(ctx, "--max-objects-per-workspace=1"); err != nil {
		return nil, err
	}
	queued := t.expect(says("at its limit of moves"))
	if err := each(ctx, stuckMoves, 1, func(ctx context.Context, i int) error { return t.editSpec(ctx, objectName(i), in(spare)) }); err != nil {
		return nil, err
	}
	_, err = queued.await(ctx)
	return func(ctx context.Context, n int) error { return t.edit(ctx, objectName(n%objects), 16) }, err
}

// hang gives each workspace more objects behind the webhook than it may have in flight.
func hang(ctx context.Context, tenants []*tenant) (press, error) {
	for _, t := range tenants {
		if t.objects.Load() > hangingObjects {
			continue
		}
		if err := t.createMany(ctx, hangingObjects, 16, hangingLabels); err != nil {
			return nil, err
		}
	}
	for _, t := range tenants {
		if err := t.await(ctx, says("at its limit of requests")); err != nil {
			return nil, err
		}
	}
	return func(ctx context.Context, n int) error {
		return tenants[n%len(tenants)].edit(ctx, objectName(n%hangingObjects), 16)
	}, nil
}
