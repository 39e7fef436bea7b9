package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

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

// floorSync is the floor's first sync, which stops halfway for Landfall's. It reads
// the main fleet's objects, but writes in the floor's own workspaces, since the main
// fleet's hub would have to read any records made there.
type floorSync struct {
	// left holds the objects that are still to be synced, by workspace of the main fleet.
	left [][]*unstructured.Unstructured
	// done holds the others, under names that are unique.
	done      []*unstructured.Unstructured
	listing   time.Duration
	firstHalf synced
}

func (b *bench) startFloorSync(ctx context.Context) error {
	source, _, err := b.main.asSyncer(ctx)
	if err != nil {
		return err
	}
	if err := b.idle(ctx); err != nil {
		return err
	}
	s, started := &b.floorSync, time.Now()
	if s.left, err = listObjects(ctx, source); err != nil {
		return err
	}
	s.listing = time.Since(started)
	s.firstHalf, err = b.syncByFloor(ctx, (len(s.left)+1)/2)
	return err
}

func (b *bench) endFloorSync(ctx context.Context) error {
	if err := b.idle(ctx); err != nil {
		return err
	}
	first := b.floorSync.firstHalf
	second, err := b.syncByFloor(ctx, len(b.floorSync.left))
	if err != nil {
		return err
	}
	whole := synced{objects: first.objects + second.objects, took: b.floorSync.listing + first.took + second.took}
	if whole.objects != b.Objects {
		return fmt.Errorf("the floor has synced %d of %d objects", whole.objects, b.Objects)
	}
	b.report.compare("first-sync", b.main.firstSync.perSecond(), whole.perSecond())
	if second.objects > 0 {
		b.report.compare("floor-drift", second.perSecond(), first.perSecond())
	}
	return nil
}

func (b *bench) concurrency() int { return min(atOnce, atOncePerWorkspace*b.Workspaces) }

// applyOnly copies the floor's objects once more, and tells nobody.
func (b *bench) applyOnly(ctx context.Context) error {
	into, objects := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "applied-only"}}, b.floorSync.done
	_, err := b.cluster.Client.CoreV1().Namespaces().Create(ctx, into, metav1.CreateOptions{})
	if err := errors.Join(err, b.idle(ctx)); err != nil {
		return err
	}
	started := time.Now()
	err = each(ctx, len(objects), b.concurrency(), func(ctx context.Context, i int) error { return b.floor.apply(ctx, configMaps, objects[i], into.Name) })
	if err == nil {
		bare, landfall := synced{objects: len(objects), took: b.floorSync.listing + time.Since(started)}, b.main.firstSync
		b.report.compare("first-copies", float64(landfall.objects)/landfall.copying.Seconds(), bare.perSecond())
	}
	return err
}

// listObjects returns a fleet's objects, by workspace.
func listObjects(ctx context.Context, source *kcp.Client) ([][]*unstructured.Unstructured, error) {
	listed := map[logicalcluster.Name][]*unstructured.Unstructured{}
	for options := (metav1.ListOptions{Limit: pageSize}); ; {
		page, err := source.Dynamic.Resource(configMaps).List(kcp.Everywhere(ctx), options)
		if err != nil {
			return nil, err
		}
		for i := range page.Items {
			if object := &page.Items[i]; strings.HasPrefix(object.GetName(), objectPrefix) {
				listed[logicalcluster.From(object)] = append(listed[logicalcluster.From(object)], object)
			}
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return slices.Collect(maps.Values(listed)), nil
		}
	}
}

// syncByFloor syncs the objects of so many workspaces, which take turns, and writes one status for each.
func (b *bench) syncByFloor(ctx context.Context, workspaces int) (synced, error) {
	batch := b.floorSync.left[:workspaces]
	b.floorSync.left = b.floorSync.left[workspaces:]
	turns, marks := make([][]*unstructured.Unstructured, b.perWorkspace()), map[*tenant]int{}
	for i, objects := range batch {
		host := b.host.tenants[i%len(b.host.tenants)]
		marks[host] = cmp.Or(marks[host], b.floor.placements[host.cluster].written) + 1
		for turn, object := range objects {
			object.SetName(logicalcluster.From(object).String() + "-" + object.GetName())
			object.SetAnnotations(map[string]string{logicalcluster.AnnotationKey: host.cluster.String()})
			turns[turn] = append(turns[turn], object)
		}
	}
	objects := slices.Concat(turns...)
	b.floorSync.done = append(b.floorSync.done, objects...)

	// A tenant can see the last write before the floor has the answer, whose version it needs later.
	writeCtx := ctx
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	records, err := b.floor.watchRecords(ctx)
	if err != nil {
		return synced{}, err
	}
	go func() { fail(b.floor.showProgress(writeCtx, records, b.perWorkspace(), fail)) }()

	started := time.Now()
	err = each(ctx, len(objects), b.concurrency(), func(ctx context.Context, i int) error {
		_, err := b.floor.sync(ctx, configMaps, objects[i], "")
		return err
	})
	for host, mark := range marks {
		if err == nil {
			err = host.await(ctx, func(status *scheduling.PlacementStatus) bool { return status.Display.Synced == floorMark(mark) })
		}
	}
	return synced{objects: len(objects), took: time.Since(started)}, cmp.Or(context.Cause(ctx), err)
}

// showProgress writes a Placement's status each time that its workspace has so many more records.
func (fl *floor) showProgress(ctx context.Context, records watch.Interface, every int, fail func(error)) error {
	seen := map[logicalcluster.Name]int{}
	return follow(records, func(record *workload.SyncRecord) error {
		workspace := logicalcluster.From(record)
		if seen[workspace]++; seen[workspace]%every == 0 {
			// The workspaces finish together, and the hub too writes several at once.
			go func() {
				if err := fl.writeStatus(ctx, workspace, func(*scheduling.PlacementStatus) {}); err != nil {
					fail(err)
				}
			}()
		}
		return nil
	})
}
