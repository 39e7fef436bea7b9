package health_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/yaml"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/health"
)

// serve returns a client of a server that has these items of each resource, and forbids the others.
func serve(t *testing.T, items map[string]string) corev1client.CoreV1Interface {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		listed, found := items[path.Base(r.URL.Path)]
		body, err := yaml.ToJSON([]byte("items: [" + listed + "]"))
		if !found || err != nil {
			http.Error(w, fmt.Sprint(err), http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(body)
	}))
	t.Cleanup(server.Close)
	return corev1client.NewForConfigOrDie(&rest.Config{Host: server.URL})
}

func TestInquiry(t *testing.T) {
	const (
		starting, pending = deployment + `{}}`, claim + `{phase: Pending}}`
		early, late       = `"2026-01-01T10:00:00Z"`, `"2026-01-01T10:00:10Z"`
		pulling           = `status: {containerStatuses: [{name: a, image: b, state: {waiting: {reason: ErrImagePull, message: denied}}}]}`
		refusal           = `{reason: FailedCreate, lastTimestamp: ` + early + `, message: 'Error creating: pods "x" is forbidden: no'}`
		provisioning      = `{reason: ExternalProvisioning, message: waiting}`
	)
	container := func(status string) string { return `{status: {initContainerStatuses: [{name: a, ` + status + `}]}}` }
	failing := func(message string) health.Cause {
		return health.Cause{Reason: workload.HealthReasonContainerFailing, Message: "container a " + message}
	}
	refused := health.Cause{Reason: workload.HealthReasonPodsRefused, Message: "a pod is refused: no"}
	for name, c := range map[string]struct {
		object, pods, events string
		age                  time.Duration
		want                 health.Cause
	}{
		"on its way": {object: starting, pods: container(`state: {waiting: {reason: ContainerCreating}}`)},
		"unschedulable": {
			object: starting, pods: `{status: {conditions: [{type: PodScheduled, reason: Unschedulable, message: full}]}}`,
			want: health.Cause{Reason: workload.HealthReasonUnschedulable, Message: "a pod cannot be scheduled: full"},
		},
		"image": {
			object: starting, pods: `{` + pulling + `}`,
			want: health.Cause{Reason: workload.HealthReasonImagePullFailed, Message: "container a cannot pull the image b: denied"},
		},
		"pod that is leaving": {object: starting, pods: `{metadata: {deletionTimestamp: ` + late + `}, ` + pulling + `}`},
		"pod of the template before": {object: starting, pods: `{metadata: {creationTimestamp: ` + early + `, labels: {pod-template-hash: old}}, ` + pulling + `},
			{metadata: {creationTimestamp: ` + late + `, labels: {pod-template-hash: new}}}`},
		"configuration": {object: starting, pods: container(`state: {waiting: {reason: CreateContainerConfigError, message: no key}}`), want: failing("cannot start: no key")},
		"bad command, backing off": {
			object: starting, want: failing("cannot start: no file"),
			pods: container(`state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 128, reason: StartError, message: no file}}`),
		},
		"between crashes, less the program's output": {
			object: starting, pods: container(`state: {running: {}}, lastState: {terminated: {exitCode: 1, message: password}}`),
			want: failing("crashes: it exited with code 1 (Error)"),
		},
		"recovered from a crash": {object: starting, pods: container(`ready: true, lastState: {terminated: {exitCode: 1}}`)},
		"refused":                {object: job + `{}}`, events: refusal, want: refused},
		"refused to a StatefulSet": {
			object: starting, want: refused,
			events: `{reason: FailedCreate, message: 'create Pod db-0 in StatefulSet db failed error: pods "db-0" is forbidden: no'}`,
		},
		"refusal overtaken":   {object: job + `{}}`, events: refusal, pods: `{metadata: {creationTimestamp: ` + late + `}}`},
		"provisioner at work": {object: pending, events: provisioning, age: time.Second},
		"provisioner absent": {
			object: pending, events: provisioning, age: time.Hour,
			want: health.Cause{Reason: workload.HealthReasonClaimUnbound, Message: "the claim is not bound: waiting"},
		},
		"latest fault of a claim": {
			object: pending, events: `{reason: ProvisioningFailed, lastTimestamp: ` + late + `, message: new}, {reason: FailedBinding, lastTimestamp: ` + early + `, message: old}`,
			want: health.Cause{Reason: workload.HealthReasonClaimUnbound, Message: "the claim is not bound: new"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, inquiry := assess(t, c.object)
			got, err := inquiry.Run(t.Context(), serve(t, map[string]string{"pods": c.pods, "events": c.events}), decode[time.Time](t, early).Add(c.age))
			if diff := cmp.Diff(c.want, got); diff != "" || err != nil {
				t.Errorf("%v (-want +got):\n%s", err, diff)
			}
		})
	}
}

func TestFailedInquiryIsNotAnAbsentCause(t *testing.T) {
	_, inquiry := assess(t, deployment+`{}}`)
	for _, served := range []string{"pods", "events"} {
		if _, err := inquiry.Run(t.Context(), serve(t, map[string]string{served: ""}), time.Now()); err == nil {
			t.Errorf("no error, although only %s can be listed", served)
		}
	}
}
