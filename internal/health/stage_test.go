package health_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/health"
)

func TestStageOf(t *testing.T) {
	const custom, address = "apiVersion: example.com/v1, kind: Database", "status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}"
	for fields, want := range map[string]workload.Stage{
		custom:                                 workload.StageAccepted,
		custom + ", status: text":              workload.StageAccepted,
		custom + ", status: {phase: Starting}": workload.StageObserved,
		custom + ", status: {conditions: [3, {type: Ready, status: 'False'}]}":  workload.StageObserved,
		custom + ", status: {conditions: [{type: Ready, status: 'True'}]}":      workload.StageReady,
		"apiVersion: v1, kind: Service, spec: {type: LoadBalancer}":             workload.StageAccepted,
		"apiVersion: v1, kind: Service, spec: {type: LoadBalancer}, " + address: workload.StageReady,
		"apiVersion: networking.k8s.io/v1, kind: Ingress":                       workload.StageAccepted,
		"apiVersion: networking.k8s.io/v1, kind: Ingress, " + address:           workload.StageReady,
		"apiVersion: v1, kind: Service":                                         "",
		"apiVersion: apps/v1, kind: Deployment, status: {replicas: 1}":          "",
	} {
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte("{"+fields+"}"), object); err != nil {
			t.Fatal(err)
		}
		if got := health.StageOf(object); got != want {
			t.Errorf("%s: got %q, want %q", fields, got, want)
		}
	}
}
