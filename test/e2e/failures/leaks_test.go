package failures_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/setup"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func TestNothingLeaks(t *testing.T) {
	t.Parallel()
	const first, second = "correct-horse-battery", "tr0ub4dor-and-three"
	tenant, cluster := h.NewTenant(t), h.On(t, east)
	namespace, account := tenant.ClusterNamespace(east, "default"), h.Box.Targets[east].ClusterUser
	webhook, login, app := cluster.StartWebhook(namespace), h.Named("v1", "Secret", "login"), h.Deployment("web")

	encode := func(value string) string { return base64.StdEncoding.EncodeToString([]byte(value)) }
	const secret = `{apiVersion: v1, kind: Secret, metadata: {name: login}, data: {password: %s}}`
	values := []string{first, second, encode(first), encode(second)}
	stranger := tenant.ClusterNamespace("elsewhere", "default")
	names := []string{namespace, stranger, "their-database", account, setup.SyncerNamespace(east), "127.0.0.1", "10.1.2.3"}

	// The webhook quotes all that it knows: each value in play, and both objects.
	gossip := func(request *admissionv1.AdmissionRequest, plain ...string) string {
		var object, old struct{ Data map[string]string }
		_, _ = json.Unmarshal(request.Object.Raw, &object), json.Unmarshal(request.OldObject.Raw, &old) // Either can be absent.
		return fmt.Sprintf("weak password %q in %v (was %v), sent by %s to %s for namespace %s; %s/their-database at 10.1.2.3 uses it too",
			plain, object.Data, old.Data, request.UserInfo.Username, cluster.Account.Config.Host, request.Namespace, stranger)
	}
	refuse := func(plain ...string) {
		webhook.Answer(func(_ context.Context, request *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
			return h.Denial(http.StatusForbidden, gossip(request, plain...))
		})
	}
	cause := []string{"weak password", "[redacted]", "for namespace default", "uses it too"}
	check := func() {
		t.Helper()
		records, err := tenant.Records(t.Context())
		h.Check(t, err)
		var events corev1.EventList
		h.Check(t, tenant.Client.List(t.Context(), &events))
		for place, content := range map[string]any{
			"records": records, "Events": events, "the Placement": tenant.AwaitPlacement(), "the Deployment": tenant.Get(app).Object["status"],
		} {
			text, err := json.Marshal(content)
			h.Check(t, err)
			lacks(t, place, text, slices.Concat(values, names))
		}
	}

	// A warning, on an accepted Secret.
	webhook.Answer(func(_ context.Context, request *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		return &admissionv1.AdmissionResponse{Allowed: true, Warnings: []string{gossip(request, first)}}
	})
	tenant.Apply(secret, encode(first))
	tenant.AwaitRecord(east, login, h.Synced, warns(cause...))

	// The refusal of its neighbour, which has a status.
	refuse(first)
	tenant.ApplyChecked(deployment, app.Name, nginx)
	tenant.Await(app, syncedCondition("AdmissionDenied", cause...))
	tenant.AwaitPlacement(isNot(scheduling.ConditionReady, "AdmissionDenied", cause...))
	awaitEvents(tenant, app, "Warning AdmissionDenied")
	check()

	// A refused update, which quotes the value that only the cluster still has.
	webhook.Answer(func(_ context.Context, request *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		if request.Name == app.Name {
			return h.Denial(http.StatusForbidden, gossip(request, first))
		}
		return h.Denial(http.StatusForbidden, gossip(request, first, second))
	})
	tenant.ApplyChecked(secret, encode(second))
	tenant.AwaitRecord(east, login, h.Failed(onUpdate, workload.ReasonAdmissionDenied, user, cause...))
	tenant.AwaitPlacement(h.Counts(1, 0, 2))
	awaitEvents(tenant, login, "Warning AdmissionDenied")
	check()

	// A refused delete, when kcp has no value left. The neighbour's refusal is told anew.
	refuse(first)
	tenant.Delete(login)
	tenant.AwaitRecord(east, login, h.Failed(onDelete, workload.ReasonAdmissionDenied, operator, cause...))
	tenant.PatchChecked(app, `{"spec":{"replicas":2}}`)
	tenant.AwaitRecord(east, app, h.Failed(onCreate, workload.ReasonAdmissionDenied, user, cause...))
	tenant.AwaitRest(app)
	check()

	// The operator's log has the cluster's names, and no value.
	syncerLog, err := os.ReadFile(h.Box.Syncers[east].LogFile())
	h.Check(t, err)
	hubLog, err := os.ReadFile(h.Box.Hub.LogFile())
	h.Check(t, err)
	lacks(t, "the syncer's log", syncerLog, values)
	lacks(t, "the hub's log", hubLog, append(values, namespace, account))
	if full := fmt.Sprintf("sent by %s to %s for namespace %s", account, cluster.Account.Config.Host, namespace); !bytes.Contains(syncerLog, []byte(full)) {
		t.Errorf("the syncer's log lacks %q", full)
	}

	webhook.Answer(nil)
	tenant.AwaitPlacement(h.Ready, h.Counts(2, 0, 0), h.NoErrors)
}

