package health_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/health"
)

const (
	deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {generation: 2}, spec: {replicas: 1, selector: {matchLabels: {app: web}}}, status: `
	job        = `{apiVersion: batch/v1, kind: Job, spec: {selector: {matchLabels: {app: web}}}, status: `
	onDelete   = `{apiVersion: apps/v1, kind: StatefulSet, spec: {replicas: 2, updateStrategy: {type: OnDelete}, selector: {matchLabels: {app: web}}}, status: `
	claim      = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {creationTimestamp: "2026-01-01T10:00:00Z"}, status: `
)

func decode[T any](t *testing.T, text string) (decoded T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &decoded); err != nil {
		t.Fatal(err)
	}
	return decoded
}

func assess(t *testing.T, manifest string) (workload.Health, *health.Inquiry) {
	t.Helper()
	return health.Assess(&unstructured.Unstructured{Object: decode[map[string]any](t, manifest)})
}

func TestAssess(t *testing.T) {
	const refusal = `conditions: [{type: ReplicaFailure, status: "True", message: 'pods "web-x7k2p" is forbidden: exceeded quota: q'}]}}`
	current := workload.Health{Status: workload.HealthCurrent}
	starting := workload.Health{Status: workload.HealthInProgress, Message: "its pods are not all ready"}
	for name, c := range map[string]struct {
		manifest string
		want     workload.Health
		inquires bool
	}{
		"no status": {`{apiVersion: v1, kind: ConfigMap}`, current, false},
		"terminating": {
			`{apiVersion: apps/v1, kind: Deployment, metadata: {deletionTimestamp: "2026-01-01T10:00:00Z"}}`,
			workload.Health{Status: workload.HealthTerminating, Message: "Resource scheduled for deletion"}, false,
		},
		"unreadable": {
			`{apiVersion: example.com/v1, kind: Widget, status: {conditions: fine}}`,
			workload.Health{Status: workload.HealthUnknown, Message: "its status cannot be read"}, false,
		},
		"running": {deployment + `{observedGeneration: 2, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1,
			conditions: [{type: Available, status: "True"}]}}`, current, false},
		"starting": {deployment + `{observedGeneration: 2, replicas: 1}}`, starting, true},
		"pods refused": {
			deployment + `{observedGeneration: 2, ` + refusal,
			workload.Health{Status: workload.HealthInProgress, Reason: workload.HealthReasonPodsRefused, Message: "a pod is refused: exceeded quota: q"}, false,
		},
		"refusal of the generation before": {deployment + `{observedGeneration: 1, ` + refusal, starting, true},
		"Job with no pod":                  {job + `{startTime: "2026-01-01T10:00:00Z"}}`, starting, true},
		"Job between its pods":             {job + `{startTime: "2026-01-01T10:00:00Z", succeeded: 1}}`, current, true},
		"OnDelete with too few pods":       {onDelete + `{replicas: 2, readyReplicas: 1}}`, starting, true},
		"OnDelete with its pods":           {onDelete + `{replicas: 2, readyReplicas: 2}}`, current, false},
		"Job with a ready pod":             {job + `{startTime: "2026-01-01T10:00:00Z", ready: 1}}`, current, false},
		"Job complete": {
			job + `{conditions: [{type: Complete, status: "True"}]}}`,
			workload.Health{Status: workload.HealthCurrent, Reason: workload.HealthReasonFinished}, false,
		},
		"Job failed": {
			job + `{conditions: [{type: Failed, status: "True", message: too late}]}}`,
			workload.Health{Status: workload.HealthFailed, Reason: workload.HealthReasonFinished, Message: "too late"}, false,
		},
		"claim bound":   {claim + `{phase: Bound}}`, current, false},
		"claim pending": {claim + `{phase: Pending}}`, workload.Health{Status: workload.HealthInProgress, Message: "PVC is not Bound. phase: Pending"}, true},
	} {
		got, inquiry := assess(t, c.manifest)
		if diff := cmp.Diff(c.want, got); diff != "" || (inquiry != nil) != c.inquires {
			t.Errorf("%s: the inquiry is %v (-want +got):\n%s", name, inquiry, diff)
		}
	}
}

func TestIsNews(t *testing.T) {
	const pull, refused, unscheduled = "container a cannot pull the image b:1: ", "a pod is refused: ", "a pod cannot be scheduled: "
	for name, c := range map[string]struct {
		reason      workload.HealthReason
		before, now string
		want        bool
	}{
		"back-off after a pull": {workload.HealthReasonImagePullFailed, pull + "not found", pull + "Back-off pulling image", false},
		"pull after a back-off": {workload.HealthReasonImagePullFailed, pull + "Back-off pulling image", pull + "not found", true},
		"starts, then crashes":  {workload.HealthReasonContainerFailing, "container a cannot start: no Secret", "container a crashes: code 1", true},
		"another exit code":     {workload.HealthReasonContainerFailing, "container a crashes: code 2", "container a crashes: code 1", false},
		"another request id":    {workload.HealthReasonPodsRefused, refused + "denied: id a", refused + "denied: id b", false},
		"another refuser":       {workload.HealthReasonPodsRefused, refused + "denied: id a", refused + "exceeded quota: q", true},
		"more nodes":            {workload.HealthReasonUnschedulable, unscheduled + "0/9 nodes: 9 Insufficient cpu", unscheduled + "0/10 nodes: 10 Insufficient cpu", false},
		"another shortage":      {workload.HealthReasonUnschedulable, unscheduled + "0/9 nodes: 9 Insufficient cpu", unscheduled + "0/9 nodes: 9 Insufficient memory", true},
	} {
		if got := health.IsNews(c.reason, c.before, c.now); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
