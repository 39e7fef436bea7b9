package main

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
)

// unplacedObjects, each of maxObjectBytes, make 120 MiB.
const unplacedObjects = 240

// unplacedMemory compares a new syncer's memory before and after a workspace has filled a namespace that is not placed.
func (b *bench) unplacedMemory(ctx context.Context) error {
	f, t := b.shared, b.shared.tenants[1]
	nothing := scheduling.PlacementSpec{NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"placed": "true"}}}
	if err := t.editSpec(ctx, sandbox.DefaultPlacement, nothing); err != nil {
		return err
	}
	if err := t.await(ctx, says(scheduling.ReasonNamespaceNoMatch)); err != nil {
		return err
	}
	without, err := b.memoryOfNewSyncer(ctx, f)
	if err != nil {
		return err
	}
	if err := t.createMany(ctx, unplacedObjects, maxObjectBytes, nil); err != nil {
		return err
	}
	with, err := b.memoryOfNewSyncer(ctx, f)
	if err == nil {
		b.report.compare("unplaced-peak", with.peak, without.peak)
	}
	return err
}

func (b *bench) memoryOfNewSyncer(ctx context.Context, f *fleet) (resident, error) {
	f.syncer.Stop()
	// The syncer applies no ConfigMap until it has listed them all.
	if err := errors.Join(f.syncer.Start(), f.tenants[0].sweep(ctx), b.idle(ctx)); err != nil {
		return resident{}, err
	}
	return residentOf(f.syncer)
}
