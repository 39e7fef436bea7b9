package edits_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func parse[T any](t testing.TB, text string) (value T) {
	t.Helper()
	h.Check(t, utilyaml.Unmarshal([]byte(strings.ReplaceAll(text, "\t", " ")), &value))
	return value
}

// createFresh asks the cluster what it makes of a manifest, with no part for Landfall.
func createFresh(cluster *h.Cluster, manifest *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	fresh := manifest.DeepCopy()
	fresh.SetNamespace("default")
	return fresh, cluster.Client.Create(cluster.T.Context(), fresh, client.DryRunAll)
}

func warnsOfADifference(record *workload.RecordStatus) bool {
	return slices.ContainsFunc(record.Warnings, func(warning string) bool { return strings.Contains(warning, "fresh create") })
}

// difference compares a copy with a fresh create, less what no two creates share.
func difference(t testing.TB, fresh, copied *unstructured.Unstructured) string {
	t.Helper()
	return cmp.Diff(essence(t, fresh), essence(t, copied))
}

func essence(t testing.TB, object *unstructured.Unstructured) map[string]any {
	t.Helper()
	encoded, err := json.Marshal(object)
	h.Check(t, err)
	content := parse[map[string]any](t, strings.ReplaceAll(string(encoded), string(object.GetUID()), "UID"))

	own := func(pairs map[string]string) []string {
		var kept []string
		for _, key := range slices.Sorted(maps.Keys(pairs)) {
			if !strings.Contains(key, "kcp.io/") && !strings.Contains(key, "kubernetes.io/") {
				kept = append(kept, key+"="+pairs[key])
			}
		}
		return kept
	}
	labels := own(object.GetLabels())
	if object.GetKind() == "Job" && object.GetLabels()["app"] != "" {
		labels = nil // A Job with no labels gets its template's, and a copy always has a label.
	}
	content["metadata"] = [][]string{labels, own(object.GetAnnotations())}
	delete(content, "status")

	// A partition of 0 is none. A cluster writes it out only if it also fills in the
	// strategy's type, which the workspace must do before it, for kubectl rollout status.
	spec, _ := content["spec"].(map[string]any)
	if strategy, _ := spec["updateStrategy"].(map[string]any); fmt.Sprint(strategy["rollingUpdate"]) == "map[partition:0]" {
		delete(strategy, "rollingUpdate")
	}
	if object.GetKind() == "Service" {
		allocated := func(fields map[string]any, name string) {
			if value := fields[name]; value != nil && value != "None" {
				fields[name] = "allocated"
			}
		}
		for _, name := range []string{"clusterIP", "clusterIPs", "healthCheckNodePort"} {
			allocated(spec, name)
		}
		ports, _ := spec["ports"].([]any)
		for _, port := range ports {
			allocated(port.(map[string]any), "nodePort")
		}
	}
	return content
}
