package harness

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Kubelet plays that part for the one pod of a namespace that has some labels, and has not ended.
type Kubelet struct {
	*Cluster
	Namespace string
	Labels    client.MatchingLabels
}

// Pod waits until there is just one, and it has a node.
func (k Kubelet) Pod() (pod *corev1.Pod) {
	k.T.Helper()
	Eventually(k.T, "a scheduled pod", func(ctx context.Context) error {
		var pods corev1.PodList
		if err := k.Client.List(ctx, &pods, client.InNamespace(k.Namespace), k.Labels, client.MatchingFieldsSelector{Selector: fields.OneTermNotEqualSelector("status.phase", string(corev1.PodFailed))}); err != nil {
			return err
		}
		if len(pods.Items) != 1 || pods.Items[0].Spec.NodeName == "" {
			return fmt.Errorf("there are %d, or it has no node", len(pods.Items))
		}
		pod = &pods.Items[0]
		return nil
	})
	return pod
}

// SetStatus merges JSON, after formatting it with args, into the pod's status, and returns the pod.
func (k Kubelet) SetStatus(status string, args ...any) *corev1.Pod {
	k.T.Helper()
	pod := k.Pod()
	Check(k.T, k.Client.Status().Patch(k.T.Context(), pod, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":`+status+`}`, args...))))
	return pod
}

// Warn gives the pod an Event.
func (k Kubelet) Warn(reason, message string) {
	k.T.Helper()
	pod := k.Pod()
	Check(k.T, k.Client.Create(k.T.Context(), &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: k.Namespace, GenerateName: "pod-"},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: k.Namespace, Name: pod.Name, UID: pod.UID},
		Type:           corev1.EventTypeWarning, Reason: reason, Message: message, LastTimestamp: metav1.Now(),
		Source: corev1.EventSource{Component: "kubelet", Host: pod.Spec.NodeName},
	}))
}
