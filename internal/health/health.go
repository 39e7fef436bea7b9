// Package health says whether a copy is running and, where it is not, finds the cause that a tenant
// cannot look up. It has no client and no clock. Its messages are the cluster's: callers redact them.
package health

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
)

// Report is what a record says of how a copy runs.
type Report struct {
	Health workload.Health
	// Warning is about something that keeps nothing from running.
	Warning   string
	OnCluster *workload.OnCluster
}

// Assessment is a Report from the copy alone.
type Assessment struct {
	Report
	// subject is nil unless the rest of the namespace, or the time, can tell more.
	subject subject
}

// subject is what is kept of a copy, with which to complete its Report.
type subject interface{ diagnose(*diagnosis) }

var unreadable = workload.Health{Status: workload.HealthUnknown, Message: "its status cannot be read"}

// assessors refine kstatus for the kinds that Kubernetes itself defines.
var assessors = map[schema.GroupVersionKind]func(*unstructured.Unstructured, *Assessment){
	copies.DeploymentKind.WithVersion("v1"):                                typed(assessDeployment),
	copies.StatefulSetKind.WithVersion("v1"):                               typed(assessStatefulSet),
	{Group: "apps", Version: "v1", Kind: "DaemonSet"}:                      assessPodSet,
	ReplicaSetKind.WithVersion("v1"):                                       assessPodSet,
	copies.JobKind.WithVersion("v1"):                                       typed(assessJob),
	copies.CronJobKind.WithVersion("v1"):                                   typed(assessCronJob),
	copies.ClaimKind.WithVersion("v1"):                                     typed(assessClaim),
	copies.ServiceKind.WithVersion("v1"):                                   typed(assessService),
	ingressKind.WithVersion("v1"):                                          typed(assessIngress),
	{Group: "autoscaling", Version: "v2", Kind: "HorizontalPodAutoscaler"}: typed(assessAutoscaler),
}

func typed[T any](assess func(*T, *Assessment)) func(*unstructured.Unstructured, *Assessment) {
	return func(object *unstructured.Unstructured, a *Assessment) {
		var parsed T
		if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &parsed) != nil {
			a.Health = unreadable
			return
		}
		assess(&parsed, a)
	}
}

// Assess says how a copy runs, as far as the copy itself tells.
func Assess(object *unstructured.Unstructured) (a Assessment) {
	result, err := status.Compute(object)
	if err != nil {
		a.Health = unreadable
		return a
	}
	if a.Health.Status = workload.HealthStatus(result.Status); a.Health.Status != workload.HealthCurrent {
		a.Health.Message = result.Message
	}
	switch assess, finished := assessors[object.GroupVersionKind()], Finished(object); {
	case finished != nil:
		a.Health = *finished
		assess(object, &a)
	case a.Health.Status == workload.HealthTerminating:
	case assess != nil:
		assess(object, &a)
	case a.Health.Status == workload.HealthCurrent && isReadyOfAnEarlierGeneration(object):
		a.Health = inProgress("its condition Ready is about an earlier revision")
	}
	return a
}

// NeedsScene reports whether Diagnose can tell more.
func (a *Assessment) NeedsScene() bool { return a.subject != nil }

func isReadyOfAnEarlierGeneration(object *unstructured.Unstructured) bool {
	ready := conditionOf(object, "Ready")
	observed, found := ready["observedGeneration"].(int64)
	return found && observed < object.GetGeneration()
}

// conditionOf returns nil if the object has no condition of that type.
func conditionOf(object *unstructured.Unstructured, conditionType string) map[string]any {
	conditions, _ := copies.StatusOf(object)["conditions"].([]any)
	for _, entry := range conditions {
		if condition, _ := entry.(map[string]any); condition["type"] == conditionType {
			return condition
		}
	}
	return nil
}

func inProgress(message string) workload.Health {
	return workload.Health{Status: workload.HealthInProgress, Message: message}
}

// cause is what keeps a copy from running. The zero cause is none.
type cause struct {
	reason  workload.HealthReason
	message string
}

// blame gives a Report a cause, if there is one. A copy that has a cause is not Current.
func (r *Report) blame(c cause) {
	if c.reason == "" {
		return
	}
	if r.Health.Reason, r.Health.Message = c.reason, c.message; r.Health.Status != workload.HealthFailed {
		r.Health.Status = workload.HealthInProgress
	}
}

// appliedAt returns when the syncer last changed a copy, rounded down to a second.
func appliedAt(object metav1.Object) time.Time {
	return cmp.Or(copies.ApplyOf(object, copies.FieldManager).Time, &metav1.Time{}).Time
}
