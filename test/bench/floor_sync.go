package main

import (
	"context"
	"fmt"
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

// syncByFloor does half of the floor's first sync. In all, the floor takes as many
// objects to the cluster as the main fleet has, by going over its own in rounds, each
// under new names. The main fleet's hub would have to read any records made there.
func (b *bench) syncByFloor(ctx context.Context) error {
	if err := b.idle(ctx); err != nil {
		return err
	}
	rounds := (b.Workspaces/len(b.host.tenants) + 1) / 2
	took, err := b.floor.firstSync(ctx, b.host, batch{
		label: fmt.Sprint(floorName, len(b.floorHalves)), rounds: rounds, perWorkspace: b.perWorkspace(),
		atOnce: min(atOnce, atOncePerWorkspace*b.Workspaces),
	})
	if err != nil {
		return err
	}
	if b.floorHalves = append(b.floorHalves, synced{objects: rounds * b.perWorkspace() * len(b.host.tenants), took: took}); len(b.floorHalves) == 2 {
		first, second := b.floorHalves[0], b.floorHalves[1]
		whole := synced{objects: first.objects + second.objects, took: first.took + second.took}
		b.report.compare("first-sync", b.main.firstSync.perSecond(), whole.perSecond())
		b.report.compare("floor-drift", second.perSecond(), first.perSecond())
	}
	return nil
}

// batch is work for the floor. Each round lists the fleet's objects, syncs them, and writes each Placement once.
type batch struct {
	label                        string
	rounds, perWorkspace, atOnce int
}

func (fl *floor) firstSync(ctx context.Context, f *fleet, work batch) (time.Duration, error) {
	// A tenant can see the last write before the floor has the answer, whose version it needs later.
	writeCtx := ctx
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	records, err := fl.watchRecords(ctx)
	if err != nil {
		return 0, err
	}
	// Each write adds a mark, so the last shows that all are done, whatever their order.
	marks := func(count int) string { return work.label + strings.Repeat("+", count) }
	addMark := func(status *scheduling.PlacementStatus) {
		status.Display.Synced = marks(1 + strings.Count(status.Display.Synced, "+")%work.rounds)
	}
	go func() {
		seen := map[logicalcluster.Name]int{}
		fail(follow(records, func(record *workload.SyncRecord) error {
			workspace := logicalcluster.From(record)
			if seen[workspace]++; seen[workspace]%work.perWorkspace == 0 {
				// The workspaces finish together, and the hub too writes several at once.
				go func() {
					if err := fl.writeStatus(writeCtx, workspace, addMark); err != nil {
						fail(err)
					}
				}()
			}
			return nil
		}))
	}()

	started := time.Now()
	if err := fl.syncAll(ctx, work); err != nil {
		fail(err)
	}
	ended, err := f.awaitAll(ctx, func(t *tenant) expectation {
		return t.expect(func(status *scheduling.PlacementStatus) bool { return status.Display.Synced == marks(work.rounds) })
	})
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return ended.Sub(started), err
}

// syncAll lists for every round first, so that no round waits for the end of another.
func (fl *floor) syncAll(ctx context.Context, work batch) error {
	var objects []*unstructured.Unstructured
	for round := range work.rounds {
		listed, err := fl.list(ctx, work.perWorkspace)
		if err != nil {
			return err
		}
		for _, object := range listed {
			object.SetName(fmt.Sprintf("%s-%d-%s", work.label, round, object.GetName()))
		}
		objects = append(objects, listed...)
	}
	return each(ctx, len(objects), work.atOnce, func(ctx context.Context, i int) error {
		_, err := fl.sync(ctx, configMaps, objects[i], "")
		return err
	})
}

// list returns the fleet's objects, with the workspaces taking turns.
func (fl *floor) list(ctx context.Context, perWorkspace int) ([]*unstructured.Unstructured, error) {
	turns, listed := make([][]*unstructured.Unstructured, perWorkspace), map[logicalcluster.Name]int{}
	for options := (metav1.ListOptions{Limit: pageSize}); ; {
		page, err := fl.syncer.Dynamic.Resource(configMaps).List(kcp.Everywhere(ctx), options)
		if err != nil {
			return nil, err
		}
		for i := range page.Items {
			if object := &page.Items[i]; strings.HasPrefix(object.GetName(), objectPrefix) {
				workspace := logicalcluster.From(object)
				turns[listed[workspace]] = append(turns[listed[workspace]], object)
				listed[workspace]++
			}
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return slices.Concat(turns...), nil
		}
	}
}
