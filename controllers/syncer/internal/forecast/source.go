// Package forecast foresees what a cluster's dry run of one object does not show: what the workspace
// would store for a manifest, what controllers would make of the copy, and what several objects would do
// together. It has no client and no clock.
package forecast

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/json"

	"github.com/landfall-project/landfall/internal/builtin"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/openapi"
	"github.com/landfall-project/landfall/internal/provider"
)

const (
	// noUID is as long as a real one, since a copy's size counts.
	noUID = "00000000-0000-0000-0000-000000000000"
	// proposedAnnotation gives an object a revision that no record has. No copy gets it.
	proposedAnnotation = "workload.kcp.io/proposed"
)

// Source returns what a workspace would hold once a manifest is applied, which is taken to be the whole object.
// stored is nil for a new one. The error says why the workspace would refuse it, and quotes no Secret's value.
func Source(kind provider.Kind, manifest, stored *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	meta, err := metadataOf(manifest)
	if err != nil {
		return nil, err
	}
	source := &unstructured.Unstructured{Object: contentOf(manifest.DeepCopy())}
	if kind.GroupKind() == copies.SecretKind {
		if err := foldStringData(source.Object); err != nil {
			return nil, err
		}
	}
	keepScale(source, stored)
	if builtin.IsGroup(kind.Group) {
		openapi.SetDefaults(kind.GroupResource(), source.Object)
	}
	edited := stored != nil && !isSameContent(kind, source, stored)
	source.SetGroupVersionKind(kind.GroupVersionKind())
	source.SetName(meta.Name)
	source.SetLabels(meta.Labels)
	source.SetAnnotations(meta.Annotations)
	if stored != nil {
		source.SetUID(stored.GetUID())
		source.SetCreationTimestamp(stored.GetCreationTimestamp())
		source.SetGeneration(stored.GetGeneration())
		if status, found := stored.Object["status"]; found {
			source.Object["status"] = status
		}
	}
	if edited && source.GetGeneration() > 0 {
		source.SetGeneration(source.GetGeneration() + 1)
	}
	Propose(source)
	return source, nil
}

// keepScale is for a manifest that leaves replicas to "kubectl scale".
func keepScale(source, stored *unstructured.Unstructured) {
	if spec, found := source.Object["spec"].(map[string]any); found && stored != nil && spec["replicas"] == nil {
		if replicas, found, _ := unstructured.NestedInt64(stored.Object, "spec", "replicas"); found {
			spec["replicas"] = replicas
		}
	}
}

// Propose gives an object a revision of its own, so that it is tried whatever its record says.
func Propose(object metav1.Object) {
	if object.GetUID() == "" {
		object.SetUID(noUID)
	}
	annotations := map[string]string{proposedAnnotation: ""}
	maps.Copy(annotations, object.GetAnnotations())
	object.SetAnnotations(annotations)
	object.SetResourceVersion("0")
}

func metadataOf(manifest *unstructured.Unstructured) (metav1.ObjectMeta, error) {
	var object struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
	}
	encoded, err := utiljson.Marshal(map[string]any{"metadata": manifest.Object["metadata"]})
	if err != nil {
		return object.Metadata, err
	}
	unknown, err := json.UnmarshalStrict(encoded, &object)
	if err := errors.Join(append(unknown, err)...); err != nil {
		return object.Metadata, errors.New(strings.NewReplacer("json: ", "", "Go struct field ObjectMeta.", "", "\n", "; ").Replace(err.Error()))
	}
	// The cluster never sees some of these, and judges the name by its kind.
	meta := object.Metadata
	judged := metav1.ObjectMeta{Name: "name", Labels: meta.Labels, Annotations: meta.Annotations, Finalizers: meta.Finalizers, OwnerReferences: meta.OwnerReferences}
	return meta, validation.ValidateObjectMeta(&judged, false, validation.NameIsDNSLabel, field.NewPath("metadata")).ToAggregate()
}

// contentOf returns what a generation counts the changes of. It shares the object's values.
func contentOf(object *unstructured.Unstructured) map[string]any {
	content := maps.Clone(object.Object)
	for _, name := range []string{"apiVersion", "kind", "metadata", "status"} {
		delete(content, name)
	}
	return content
}

func isSameContent(kind provider.Kind, source, stored *unstructured.Unstructured) bool {
	before := contentOf(stored.DeepCopy())
	if builtin.IsGroup(kind.Group) {
		openapi.SetDefaults(kind.GroupResource(), before)
	}
	return equality.Semantic.DeepEqual(source.Object, before)
}

// foldStringData also leaves no value in a form that redaction would not know, and that a cluster would quote.
func foldStringData(secret map[string]any) error {
	data := map[string]any{}
	for _, section := range []string{"data", "stringData"} {
		values, isMap := secret[section].(map[string]any)
		if !isMap && secret[section] != nil {
			return fmt.Errorf("%s: must be a map of strings", section)
		}
		for _, key := range slices.Sorted(maps.Keys(values)) {
			text, isText := values[key].(string)
			if !isText && values[key] != nil {
				return fmt.Errorf("%s[%s]: must be a string: put it in quotes", section, key)
			}
			if section == "stringData" {
				text = base64.StdEncoding.EncodeToString([]byte(text))
			} else if _, err := base64.StdEncoding.DecodeString(text); err != nil {
				return fmt.Errorf("data[%s]: must be in base64, or else in stringData", key)
			}
			data[key] = text
		}
		delete(secret, section)
	}
	if len(data) > 0 {
		secret["data"] = data
	}
	return nil
}
