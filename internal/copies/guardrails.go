package copies

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// Guardrail returns what to apply for one of the operator's objects in a namespace.
func (o Owner) Guardrail(manifest workload.GuardrailObject, namespace string) (*unstructured.Unstructured, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&manifest)
	if err != nil {
		return nil, fmt.Errorf("reading the %s %s of the SyncTarget: %w", manifest.Kind, manifest.Metadata.Name, err)
	}
	object := &unstructured.Unstructured{Object: content}
	object.SetNamespace(namespace)
	object.SetLabels(labels.Merge(manifest.Metadata.Labels, labels.Set{GuardrailLabel: string(o)}))
	return object, nil
}
