package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

const (
	// copyStatus takes the generation, and the ready replicas.
	copyStatus = `{"status": {"observedGeneration": %d, "replicas": 1, "updatedReplicas": 1, "readyReplicas": %[2]d, "availableReplicas": %[2]d, "conditions": [
		{"type": "Available", "status": "True"}, {"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"}]}}`
	runningPod  = `{"status": {"phase": "Running", "containerStatuses": [{"name": "app", "ready": true, "state": {"running": {}}}]}}`
	crashingPod = `{"status": {"phase": "Running", "containerStatuses": [{"name": "app", "restartCount": 1,
		"state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": {"terminated": {"exitCode": 1, "reason": "Error"}}}]}}`
)

// running is a probe's copy with its one pod. The cluster has no controller or kubelet, so the benchmark writes their status.
type running struct {
	tenant  *tenant
	cluster kubernetes.Interface
	copied  *appsv1.Deployment
}

// statusLatency takes each probe, again and again, from ready to a crashing pod and back.
func (b *bench) statusLatency(ctx context.Context) error {
	sides := b.sides()
	sides[1].lanes = sides[1].lanes[:1] // The floor has no bucket to wait for.
	probes := make([][]running, len(sides))
	for i, s := range sides {
		for _, t := range s.lanes {
			probe, err := b.givePod(ctx, s, t)
			if err != nil {
				return err
			}
			probes[i] = append(probes[i], probe)
		}
	}
	if err := errors.Join(b.floor.relayStatus(ctx, b.abort), b.idle(ctx)); err != nil {
		return err
	}
	steps := []func(running) (timings, error){
		func(r running) (timings, error) { return r.setReady(ctx, 1) },
		func(r running) (timings, error) { return r.setReady(ctx, 0) },
		func(r running) (timings, error) { return r.setCrashing(ctx, true) },
		func(r running) (timings, error) { return r.setCrashing(ctx, false) },
	}
	// Each of Landfall's probes takes a step before any takes the next, so that their buckets refill.
	count, taken := max(1, b.Samples/2), 0
	for first := 0; first < count; first += len(probes[0]) {
		for _, step := range steps {
			for _, probe := range probes[0][:min(len(probes[0]), count-first)] {
				if err := pause(ctx, probe.tenant.untilBucketFull()); err != nil {
					return err
				}
				pair := []func() (timings, error){
					func() (timings, error) { return step(probe) },
					func() (timings, error) { return steps[taken%len(steps)](probes[1][0]) },
				}
				for _, i := range rand.Perm(len(pair)) { //nolint:gosec // No secret depends on it.
					took, err := pair[i]()
					if err := errors.Join(err, pause(ctx, gap)); err != nil {
						return err
					}
					b.report.addSamples(measureStatus, sides[i].name, took)
				}
				taken++
			}
		}
	}
	for _, name := range []string{"object", "healthy", "cause"} {
		b.report.compareSides(measureStatus, name, 50)
	}
	return nil
}

func (r running) setReady(ctx context.Context, replicas int64) (timings, error) {
	effects := map[string]expectation{
		"object": r.tenant.readyReplicas.expect(r.tenant, func(ready *int64) bool { return *ready == replicas }),
		"healthy": r.tenant.expect(func(status *scheduling.PlacementStatus) bool {
			return meta.IsStatusConditionTrue(status.Conditions, scheduling.ConditionHealthy) == (replicas > 0)
		}),
	}
	return timeUntil(ctx, effects, func() error {
		patch := fmt.Appendf(nil, copyStatus, r.copied.Generation, replicas)
		_, err := r.cluster.AppsV1().Deployments(r.copied.Namespace).Patch(ctx, probeName, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
		return err
	})
}

func (r running) setCrashing(ctx context.Context, crashes bool) (timings, error) {
	name, patch := "recovery", runningPod
	if crashes {
		name, patch = "cause", crashingPod
	}
	effect := r.tenant.records.expect(r.tenant, func(record *workload.SyncRecord) bool {
		return (record.Status.Health.Reason == workload.HealthReasonContainerFailing) == crashes
	})
	return timeUntil(ctx, map[string]expectation{name: effect}, func() error {
		_, err := r.cluster.CoreV1().Pods(r.copied.Namespace).Patch(ctx, probeName, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, "status")
		return err
	})
}
