package builtin

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

// MergedList is a list that a strategic merge patch merges into.
type MergedList struct {
	// Path has dots between the names of fields.
	Path string
	// Key is the field that tells items apart. It is empty for a list of scalars.
	Key string
	// Nested are the merged lists within an item.
	Nested []MergedList
}

// MergedLists returns the lists that merge in the metadata and specs of Kubernetes'
// workloads and Services, sorted by path. Its other namespaced kinds have only those of metadata.
func MergedLists() []MergedList {
	byPath := map[string]MergedList{}
	for _, kind := range []reflect.Type{
		reflect.TypeFor[corev1.Pod](), reflect.TypeFor[corev1.PodTemplate](), reflect.TypeFor[corev1.Service](),
		reflect.TypeFor[appsv1.DaemonSet](), reflect.TypeFor[appsv1.Deployment](), reflect.TypeFor[appsv1.StatefulSet](),
		reflect.TypeFor[batchv1.CronJob](), reflect.TypeFor[batchv1.Job](),
	} {
		for _, list := range mergedListsOf(kind, "") {
			if !strings.HasPrefix(list.Path, "status.") {
				byPath[list.Path] = list
			}
		}
	}
	return slices.SortedFunc(maps.Values(byPath), func(a, b MergedList) int { return strings.Compare(a.Path, b.Path) })
}

func mergedListsOf(t reflect.Type, prefix string) []MergedList {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	var lists []MergedList
	for field := range t.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case field.Type.Kind() == reflect.Slice && strings.Contains(field.Tag.Get("patchStrategy"), "merge"):
			lists = append(lists, MergedList{prefix + name, field.Tag.Get("patchMergeKey"), mergedListsOf(field.Type.Elem(), "")})
		case field.Anonymous && name == "":
			lists = append(lists, mergedListsOf(field.Type, prefix)...)
		case name != "":
			lists = append(lists, mergedListsOf(field.Type, prefix+name+".")...)
		}
	}
	return lists
}
