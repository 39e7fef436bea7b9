package failures_test

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode"

	admissionv1 "k8s.io/api/admission/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func TestWebhookDenials(t *testing.T) {
	t.Parallel()
	tenant, cluster := h.NewTenant(t), h.On(t, east)
	webhook := cluster.StartWebhook(tenant.ClusterNamespace(east, "default"))

	// Whatever its code, a denial is a denial. Each has a fresh request id.
	codes := []int32{200, 400, 401, 403, 404, 409, 413, 422, 429, 500, 503}
	webhook.Answer(func(_ context.Context, request *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		if code, err := strconv.ParseInt(strings.TrimPrefix(request.Name, "code-"), 10, 32); err == nil {
			return h.Denial(int32(code), "exceeded quota: none, request "+string(request.UID))
		}
		return h.Denial(http.StatusForbidden, "\x1b[31mrules\a\r\n"+strings.Repeat("very ", 20_000)+"strict")
	})
	objects := []h.Object{h.ConfigMap("long")}
	for _, code := range codes {
		objects = append(objects, h.ConfigMap(fmt.Sprint("code-", code)))
	}
	var manifests []string
	for _, object := range objects {
		manifests = append(manifests, fmt.Sprintf(configMap, object.Name, 1))
	}
	tenant.ApplyChecked("%s", strings.Join(manifests, "\n---\n"))
	for _, object := range objects {
		failure := tenant.AwaitRecord(east, object, h.Failed(onCreate, workload.ReasonAdmissionDenied, user, webhook.Name)).Error
		equal(t, "the refuser", webhook.Name, failure.Refuser)
		equal(t, "the retry policy", workload.RetryBackoff, failure.Retry)
	}
	long := tenant.AwaitRecord(east, objects[0], h.Failed(onCreate, workload.ReasonAdmissionDenied, user, "rules very", "very strict")).Error.Message
	if len(long) > workload.MaxMessageBytes || strings.ContainsFunc(long, unicode.IsControl) {
		t.Errorf("the message has control characters, or too many bytes (%d): %q", len(long), long)
	}

	// Retries go on, and write nothing.
	tenant.AwaitPlacement(h.Counts(1, 0, int32(len(objects))))
	before := tenant.Versions()
	awaitAttempts(cluster, tenant.Copy(east, objects[1]), 3)
	equal(t, "the versions after retries", before, tenant.Versions())
	awaitEvents(tenant, objects[1], "Warning AdmissionDenied")

	deny(webhook, admissionv1.Update, http.StatusNotFound, "frozen")
	tenant.AwaitPlacement(h.Ready, h.NoErrors)
	edited, deleted := objects[1], objects[2]
	applied := tenant.AwaitRecord(east, edited, h.Synced).AppliedRevision
	tenant.ApplyChecked(configMap, edited.Name, 2)
	equal(t, "the applied revision", applied, tenant.AwaitRecord(east, edited, h.Failed(onUpdate, workload.ReasonAdmissionDenied, user, "frozen")).AppliedRevision)

	// A 404 from a webhook does not mean that the copy is gone.
	deny(webhook, admissionv1.Delete, http.StatusNotFound, "no backup was found")
	tenant.AwaitRecord(east, edited, h.Synced)
	tenant.Delete(deleted)
	tenant.AwaitRecord(east, deleted, h.Failed(onDelete, workload.ReasonAdmissionDenied, operator, "no backup was found"))
	tenant.AwaitPlacement(isNot(scheduling.ConditionReady, "AdmissionDenied", deleted.Name, "its copy is not deleted", "the operator must act"))
	cluster.Get(tenant.Copy(east, deleted))

	webhook.Answer(nil)
	cluster.AwaitGone(tenant.Copy(east, deleted))
	tenant.AwaitNoRecord(east, deleted)
	tenant.AwaitPlacement(h.Ready, h.NoErrors)
	tenant.AwaitRest()
}

