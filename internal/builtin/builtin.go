// Package builtin knows how Kubernetes' own kinds differ from custom ones. A
// cluster decodes them into Go types, where a workspace serves them as custom
// resources.
package builtin

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// IsGroup reports whether an API group is one of Kubernetes' own. kcp takes
// strategic merge patches for the same groups.
func IsGroup(group string) bool { return scheme.Scheme.IsGroupRegistered(group) }

// Kinds with a pod template, by the path of its spec.
var podSpecPaths = map[schema.GroupKind][]string{
	{Kind: "Pod"}:                        {"spec"},
	{Kind: "ReplicationController"}:      {"spec", "template", "spec"},
	{Group: "apps", Kind: "DaemonSet"}:   {"spec", "template", "spec"},
	{Group: "apps", Kind: "Deployment"}:  {"spec", "template", "spec"},
	{Group: "apps", Kind: "ReplicaSet"}:  {"spec", "template", "spec"},
	{Group: "apps", Kind: "StatefulSet"}: {"spec", "template", "spec"},
	{Group: "batch", Kind: "CronJob"}:    {"spec", "jobTemplate", "spec", "template", "spec"},
	{Group: "batch", Kind: "Job"}:        {"spec", "template", "spec"},
}

// PodTemplateOf returns what an object's pods are made from. A kind that has no template passes on its labels at most.
func PodTemplateOf(object *unstructured.Unstructured) (template corev1.PodTemplateSpec) {
	path, found := podSpecPaths[object.GroupVersionKind().GroupKind()]
	if !found {
		template.Labels = object.GetLabels()
		return template
	}
	field, _, _ := unstructured.NestedFieldNoCopy(object.Object, path[:len(path)-1]...)
	content, _ := field.(map[string]any)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(content, &template) // A cluster refuses what does not decode.
	return template
}

// ContainersOf names those of an object's pod template, if it has one.
func ContainersOf(object *unstructured.Unstructured) (names []string) {
	path, found := podSpecPaths[object.GroupVersionKind().GroupKind()]
	if !found {
		return nil
	}
	for _, list := range []string{"initContainers", "containers"} {
		field, _, _ := unstructured.NestedFieldNoCopy(object.Object, append(slices.Clone(path), list)...)
		items, _ := field.([]any)
		for _, item := range items {
			container, _ := item.(map[string]any)
			name, _ := container["name"].(string)
			names = append(names, name)
		}
	}
	return names
}

// HasPodTemplate reports whether a kind is one of Kubernetes' own that makes pods.
func HasPodTemplate(kind schema.GroupKind) bool { return podSpecPaths[kind] != nil }

// ServiceAccountOf returns the account that an object's pods use, or "" if it makes
// none. A custom kind may make pods, and is taken to use the default account.
func ServiceAccountOf(object *unstructured.Unstructured) string {
	kind := object.GroupVersionKind().GroupKind()
	path, makesPods := podSpecPaths[kind]
	if !makesPods && IsGroup(kind.Group) {
		return ""
	}
	named, _, _ := unstructured.NestedString(object.Object, append(slices.Clone(path), "serviceAccountName")...)
	deprecated, _, _ := unstructured.NestedString(object.Object, append(slices.Clone(path), "serviceAccount")...)
	return cmp.Or(named, deprecated, "default")
}
