package main

import (
	"context"
	"errors"
	"strings"

	"github.com/kcp-dev/logicalcluster/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
)

// relayStatus carries the status of each probe's copy and pod to its workspace until ctx ends, or it calls fail.
func (fl *floor) relayStatus(ctx context.Context, fail func(error)) error {
	return errors.Join(
		fl.followCluster(ctx, deployments, fail, fl.relayCopy),
		fl.followCluster(ctx, corev1.SchemeGroupVersion.WithResource("pods"), fail, fl.relayPod))
}

func (fl *floor) followCluster(ctx context.Context, resource schema.GroupVersionResource, fail func(error), relay func(context.Context, *relayed, *unstructured.Unstructured) error) error {
	list, err := fl.cluster.Resource(resource).List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return err
	}
	options := watchFrom(list.GetResourceVersion())
	options.LabelSelector = sideLabel + "=" + floorName
	changes, err := fl.cluster.Resource(resource).Watch(ctx, options)
	if err != nil {
		return err
	}
	go func() {
		fail(follow(changes, func(changed *unstructured.Unstructured) error {
			workspace := logicalcluster.Name(strings.TrimPrefix(changed.GetNamespace(), floorNamespace("")))
			probe := fl.probes[workspace]
			probe.Lock()
			defer probe.Unlock()
			return relay(kcp.In(ctx, workspace), probe, changed)
		}))
	}()
	return nil
}

// relayCopy writes the record and the object's status at once, so that neither waits for the other.
func (fl *floor) relayCopy(ctx context.Context, probe *relayed, copied *unstructured.Unstructured) error {
	health := workload.Health{Status: workload.HealthInProgress}
	if ready, _, _ := unstructured.NestedInt64(copied.Object, "status", "readyReplicas"); ready > 0 {
		health.Status = workload.HealthCurrent
	}
	recorded := make(chan error)
	go func() { recorded <- fl.recordHealth(ctx, probe, health) }()
	probe.source.Object["status"] = copied.Object["status"]
	written, err := fl.syncer.Dynamic.Resource(deployments).Namespace(namespace).UpdateStatus(ctx, probe.source, metav1.UpdateOptions{})
	if err == nil {
		probe.source = written
	}
	return errors.Join(err, <-recorded)
}

func (fl *floor) relayPod(ctx context.Context, probe *relayed, pod *unstructured.Unstructured) error {
	health := workload.Health{Status: workload.HealthInProgress}
	containers, _, _ := unstructured.NestedSlice(pod.Object, "status", "containerStatuses")
	for _, container := range containers {
		if reason, waits, _ := unstructured.NestedString(container.(map[string]any), "state", "waiting", "reason"); waits {
			health.Reason, health.Message = workload.HealthReasonContainerFailing, reason
		}
	}
	return fl.recordHealth(ctx, probe, health)
}

func (fl *floor) recordHealth(ctx context.Context, probe *relayed, health workload.Health) error {
	probe.record.Status.Health = &health
	return fl.syncer.Update(ctx, probe.record)
}
