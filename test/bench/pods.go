package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landfall-project/landfall/internal/mirror"
)

// podMirrors is a tenant's watch of its pods. To list them again and again would load kcp beside the samples.
type podMirrors struct {
	tenant *tenant
	cache  *mirror.Mirror[podState]
}

type podState struct {
	image string
	ready bool
}

func watchPods(ctx context.Context, t *tenant) podMirrors {
	cache := mirror.New(mirror.Config[podState]{
		Source: mirror.FromResource(t.client.Dynamic.Resource(corev1.SchemeGroupVersion.WithResource("pods"))),
		Convert: func(object client.Object) *podState {
			var pod corev1.Pod
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.(*unstructured.Unstructured).Object, &pod); err != nil || len(pod.Spec.Containers) == 0 {
				return &podState{}
			}
			return &podState{pod.Spec.Containers[0].Image, slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
				return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
			})}
		},
	})
	go cache.Run(ctx)
	return podMirrors{t, cache}
}

// await returns once the workspace has so many ready pods of an image, and no other.
func (p podMirrors) await(ctx context.Context, count int, image string) error {
	var total, wanted int
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		total, wanted = 0, 0
		for _, pod := range p.cache.All() {
			if total++; *pod == (podState{image, true}) {
				wanted++
			}
		}
		return p.cache.State().Current && total == count && wanted == count, p.tenant.fleet.group.Err()
	})
	if err != nil {
		return fmt.Errorf("%s should have %d ready pods of %s, and has %d among %d pods: %w", p.tenant.path, count, image, wanted, total, err)
	}
	return nil
}
