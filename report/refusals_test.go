package report_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/report"
)

const copyNamespace = "kcp-0a1b2c3d4e5f"

// refusal is an answer recorded from kube-apiserver v1.34.3. Reason and
// MustNotShow are model-labelled.
type refusal struct {
	Name        string
	Operation   workload.Operation
	Kind        string
	HTTPCode    int
	Status      json.RawMessage
	Body        string
	Warnings    []string
	Reason      workload.Reason
	MustNotShow []string
}

func loadRefusals(t testing.TB) []refusal {
	t.Helper()
	data, err := os.ReadFile("testdata/refusals.json")
	if err != nil {
		t.Fatal(err)
	}
	var refusals []refusal
	if err := json.Unmarshal(data, &refusals); err != nil {
		t.Fatal(err)
	}
	return refusals
}

func (r refusal) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	body := []byte(r.Body)
	if r.Status != nil {
		body = r.Status
		w.Header().Set("Content-Type", "application/json")
	}
	w.WriteHeader(r.HTTPCode)
	_, _ = w.Write(body)
}

// replay returns the refusal as the dynamic client hands it to a syncer.
func (r refusal) replay(t *testing.T) error {
	server := httptest.NewServer(r)
	defer server.Close()
	client := dynamicResource(t, &rest.Config{Host: server.URL})
	if r.Operation == workload.OperationDelete {
		return client.Delete(t.Context(), "x", metav1.DeleteOptions{})
	}
	_, err := client.Apply(t.Context(), "x", objectOfKind(r.Kind, "x", nil), metav1.ApplyOptions{FieldManager: "landfall"})
	return err
}

func dynamicResource(t *testing.T, config *rest.Config) dynamic.ResourceInterface {
	t.Helper()
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		t.Fatal(err)
	}
	return client.Resource(schema.GroupVersionResource{Version: "v1", Resource: "things"}).Namespace(copyNamespace)
}

func objectOfKind(kind, name string, fields map[string]any) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: fields}
	object.SetAPIVersion("v1")
	object.SetKind(kind)
	object.SetName(name)
	return object
}

func secretHolding(name string, value any) *unstructured.Unstructured {
	return objectOfKind("Secret", name, map[string]any{"stringData": map[string]any{"key": value}})
}

func redactorFor(object *unstructured.Unstructured, secrets ...*unstructured.Unstructured) report.Redactor {
	return report.Redactor{
		Object:  object,
		Secrets: secrets,
		Renames: map[string]string{copyNamespace: "default"},
		Hidden:  []string{"landfall-east"},
	}
}

func TestRecordedRefusals(t *testing.T) {
	messages := map[string]string{
		"deployment-no-spec-update":       "spec.selector: Required value; spec.template.spec.containers: Required value; spec.template.metadata.labels: `selector` does not match template `labels`",
		"immutable-job-template":          "spec.template: field is immutable",
		"immutable-cluster-ip":            `spec.clusterIPs[0]: Invalid value: ["[address]"]: may not change once set`,
		"pvc-shrink-unbound":              "spec: spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims",
		"duplicate-container-port":        `spec.template.spec.containers[name="app"].ports: duplicate entries for key [containerPort=80,protocol="TCP"]`,
		"unknown-field":                   "spec.replicaz: field not declared in schema",
		"wrong-type":                      "spec.replicas: expected numeric (int or float), got string",
		"secret-stringdata-number":        "stringData.pin: expected string",
		"secret-data-not-base64":          "error decoding from json: illegal base64 data at input byte 7",
		"secret-dockerconfigjson-invalid": "data[.dockerconfigjson]: must be valid JSON",
		"configmap-over-1mib":             "Too long: may not be more than 1048576 bytes",
		"over-etcd-limit":                 "the object is larger than the cluster accepts",
		"nodeport-taken":                  "spec.ports[0].nodePort: Invalid value: 30080: provided port is already allocated",
		"webhook-denied-404":              `admission webhook "deny.policy.example.com" denied the request: label "team" is required`,
		"webhook-denied-no-message":       `admission webhook "deny.policy.example.com" denied the request without explanation`,
		"webhook-denied-echoes-identity":  `admission webhook "deny.policy.example.com" denied the request: user [hidden] may not write default/identity`,
		"webhook-denied-echoes-secret":    `admission webhook "deny.policy.example.com" denied the request: weak password [redacted] in data {"password": "[redacted]"}`,
		"webhook-down":                    `admission webhook "down.policy.example.com" cannot be called: it is unreachable`,
		"webhook-timeout":                 `admission webhook "deny.policy.example.com" cannot be called: it did not answer in time`,
		"webhook-http-500":                `admission webhook "deny.policy.example.com" cannot be called: it gave no valid answer`,
		"policy-denied-default":           `admission policy "policy-default" denied the request: label "team" is required`,
		"quota-exceeded":                  `quota "tenant-quota" is exceeded: requested: configmaps=1, used: configmaps=2, limited: configmaps=2`,
		"limitrange-pvc":                  "maximum storage usage per PersistentVolumeClaim is 5Gi, but request is 10Gi",
		"rbac-patch":                      "the syncer may not patch serviceaccounts on the cluster",
		"unauthorized":                    "the cluster does not accept the syncer's credentials",
		"api-not-served-delete":           "the cluster does not serve this kind",
		"crd-cel-rule":                    "spec: min must not exceed max",
		"namespace-terminating":           "the namespace is being deleted on the cluster",
	}
	for _, r := range loadRefusals(t) {
		wantMessage, exact := messages[r.Name]
		delete(messages, r.Name)
		t.Run(r.Name, func(t *testing.T) {
			redactor := redactorFor(nil)
			if r.Kind == "Secret" {
				redactor.Object = secretHolding("x", []any{"hunter2-s3cr3t", int64(8675309123)})
			}
			got := redactor.Describe(r.Operation, r.replay(t))
			if (got == nil) != (r.Reason == "") {
				t.Fatalf("got %+v, want reason %q", got, r.Reason)
			}
			if got == nil {
				return
			}
			// TestNewError holds the actors and policies to the design's table.
			want := report.NewError(r.Operation, r.Reason, got.Message)
			want.Refuser, want.Causes = got.Refuser, got.Causes
			if exact {
				want.Message = wantMessage
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			shown := checkBounds(t, got) + redactor.Text(strings.Join(r.Warnings, " "))
			for _, hidden := range r.MustNotShow {
				if strings.Contains(shown, hidden) {
					t.Errorf("%q shows %q", shown, hidden)
				}
			}
		})
	}
	if len(messages) > 0 {
		t.Errorf("messages without a recorded refusal: %v", messages)
	}
}
