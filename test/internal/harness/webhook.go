package harness

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Review answers an admission request. Nil allows it. ctx ends when the cluster stops waiting.
type Review func(ctx context.Context, request *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse

// Denial is a Review's refusal.
func Denial(code int32, message string) *admissionv1.AdmissionResponse {
	return &admissionv1.AdmissionResponse{Result: &metav1.Status{Code: code, Message: message}}
}

// WebhookServer is a mutating admission webhook on the loopback interface. It is
// called before the cluster validates an object.
type WebhookServer struct {
	// Name is what the cluster calls it in a refusal.
	Name string

	cluster    *Cluster
	namespace  string
	server     *httptest.Server
	review     atomic.Pointer[Review]
	registered int
}

// StartWebhook puts a webhook in the way of every syncer's write to one of the
// cluster's namespaces or to an object in it. The namespace need not exist yet.
// The webhook allows everything until Answer.
func (c *Cluster) StartWebhook(namespace string) *WebhookServer {
	c.T.Helper()
	w := &WebhookServer{Name: Name(c.T) + ".example.com", cluster: c, namespace: namespace}
	w.Answer(nil)
	w.server = httptest.NewUnstartedServer(http.HandlerFunc(w.serve))
	w.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	w.server.StartTLS()
	c.T.Cleanup(func() {
		configuration := Named("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", w.Name).In("")
		if err := c.Client.Delete(context.Background(), configuration.empty()); err != nil {
			c.T.Error(err)
		}
		w.server.CloseClientConnections()
		w.server.Close()
	})
	w.Connect(30 * time.Second)
	return w
}

// Answer sets the Review of new requests. Nil allows them all.
func (w *WebhookServer) Answer(review Review) { w.review.Store(&review) }

// Connect makes the cluster call the server, and wait so long for each answer.
func (w *WebhookServer) Connect(timeout time.Duration) {
	w.cluster.T.Helper()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: w.server.Certificate().Raw})
	w.register(fmt.Sprintf("{url: %q, caBundle: %s}", w.server.URL, base64.StdEncoding.EncodeToString(ca)), timeout)
}

// Disconnect takes the webhook down, by pointing it at a Service that does not exist.
func (w *WebhookServer) Disconnect() {
	w.cluster.T.Helper()
	w.register("{service: {namespace: kube-system, name: uninstalled}}", time.Second)
}

// register returns once the configuration is in force. Each matches a probe of its
// own, which fails whether or not the server can be reached.
func (w *WebhookServer) register(clientConfig string, timeout time.Duration) {
	w.cluster.T.Helper()
	w.registered++
	probe := fmt.Sprintf("probe-%s-%d", Name(w.cluster.T), w.registered)
	w.cluster.Apply(`
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: %[1]s}
webhooks:
- name: %[1]s
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: %[2]s
  timeoutSeconds: %[3]d
  namespaceSelector:
    matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [%[4]s, %[5]s]}]
  rules:
  - {apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["*"], scope: Namespaced}
  - {apiGroups: [""], apiVersions: [v1], operations: ["*"], resources: [namespaces]}
  matchConditions:
  - name: syncers
    expression: "has(request.name) && request.name.startsWith('probe-') || request.userInfo.username.startsWith('system:serviceaccount:landfall-')"`,
		w.Name, clientConfig, int(timeout.Seconds()), w.namespace, probe)

	Eventually(w.cluster.T, "the webhook "+w.Name, func(ctx context.Context) error {
		err := w.cluster.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: probe}}, client.DryRunAll)
		if err == nil {
			return errors.New("it is not in force")
		}
		return Says(err.Error(), w.Name)
	})
}

func (w *WebhookServer) serve(out http.ResponseWriter, in *http.Request) {
	var review admissionv1.AdmissionReview
	// The request's context ends with its connection only once the body is read whole.
	body, err := io.ReadAll(in.Body)
	if err != nil || json.Unmarshal(body, &review) != nil || review.Request == nil {
		http.Error(out, "not an AdmissionReview", http.StatusBadRequest)
		return
	}
	if strings.HasPrefix(review.Request.Name, "probe-") {
		review.Response = Denial(http.StatusForbidden, "in force")
	} else if answer := *w.review.Load(); answer != nil {
		review.Response = answer(in.Context(), review.Request)
	}
	if review.Response == nil {
		review.Response = &admissionv1.AdmissionResponse{Allowed: true}
	}
	review.Response.UID, review.Request = review.Request.UID, nil
	out.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(out).Encode(review) //nolint:errchkjson // The cluster may have stopped waiting.
}
