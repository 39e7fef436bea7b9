package health

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// mostClaims is the limit of a record's list.
const mostClaims = 100

type statefulSet struct {
	uid     types.UID
	name    string
	created time.Time
	// revision is that of the current template, and empty until the controller has seen the spec.
	revision string
	// partition is the first ordinal that is to be updated.
	partition          int
	onDelete, parallel bool
	claimTemplates     []string
}

func assessStatefulSet(object *appsv1.StatefulSet, a *Assessment) {
	spec, status := &object.Spec, &object.Status
	subject := statefulSet{
		uid: object.UID, name: object.Name, created: object.CreationTimestamp.Time,
		onDelete: spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType, parallel: spec.PodManagementPolicy == appsv1.ParallelPodManagement,
	}
	if status.ObservedGeneration >= object.Generation {
		subject.revision = status.UpdateRevision
	}
	if rolling := spec.UpdateStrategy.RollingUpdate; rolling != nil {
		subject.partition = int(ptr.Deref(rolling.Partition, 0) + cmp.Or(spec.Ordinals, &appsv1.StatefulSetOrdinals{}).Start)
	}
	for _, template := range spec.VolumeClaimTemplates {
		subject.claimTemplates = append(subject.claimTemplates, template.Name)
	}
	// kstatus does not look at the pods of one that is updated OnDelete.
	if asked := ptr.Deref(spec.Replicas, 1); a.Health.Status == workload.HealthInProgress || subject.onDelete && min(status.ReadyReplicas, status.UpdatedReplicas) < asked {
		a.Health = inProgress(podsNotReady)
	}
	a.subject = subject
}

// ordinalOf returns the number that ends a name, if the rest is prefix and a hyphen.
func ordinalOf(name, prefix string) (ordinal int, found bool) {
	digits, found := strings.CutPrefix(name, prefix+"-")
	number, err := strconv.ParseUint(digits, 10, 31)
	return int(number), found && err == nil
}

func (s statefulSet) diagnose(d *diagnosis) {
	s.listClaims(d)
	if s.revision == "" {
		return
	}
	var current, outdated []*Pod
	pods := d.livePodsOf(s.uid)
	for _, pod := range pods {
		if ordinal, _ := ordinalOf(pod.name, s.name); pod.revision == s.revision || ordinal < s.partition {
			current = append(current, pod)
		} else {
			outdated = append(outdated, pod)
		}
	}
	if d.judgePods(current); d.lacksCause() {
		d.blame(d.refusal(s.uid, s.created, pods))
	}
	for _, pod := range outdated {
		if !d.lacksCause() {
			return
		}
		if d.blame(s.inTheWay(d, pod)); d.Health.Reason == workload.HealthReasonOutdatedPod {
			d.OnCluster = cmp.Or(d.OnCluster, &workload.OnCluster{})
			d.OnCluster.OutdatedPod = pod.name
		}
	}
}

// inTheWay gives a cause if the controller will not replace a pod of an earlier revision.
func (s statefulSet) inTheWay(d *diagnosis, pod *Pod) cause {
	switch own := d.firstCause([]*Pod{pod}); {
	case own.reason == workload.HealthReasonClaimUnbound:
		return own // A new pod would have the same claim.
	case s.onDelete:
		return cause{workload.HealthReasonOutdatedPod, fmt.Sprintf("the pod %q is of an earlier revision, and the strategy OnDelete leaves it until it is deleted", pod.name)}
	case own.reason != "" && !s.parallel:
		return cause{workload.HealthReasonOutdatedPod, fmt.Sprintf("the pod %q is of an earlier revision, and the rollout waits until it is ready or deleted: %s", pod.name, own.message)}
	}
	return cause{}
}

func (s statefulSet) listClaims(d *diagnosis) {
	var claims []workload.MadeClaim
	for _, name := range slices.Sorted(maps.Keys(d.Claims)) {
		if len(claims) < mostClaims && slices.ContainsFunc(s.claimTemplates, func(template string) bool {
			_, made := ordinalOf(name, template+"-"+s.name)
			return made
		}) {
			claims = append(claims, workload.MadeClaim{Name: name, Bound: d.Claims[name].bound})
		}
	}
	if len(claims) > 0 {
		d.OnCluster = &workload.OnCluster{Claims: claims}
	}
}