func TestControllerQuotesASecret(t *testing.T) {
	t.Parallel()
	const value, generated, late, host = "quotedByAController", "madeByAnOperator", "storedAfterItWasQuoted", "orders-primary"
	tenant, cluster := h.NewTenant(t), h.On(t, east)
	login, service, namespace := h.Named("v1", "Secret", "login"), serviceNamed("db"), tenant.ClusterNamespace(east, "default")
	tenant.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: %s}}`, value)
	tenant.Apply(`{apiVersion: v1, kind: Service, metadata: {name: db}, spec: {ports: [{port: 5432}]}}`)
	tenant.AwaitRecord(east, login, h.Synced)
	tenant.AwaitRecord(east, service, h.Synced)

	// Nothing has failed: the copy is only on its way.
	controllerSays := func(message string) {
		const condition = `{"type":%q,"status":"True","reason":"Tried%s","message":%q,"lastTransitionTime":"2026-01-01T10:00:00Z"}`
		cluster.Kubectl("patch", "service", service.Name, "--namespace", namespace, "--subresource=status", "--type=merge", "--patch",
			`{"status":{"conditions":[`+fmt.Sprintf(condition, "Ready", value, message)+","+fmt.Sprintf(condition, "Reconciling", value, message)+`]}}`)
	}
	tenantReads := func(message string) {
		t.Helper()
		record := tenant.AwaitRecord(east, service, func(record *workload.RecordStatus) error {
			return h.Says(fmt.Sprint(record.Health), message)
		})
		source := tenant.Await(service, func(source *unstructured.Unstructured) error {
			return h.Says(fmt.Sprint(source.Object["status"]), message, "TriedRedacted")
		})
		for place, content := range map[string]any{"the record": record, "the Service": source, "the Placement": tenant.AwaitPlacement()} {
			text, err := json.Marshal(content)
			h.Check(t, err)
			lacks(t, place, text, []string{value, generated})
		}
	}
	controllerSays("logs in with " + value)
	tenantReads("logs in with [redacted]")

	// An operator on the cluster makes a Secret of its own, which also holds a host's name.
	cluster.Kubectl("create", "secret", "generic", "db-app", "--namespace", namespace, "--from-literal=password="+generated, "--from-literal=host="+host)
	controllerSays("tries " + value + " and " + generated + " at " + host)
	tenantReads("tries [redacted] and [redacted] at " + host)

	// Both Secrets go, and the controller still quotes them.
	cluster.Kubectl("delete", "secret", "db-app", "--namespace", namespace)
	tenant.Delete(login)
	tenant.AwaitPlacement(h.Counts(2, 0, 0))
	controllerSays("gave up on " + value + " and " + generated)
	tenantReads("gave up on [redacted] and [redacted]")

	// The syncer hears of a Secret only after a refusal that quotes it.
	cluster.StartWebhook(namespace).Answer(func(_ context.Context, request *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		if request.Kind.Kind == "Secret" {
			return &admissionv1.AdmissionResponse{Allowed: true}
		}
		return h.Denial(http.StatusForbidden, "use "+late)
	})
	app := h.Deployment("web")
	tenant.ApplyChecked(deployment, app.Name, nginx)
	tenant.Await(app, syncedCondition("AdmissionDenied", "use "+late))
	cluster.Kubectl("create", "secret", "generic", "late", "--namespace", namespace, "--from-literal=token="+late)
	tenant.AwaitRecord(east, app, h.Failed(onCreate, workload.ReasonAdmissionDenied, user, "use [redacted]"))
	tenant.Await(app, syncedCondition("AdmissionDenied", "use [redacted]"))
	tenant.AwaitRest(app, service)
}

func lacks(t testing.TB, place string, text []byte, hidden []string) {
	t.Helper()
	for _, part := range hidden {
		if i := bytes.Index(text, []byte(part)); i >= 0 {
			t.Errorf("%q is in %s: %s", part, place, text[max(i-200, 0):min(i+200, len(text))])
		}
	}
}

func warns(says ...string) h.RecordCheck {
	return func(record *workload.RecordStatus) error { return h.Says(strings.Join(record.Warnings, "\n"), says...) }
}
