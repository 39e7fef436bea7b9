package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
)

// The syncer's limits, with its default of 16 workers, for objects of one kind.
const (
	atOnce             = 12
	atOncePerWorkspace = 4
	pageSize           = 250
)

// syncByFloor takes the main fleet's objects to the cluster once more, as new copies with new records.
func (b *bench) syncByFloor(ctx context.Context) error {
	b.main.stop()
	fl, err := b.newFloor(ctx, b.main)
	if err != nil {
		return err
	}
	if err := b.idle(ctx); err != nil {
		return err
	}
	took, err := fl.firstSync(ctx, b.main, b.perWorkspace())
	if err != nil {
		return err
	}
	b.report.compare("first-sync", float64(b.Objects)/b.mainSync.took.Seconds(), float64(b.Objects)/took.Seconds())
	if err := b.main.start(); err != nil {
		return err
	}
	return b.main.tenants[0].sweep(ctx)
}

func (fl *floor) firstSync(ctx context.Context, f *fleet, perWorkspace int) (time.Duration, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	records, err := fl.watchRecords(ctx)
	if err != nil {
		return 0, err
	}
	go func() {
		seen := map[logicalcluster.Name]int{}
		fail(follow(records, func(record *workload.SyncRecord) error {
			workspace := logicalcluster.From(record)
			if seen[workspace]++; seen[workspace] == perWorkspace {
				// The workspaces finish together, and the hub too writes several at once.
				go func() {
					if err := fl.writeStatus(ctx, workspace, func(status *scheduling.PlacementStatus) { status.Display.Synced = floorName }); err != nil {
						fail(err)
					}
				}()
			}
			return nil
		}))
	}()

	started := time.Now()
	if err := fl.syncAll(ctx, perWorkspace); err != nil {
		fail(err)
	}
	ended, err := f.awaitAll(ctx, func(t *tenant) expectation {
		return t.expect(func(status *scheduling.PlacementStatus) bool { return status.Display.Synced == floorName })
	})
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return ended.Sub(started), err
}

// syncAll lists the objects, and syncs them with the workspaces taking turns.
func (fl *floor) syncAll(ctx context.Context, perWorkspace int) error {
	rounds := make([][]*unstructured.Unstructured, perWorkspace)
	listed, slots := map[logicalcluster.Name]int{}, map[logicalcluster.Name]chan struct{}{}
	for options := (metav1.ListOptions{Limit: pageSize}); ; {
		page, err := fl.syncer.Dynamic.Resource(configMaps).List(kcp.Everywhere(ctx), options)
		if err != nil {
			return err
		}
		for i := range page.Items {
			if object := &page.Items[i]; strings.HasPrefix(object.GetName(), objectPrefix) {
				workspace := logicalcluster.From(object)
				rounds[listed[workspace]] = append(rounds[listed[workspace]], object)
				listed[workspace]++
			}
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			break
		}
	}
	for workspace := range listed {
		slots[workspace] = make(chan struct{}, atOncePerWorkspace)
	}
	objects := slices.Concat(rounds...)
	return each(ctx, len(objects), atOnce, func(ctx context.Context, i int) error {
		slot := slots[logicalcluster.From(objects[i])]
		slot <- struct{}{}
		defer func() { <-slot }()
		_, err := fl.sync(ctx, configMaps, objects[i], "")
		return err
	})
}
