package pods

import (
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/landfall-project/landfall/internal/redact"
)

// mostTemplateBytes is the most of a template, as protobuf, that the mirror of each pod repeats.
const mostTemplateBytes = 16 << 10

// Template is what a tenant has written for some pods.
type Template struct {
	corev1.PodTemplateSpec
	// Containers names those of the copy's template. It is nil if the copy has none, and its controller chooses them.
	Containers []string
}

// Owns is false for a container that the cluster has added.
func (t Template) Owns(container string) bool {
	return t.Containers == nil || slices.Contains(t.Containers, container)
}

// LabelsOf returns those of a pod's labels that the tenant may see.
func (t Template) LabelsOf(live map[string]string) map[string]string {
	byControllers := []string{
		appsv1.DefaultDeploymentUniqueLabelKey, appsv1.ControllerRevisionHashLabelKey, appsv1.StatefulSetPodNameLabel, appsv1.PodIndexLabel,
		batchv1.JobNameLabel, "job-name", batchv1.JobCompletionIndexAnnotation,
	}
	shown := maps.Clone(live)
	maps.DeleteFunc(shown, func(key, _ string) bool {
		_, written := t.Labels[key]
		return !written && !slices.Contains(byControllers, key)
	})
	return shown
}

// Private is what the cluster's words about a pod must not show.
type Private struct {
	Hidden []string
	// Renames gives the tenant's name for each image that the cluster takes from another registry.
	Renames map[string]string
}

// PrivateOf returns a pod's node, and the images that the cluster has chosen.
func (t Template) PrivateOf(pod *corev1.Pod) Private {
	private, written := Private{[]string{pod.Spec.NodeName}, map[string]string{}}, slices.Concat(t.Spec.InitContainers, t.Spec.Containers)
	for _, live := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		switch at := slices.IndexFunc(written, func(c corev1.Container) bool { return c.Name == live.Name }); {
		case at >= 0 && live.Image != written[at].Image && strings.HasSuffix(live.Image, "/"+path.Base(written[at].Image)):
			private.Renames[live.Image] = written[at].Image
		case !t.Owns(live.Name) && !slices.ContainsFunc(written, func(c corev1.Container) bool { return c.Image == live.Image }):
			private.Hidden = append(private.Hidden, live.Image)
		}
	}
	return private
}

// MirrorPod returns what a tenant may see of a pod. stored is its mirror so far, or nil. The pod may be of an
// earlier template, or changed by admission. So it gets the fields on which it agrees with the template.
func MirrorPod(live *corev1.Pod, template Template, stored *corev1.Pod, scrubber func() redact.Scrubber) *corev1.Pod {
	var shown []*string
	if stored != nil {
		template.PodTemplateSpec, shown = corev1.PodTemplateSpec{ObjectMeta: stored.ObjectMeta, Spec: stored.Spec}, messagesOf(&stored.Status)
	}
	written := agreed(template.PodTemplateSpec, corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Annotations: live.Annotations}, Spec: live.Spec})
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Labels: template.LabelsOf(live.Labels), Annotations: written.Annotations},
		Spec:       written.Spec, Status: stateOf(live),
	}
	pod.Spec.InitContainers, pod.Status.InitContainerStatuses = template.containers(live.Spec.InitContainers, written.Spec.InitContainers, pod.Status.InitContainerStatuses)
	pod.Spec.Containers, pod.Status.ContainerStatuses = template.containers(live.Spec.Containers, written.Spec.Containers, pod.Status.ContainerStatuses)
	for _, message := range messagesOf(&pod.Status) {
		*message = redactAgain(scrubber(), *message, shown)
	}
	return pod
}

// containers leaves out one that the cluster has added, unless it keeps the pod from being ready. It then has only its name.
func (t Template) containers(live, written []corev1.Container, states []corev1.ContainerStatus) (shown []corev1.Container, shownStates []corev1.ContainerStatus) {
	for _, original := range live {
		container := corev1.Container{Name: original.Name}
		if at := slices.IndexFunc(written, func(c corev1.Container) bool { return c.Name == original.Name }); at >= 0 {
			container = written[at]
		}
		at := slices.IndexFunc(states, func(c corev1.ContainerStatus) bool { return c.Name == original.Name })
		inTheWay := at >= 0 && (hasCrashed(states[at]) || isStuck(states[at]) || states[at].State.Running != nil && !states[at].Ready)
		if container.Image == "" && !t.Owns(container.Name) && !inTheWay {
			continue
		}
		if shown = append(shown, container); at >= 0 {
			states[at].Image = container.Image
			shownStates = append(shownStates, states[at])
		}
	}
	return shown, shownStates
}

// redactAgain keeps hidden what the mirror has hidden of the same text. The Secret may have changed since.
func redactAgain(scrubber redact.Scrubber, text string, shown []*string) string {
	scrub := func(s redact.Scrubber) string { return s.Text(text) }
	fresh := scrub(scrubber)
	for _, earlier := range shown {
		if again, _ := redact.KeepHidden(scrubber, nil, *earlier, scrub); again == *earlier && again != fresh {
			return again
		}
	}
	return fresh
}

// agreed returns the fields that two templates have in common. Of a large one, it takes only names and images.
func agreed(written, live corev1.PodTemplateSpec) (both corev1.PodTemplateSpec) {
	if written.Size() > mostTemplateBytes {
		written = corev1.PodTemplateSpec{Spec: corev1.PodSpec{InitContainers: brief(written.Spec.InitContainers), Containers: brief(written.Spec.Containers)}}
	}
	// These types always convert.
	a, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&written)
	b, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&live)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(commonFields(a, b), &both)
	return both
}

func brief(containers []corev1.Container) (names []corev1.Container) {
	for _, c := range containers {
		names = append(names, corev1.Container{Name: c.Name, Image: c.Image, RestartPolicy: c.RestartPolicy})
	}
	return names
}

func commonFields(written, live map[string]any) map[string]any {
	common := map[string]any{}
	for key, value := range written {
		switch value := value.(type) {
		case map[string]any:
			if other, found := live[key].(map[string]any); found {
				common[key] = commonFields(value, other)
			}
		case []any:
			others, _ := live[key].([]any)
			if reflect.DeepEqual(value, others) {
				common[key] = value
			} else if items := commonItems(value, others, key == "containers" || key == "initContainers"); len(items) > 0 {
				common[key] = items
			}
		default:
			if value == live[key] {
				common[key] = value
			}
		}
	}
	return common
}

// commonItems keeps the objects of a list that are whole in the other, and any part of a container. Half of a command would mislead.
func commonItems(written, live []any, areContainers bool) (common []any) {
	for _, item := range written {
		item, _ := item.(map[string]any)
		for _, other := range live {
			other, _ := other.(map[string]any)
			if item == nil || item["name"] != other["name"] {
				continue
			}
			if part := commonFields(item, other); areContainers || reflect.DeepEqual(part, item) {
				common = append(common, part)
				break
			}
		}
	}
	return common
}
