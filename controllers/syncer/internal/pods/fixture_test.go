package pods

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/landfall-project/landfall/internal/redact"
)

var now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

const (
	running  = `{running: {}}`
	backOff  = `{waiting: {reason: CrashLoopBackOff}}`
	crashed  = `{terminated: {exitCode: 1}}`
	finished = `{terminated: {exitCode: 0}}`
	isReady  = `conditions: [{type: Ready, status: "True"}]`
)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	value := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

func parsePod(t *testing.T, text string) *corev1.Pod {
	t.Helper()
	return parse[corev1.Pod](t, text)
}

// scrubberOf knows the node worker-7, the namespace kcp-0123456789ab, and a Secret for each value.
func scrubberOf(values ...string) func() redact.Scrubber {
	scope := redact.Scope{Hidden: []string{"worker-7"}, Renames: map[string]string{"kcp-0123456789ab": "shop"}}
	for _, value := range values {
		scope.Secrets = append(scope.Secrets, &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Secret", "stringData": map[string]any{"key": value}}})
	}
	return func() redact.Scrubber { return redact.New(scope) }
}