func TestBrokenWebhookIsHeldAndThenTheOperators(t *testing.T) {
	t.Parallel()
	tenant, cluster, settings := h.NewTenant(t), h.On(t, east), h.ConfigMap("settings")
	webhook := cluster.StartWebhook(tenant.ClusterNamespace(east, "default"))

	webhook.Disconnect()
	until := watchRecord(tenant, settings)
	tenant.ApplyChecked(configMap, settings.Name, 1)
	states := until(workload.StateFailed)
	equal(t, "the number of writes", 2, len(states))
	h.Check(t, held(workload.ReasonAdmissionUnavailable)(&states[0]))
	record := tenant.AwaitRecord(east, settings, h.Failed(onCreate, workload.ReasonAdmissionUnavailable, operator))
	equal(t, "the message", fmt.Sprintf("admission webhook %q cannot be called: it is unreachable", webhook.Name), record.Error.Message)
	if age := time.Since(record.Error.Since.Time); age < h.Hold {
		t.Errorf("it failed after %s, within the hold", age)
	}
	tenant.AwaitPlacement(is(scheduling.ConditionStalled, "AdmissionUnavailable", "the operator must act"))

	release := hold(webhook)
	webhook.Connect(time.Second)
	tenant.ApplyChecked(configMap, settings.Name, 2)
	tenant.AwaitRecord(east, settings, h.Failed(onCreate, workload.ReasonAdmissionUnavailable, operator, webhook.Name, "did not answer in time"))

	// The cluster does not say whose patch it cannot apply, so the cause has no name.
	webhook.Answer(func(context.Context, *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		return &admissionv1.AdmissionResponse{Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch), Patch: []byte(`[{"op":"remove","path":"/absent"}]`)}
	})
	tenant.AwaitRecord(east, settings, h.Failed(onCreate, workload.ReasonUnknown, operator, "absent"))
	tenant.Recheck(settings)
	release()

	webhook.Answer(nil)
	tenant.AwaitPlacement(h.Ready, h.Counts(2, 0, 0), h.NoErrors)
	tenant.AwaitRest()
}

func TestPoliciesQuotasAndLimits(t *testing.T) {
	t.Parallel()
	tenant, cluster := h.NewTenant(t), h.On(t, east)
	namespace := tenant.ClusterNamespace(east, "default")
	const limits = `{apiVersion: v1, kind: LimitRange, metadata: {name: limits, namespace: %s}, spec: {limits: [{type: PersistentVolumeClaim, max: {storage: %s}}]}}`
	cluster.Apply(limits, namespace, "1Gi")
	quota := setQuota(cluster, namespace, "services: 0")
	allow := cluster.Refuse(namespace, `object.metadata.name == 'debug'`, "no debugging here")

	debug, front, data := h.ConfigMap("debug"), serviceNamed("front"), claimNamed("data")
	tenant.ApplyChecked(configMap, debug.Name, 1)
	tenant.ApplyChecked(`{apiVersion: v1, kind: Service, metadata: {name: front}, spec: {ports: [{port: 80, protocol: TCP}]}}`)
	tenant.ApplyChecked(claim, data.Name, sandbox.StorageClass, "2Gi")
	tenant.AwaitRecord(east, debug, h.Failed(onCreate, workload.ReasonAdmissionDenied, user, "admission policy", "no debugging here"))
	tenant.AwaitRecord(east, data, h.Failed(onCreate, workload.ReasonAdmissionDenied, user, "maximum storage usage per PersistentVolumeClaim is 1Gi"))
	record := tenant.AwaitRecord(east, front, h.Failed(onCreate, workload.ReasonQuotaExceeded, user, "limited: services=0"))
	equal(t, "the refuser", quota.Name, record.Error.Refuser)
	tenant.Await(front, syncedCondition("QuotaExceeded"))
	tenant.Await(data, syncedCondition("AdmissionDenied"))

	// The operator raises the limits, and both heal with no edit.
	cluster.Apply(limits, namespace, "2Gi")
	setQuota(cluster, namespace, "services: 1")
	tenant.AwaitPlacement(h.Healthy, h.Counts(3, 0, 1))
	tenant.Await(front, syncedCondition(""))
	tenant.Await(data, syncedCondition(""))

	// A policy whose parameters are missing is not the tenant's to satisfy.
	policy := h.Named("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", tenant.AwaitRecord(east, debug).Error.Refuser).In("")
	cluster.Patch(policy, `{"spec":{"paramKind":{"apiVersion":"example.com/v1","kind":"Uninstalled"}}}`)
	tenant.AwaitRecord(east, debug, h.Failed(onCreate, workload.ReasonAdmissionUnavailable, operator, policy.Name, "misconfigured"))
	tenant.Recheck(debug)

	allow()
	cluster.Delete(policy)
	tenant.AwaitPlacement(h.Ready, h.Counts(4, 0, 0), h.NoErrors)
	tenant.AwaitRest(front, data)
}
