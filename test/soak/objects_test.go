package soak_test

import (
	"encoding/base64"
	"fmt"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	h "github.com/landfall-project/landfall/test/internal/harness"
)

// refusedLabel marks an object that kcp stores and every cluster finds invalid.
const refusedLabel = "soak/refused"

var (
	// editable holds an object of each kind that is edited at random.
	editable = []h.Object{h.ConfigMap(""), h.Named("v1", "Secret", ""), h.Deployment(""), h.Named("v1", "Service", "")}
	// anchors are updated and never deleted.
	anchors = []h.Object{h.ConfigMap("anchor"), h.Deployment("anchor")}
	volume  = h.Named("v1", "PersistentVolumeClaim", "data")

	namespaces = []string{"default", "red", "blue"}
	names      = []string{"a", "b"}
)

// isImported is false for the editable kinds that are kcp's own, which it validates itself and needs no binding for.
func isImported(object h.Object) bool {
	return object.Kind == "Deployment" || object.Kind == "Service"
}

// manifest returns a version of an object that differs for each positive serial.
func manifest(object h.Object, serial int, refused bool) *unstructured.Unstructured {
	if refused {
		serial = -serial
	}
	var body string
	switch object.Kind {
	case "ConfigMap":
		body = fmt.Sprintf(`data: {serial: "%d"}`, serial)
	case "Secret":
		body = fmt.Sprintf(`data: {serial: %q}`, base64.StdEncoding.EncodeToString([]byte(strconv.Itoa(serial))))
	case "Service":
		body = fmt.Sprintf(`spec: {ports: [{name: web, protocol: TCP, port: %d}]}`, serial)
	case "Deployment":
		body = fmt.Sprintf(`spec: {revisionHistoryLimit: %d, selector: {matchLabels: {app: %[2]s}},
  template: {metadata: {labels: {app: %[2]s}}, spec: {containers: [{name: app, image: nginx}]}}}`, serial, object.Name)
	case volume.Kind:
		body = `spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`
	}
	u := &unstructured.Unstructured{Object: map[string]any{}}
	if body != "" {
		if err := yaml.Unmarshal([]byte(body), &u.Object); err != nil {
			panic(err)
		}
	}
	u.SetGroupVersionKind(object.GroupVersionKind)
	u.SetNamespace(object.Namespace)
	u.SetName(object.Name)
	u.SetLabels(map[string]string{refusedLabel: strconv.FormatBool(refused)})
	return u
}

func isRefused(source *unstructured.Unstructured) bool {
	return source.GetLabels()[refusedLabel] == "true"
}

// holds reports whether got has all that want has. A cluster adds defaults.
func holds(got, want any) bool {
	switch want := want.(type) {
	case nil:
		return true
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name, value := range want {
			if !holds(fields[name], value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := got.([]any)
		if len(items) != len(want) {
			return false
		}
		for i := range want {
			if !holds(items[i], want[i]) {
				return false
			}
		}
		return true
	default:
		return got == want
	}
}
