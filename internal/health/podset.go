package health

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// podSet is a ReplicaSet or a DaemonSet.
type podSet struct {
	uid     types.UID
	created time.Time
}

func assessPodSet(object *unstructured.Unstructured, a *Assessment) {
	if a.Health.Status == workload.HealthInProgress {
		a.Health.Message = podsNotReady
	}
	a.subject = podSet{object.GetUID(), object.GetCreationTimestamp().Time}
}

func (s podSet) diagnose(d *diagnosis) {
	pods := d.livePodsOf(s.uid)
	// Only the newest pod tells which template is the current one.
	d.judgePods(slices.DeleteFunc(slices.Clone(pods), func(pod *Pod) bool { return pod.revision != pods[0].revision }))
	if d.lacksCause() {
		d.blame(d.refusal(s.uid, s.created, pods))
	}
}
