// Package failures_test provokes each failure on real servers, and checks that the
// tenant learns why and who must act, that nothing leaks, and that it clears itself.
package failures_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

const (
	east = sandbox.East

	onCreate, onUpdate, onDelete = workload.OperationCreate, workload.OperationUpdate, workload.OperationDelete
	user, operator, nobody       = workload.ActorUser, workload.ActorOperator, workload.ActorNone
)

const (
	// configMap takes a name and a value.
	configMap = `{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {value: "%v"}}`
	// deployment takes a name and the fields of a pod's spec.
	deployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  replicas: 1
  selector: {matchLabels: {app: %[1]s}}
  template: {metadata: {labels: {app: %[1]s}}, spec: {%[2]s}}`
	// job takes a name and the fields of a pod's spec.
	job = `{apiVersion: batch/v1, kind: Job, metadata: {name: %s}, spec: {template: {spec: {restartPolicy: Never, %s}}}}`
	// claim takes a name, a class and a size.
	claim = `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: %s}
spec: {storageClassName: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: %s}}}`

	nginx = `containers: [{name: app, image: nginx}]`
)

func TestMain(m *testing.M) { h.Main(m, sandbox.Options{Clusters: []string{east}}) }

func jobNamed(name string) h.Object { return h.Named("batch/v1", "Job", name) }

func serviceNamed(name string) h.Object { return h.Named("v1", "Service", name) }

func claimNamed(name string) h.Object { return h.Named("v1", "PersistentVolumeClaim", name) }

// setQuota returns once the cluster has counted a quota of the form "pods: 0".
func setQuota(cluster *h.Cluster, namespace, hard string) h.Object {
	cluster.T.Helper()
	quota := h.Named("v1", "ResourceQuota", "budget").In(namespace)
	cluster.Apply(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: budget, namespace: %s}, spec: {hard: {%s}}}`, namespace, hard)
	resource, limit, _ := strings.Cut(hard, ": ")
	cluster.Await(quota, h.Field(limit, "status", "hard", resource))
	return quota
}

// restart starts a target's syncer again, with more flags.
func restart(t *testing.T, target *h.Target, flags ...string) {
	t.Helper()
	target.Syncer.Stop()
	h.Check(t, target.Syncer.StartWith(slices.Concat(target.Syncer.Args(), flags)))
	h.Check(t, target.Syncer.WaitReady(t.Context()))
}

// hold keeps the cluster waiting for a webhook's answers until release, which allows them.
func hold(webhook *h.WebhookServer) (release func()) {
	released := make(chan struct{})
	webhook.Answer(func(ctx context.Context, _ *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		select {
		case <-released:
		case <-ctx.Done():
		}
		return nil
	})
	return func() { close(released) }
}

// deny makes a webhook refuse every request of one operation.
func deny(webhook *h.WebhookServer, operation admissionv1.Operation, code int32, message string) {
	webhook.Answer(func(_ context.Context, request *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		if request.Operation != operation {
			return nil
		}
		return h.Denial(code, message)
	})
}

// awaitAttempts waits until the cluster has seen so many more attempts at a copy.
func awaitAttempts(cluster *h.Cluster, object h.Object, more int) {
	cluster.T.Helper()
	want := cluster.Attempts(object) + more
	h.Eventually(cluster.T, "attempts at "+object.String(), func(context.Context) error {
		if got := cluster.Attempts(object); got < want {
			time.Sleep(h.MaxBackoff / 4) // Each look reads the whole audit log.
			return fmt.Errorf("there were %d of %d", got, want)
		}
		return nil
	})
}
