package main

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
)

// watchFrom asks for a watch that outlasts any run. A server would end it after 30 to 60 minutes.
func watchFrom(resourceVersion string) metav1.ListOptions {
	return metav1.ListOptions{ResourceVersion: resourceVersion, TimeoutSeconds: new(int64(24 * 60 * 60))}
}

// watchRecords watches every workspace's records from now on, as the hub.
func (fl *floor) watchRecords(ctx context.Context) (watch.Interface, error) {
	var list workload.SyncRecordList
	if err := fl.hub.List(kcp.Everywhere(ctx), &list, client.Limit(1)); err != nil {
		return nil, err
	}
	return fl.hub.Watch(kcp.Everywhere(ctx), &workload.SyncRecordList{}, &client.ListOptions{Raw: new(watchFrom(list.ResourceVersion))})
}

// follow hands each event's object to handle. It always ends with an error.
func follow[T client.Object](w watch.Interface, handle func(T) error) error {
	defer w.Stop()
	for event := range w.ResultChan() {
		object, ok := event.Object.(T)
		if !ok {
			return fmt.Errorf("the floor's watch: %v", event.Object)
		}
		if err := handle(object); err != nil {
			return err
		}
	}
	return errors.New("the floor's watch has ended")
}

// relay carries each edit of a probe to its Placement until ctx ends, or it calls fail.
func (fl *floor) relay(ctx context.Context, fail func(error)) error {
	probes := fl.syncer.Dynamic.Resource(deployments)
	list, err := probes.List(kcp.Everywhere(ctx), metav1.ListOptions{})
	if err != nil {
		return err
	}
	edits, err := probes.Watch(kcp.Everywhere(ctx), watchFrom(list.GetResourceVersion()))
	if err != nil {
		return err
	}
	records, err := fl.watchRecords(ctx)
	if err != nil {
		return err
	}
	go func() {
		fail(follow(edits, func(probe *unstructured.Unstructured) error { return fl.relayEdit(ctx, probe) }))
	}()
	go func() {
		fail(follow(records, func(record *workload.SyncRecord) error {
			return fl.writeStatus(ctx, logicalcluster.From(record), func(status *scheduling.PlacementStatus) { show(status, record) })
		}))
	}()
	return nil
}

// relayed is a probe and its record as the floor last saw them.
type relayed struct {
	sync.Mutex
	source *unstructured.Unstructured
	record *workload.SyncRecord
}

func (fl *floor) relayEdit(ctx context.Context, probe *unstructured.Unstructured) (err error) {
	last := fl.probes[logicalcluster.From(probe)]
	last.Lock()
	defer last.Unlock()
	var version string
	if last.source != nil {
		if last.source.GetGeneration() == probe.GetGeneration() {
			return nil // The floor has written its status.
		}
		version = last.record.ResourceVersion
	}
	last.source = probe
	last.record, err = fl.sync(ctx, deployments, probe, version)
	return err
}

// show puts one record's result in a status whose other objects are synced.
func show(status *scheduling.PlacementStatus, record *workload.SyncRecord) {
	target := &status.Targets[0]
	counts := workload.Counts{Total: status.Counts.Total, Synced: status.Counts.Total}
	ready := metav1.Condition{Type: scheduling.ConditionReady, Status: metav1.ConditionTrue, Reason: string(record.Status.State), ObservedGeneration: status.ObservedGeneration}
	target.Errors = nil
	if e := record.Status.Error; e != nil {
		counts.Synced, counts.Failed = counts.Total-1, 1
		ready.Status, ready.Message = metav1.ConditionFalse, e.Message
		target.Errors = []scheduling.ObjectError{{Object: record.Spec.Object, Operation: e.Operation, Reason: e.Reason, Actor: e.Actor, Message: e.Message, Since: e.Since}}
	}
	status.Counts, target.Counts = &counts, counts
	meta.SetStatusCondition(&status.Conditions, ready)
	if health := record.Status.Health; health != nil {
		healthy := metav1.Condition{Type: scheduling.ConditionHealthy, Status: metav1.ConditionFalse, Reason: string(health.Status), ObservedGeneration: status.ObservedGeneration}
		if health.Status == workload.HealthCurrent {
			healthy.Status = metav1.ConditionTrue
		}
		meta.SetStatusCondition(&status.Conditions, healthy)
	}
}
