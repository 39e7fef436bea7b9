package health

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// Inquiry looks up why a copy is not running. It lists on demand, so a healthy
// cluster costs nothing and the syncer caches no pod.
type Inquiry struct {
	owner     types.UID
	namespace string
	// pods selects the owner's pods. It is empty for a claim.
	pods    string
	created time.Time
}

// Cause is what keeps a copy from running. The zero Cause is none.
type Cause struct {
	Reason  workload.HealthReason
	Message string
}

// Run asks the cluster.
func (q *Inquiry) Run(ctx context.Context, cluster corev1client.CoreV1Interface, now time.Time) (Cause, error) {
	var pods []corev1.Pod
	if q.pods != "" {
		list, err := cluster.Pods(q.namespace).List(ctx, metav1.ListOptions{LabelSelector: q.pods, ResourceVersion: "0"})
		if err != nil {
			return Cause{}, fmt.Errorf("listing pods: %w", err)
		}
		pods = list.Items
		if cause := podsCause(pods); cause.Reason != "" {
			return cause, nil
		}
	}
	events, err := cluster.Events(q.namespace).List(ctx, metav1.ListOptions{FieldSelector: "involvedObject.uid=" + string(q.owner)})
	if err != nil {
		return Cause{}, fmt.Errorf("listing events: %w", err)
	}
	if q.pods == "" {
		return claimCause(events.Items, now.Sub(q.created)), nil
	}
	return refusalCause(events.Items, pods), nil
}
