package redact

import (
	"reflect"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// statusWords are the values by which kubectl, Helm, kstatus and the syncer itself
// judge a status. They are public, so showing one tells nothing of a Secret that holds it too.
var statusWords = sets.New(
	"True", "False", "Unknown",
	// Of any kind.
	"Ready", "Reconciling", "Stalled", "Synced", "Healthy", "Degraded", "Pending", "Running", "Succeeded", "Failed", "Terminating",
	// Of Deployments.
	"Available", "Progressing", "ReplicaFailure", "MinimumReplicasAvailable", "MinimumReplicasUnavailable",
	"NewReplicaSetAvailable", "NewReplicaSetCreated", "FoundNewReplicaSet", "ReplicaSetUpdated", "ReplicaSetCreateError",
	"ProgressDeadlineExceeded", "DeploymentPaused", "DeploymentResumed", "FailedCreate", "FailedDelete",
	// Of Jobs.
	"Complete", "Suspended", "FailureTarget", "SuccessCriteriaMet", "CompletionsReached", "BackoffLimitExceeded", "DeadlineExceeded",
	// Of claims.
	"Bound", "Lost", "Resizing", "FileSystemResizePending", "ReadWriteOnce", "ReadWriteOncePod", "ReadWriteMany", "ReadOnlyMany",
	// Of autoscalers and disruption budgets.
	"AbleToScale", "ScalingActive", "ScalingLimited", "Resource", "ContainerResource", "External", "Object", "Pods", "DisruptionAllowed",
)

// statusFields are the names of the fields in the status of Kubernetes' own workloads.
var statusFields = sync.OnceValue(func() sets.Set[string] {
	names := sets.New(string(corev1.ResourceStorage))
	for _, status := range []any{
		appsv1.DeploymentStatus{}, appsv1.StatefulSetStatus{}, appsv1.DaemonSetStatus{}, appsv1.ReplicaSetStatus{},
		batchv1.JobStatus{}, batchv1.CronJobStatus{}, corev1.ServiceStatus{}, corev1.PersistentVolumeClaimStatus{},
		networkingv1.IngressStatus{}, autoscalingv2.HorizontalPodAutoscalerStatus{}, policyv1.PodDisruptionBudgetStatus{},
	} {
		addFieldNames(names, reflect.TypeOf(status))
	}
	return names
})

func addFieldNames(names sets.Set[string], t reflect.Type) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		addFieldNames(names, t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if tag, tagged := field.Tag.Lookup("json"); tagged {
				name, _, _ := strings.Cut(tag, ",")
				addFieldNames(names.Insert(name), field.Type)
			}
		}
	}
}
