// Package health says whether a copy is running and, where it is not, finds the
// cause that a tenant cannot look up. Its messages are the cluster's: callers redact them.
package health

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
)

var podOwners = []schema.GroupKind{
	copies.DeploymentKind,
	copies.StatefulSetKind,
	{Group: "apps", Kind: "DaemonSet"},
	{Group: "apps", Kind: "ReplicaSet"},
	copies.JobKind,
}

// Assess returns a copy's health as far as the copy itself tells, and an Inquiry
// if its pods or Events could tell more.
func Assess(object *unstructured.Unstructured) (workload.Health, *Inquiry) {
	kind := object.GroupVersionKind().GroupKind()
	if finished := Finished(object); finished != nil {
		return *finished, nil
	}
	result, err := status.Compute(object)
	if err != nil {
		return workload.Health{Status: workload.HealthUnknown, Message: "its status cannot be read"}, nil
	}
	health := workload.Health{Status: workload.HealthStatus(result.Status)}
	if health.Status != workload.HealthCurrent {
		health.Message = result.Message
	}

	switch {
	case health.Status == workload.HealthTerminating:
		return health, nil
	case kind == copies.ClaimKind && health.Status != workload.HealthCurrent:
		return health, &Inquiry{owner: object.GetUID(), namespace: object.GetNamespace(), created: object.GetCreationTimestamp().Time}
	case !slices.Contains(podOwners, kind):
		return health, nil
	case kind == copies.JobKind && count(object, "status", "ready") > 0:
		return health, nil
	case health.Status != workload.HealthCurrent:
	case kind == copies.JobKind:
		// kstatus calls a Job Current as soon as it starts, even with no pod. One that
		// is between two of its pods stays so, unless the inquiry finds a cause.
		if count(object, "status", "succeeded") == 0 {
			health.Status = workload.HealthInProgress
		}
	case kind == copies.StatefulSetKind && count(object, "status", "readyReplicas") < count(object, "spec", "replicas"):
		// kstatus does not look at the pods of one that is updated OnDelete.
		health.Status = workload.HealthInProgress
	default:
		return health, nil
	}

	if health.Status == workload.HealthInProgress {
		// kstatus counts replicas here, and each new count would be a write.
		health.Message = "its pods are not all ready"
	}
	if message, refused := copies.TrueCondition(copies.StatusOf(object), "ReplicaFailure"); refused && hasObserved(object) {
		cause := podsRefused(message)
		health.Reason, health.Message = cause.Reason, cause.Message
		return health, nil
	}
	selector := podSelector(object)
	if selector == "" {
		return health, nil
	}
	return health, &Inquiry{owner: object.GetUID(), namespace: object.GetNamespace(), pods: selector}
}

// Finished returns the last health of a Job that has ended, and nil for anything else.
func Finished(object *unstructured.Unstructured) *workload.Health {
	if object.GroupVersionKind().GroupKind() != copies.JobKind {
		return nil
	}
	if _, complete := copies.TrueCondition(copies.StatusOf(object), "Complete"); complete {
		return &workload.Health{Status: workload.HealthCurrent, Reason: workload.HealthReasonFinished}
	}
	if message, failed := copies.TrueCondition(copies.StatusOf(object), "Failed"); failed {
		return &workload.Health{Status: workload.HealthFailed, Reason: workload.HealthReasonFinished, Message: message}
	}
	return nil
}

func count(object *unstructured.Unstructured, path ...string) int64 {
	number, _, _ := unstructured.NestedInt64(object.Object, path...)
	return number
}

func hasObserved(object *unstructured.Unstructured) bool {
	return count(object, "status", "observedGeneration") >= object.GetGeneration()
}

func podSelector(object *unstructured.Unstructured) string {
	content, _, _ := unstructured.NestedMap(object.Object, "spec", "selector")
	var selector metav1.LabelSelector
	if runtime.DefaultUnstructuredConverter.FromUnstructured(content, &selector) != nil {
		return ""
	}
	parsed, err := metav1.LabelSelectorAsSelector(&selector)
	if err != nil {
		return ""
	}
	return parsed.String()
}
