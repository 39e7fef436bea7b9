package health

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
)

// provisioning is how long a provisioner may take before that is a cause.
const provisioning = time.Minute

type pendingClaim struct {
	name    string
	created time.Time
	// hasNode is true once the scheduler has chosen one for its first pod.
	hasNode bool
}

func assessClaim(claim *corev1.PersistentVolumeClaim, a *Assessment) {
	if class := ptr.Deref(claim.Spec.StorageClassName, ""); class != "" {
		a.OnCluster = &workload.OnCluster{StorageClassName: class}
	}
	switch asked, has := claim.Spec.Resources.Requests.Storage(), claim.Status.Capacity.Storage(); {
	case claim.Status.Phase == corev1.ClaimLost:
		a.Health = workload.Health{Status: workload.HealthFailed, Reason: workload.HealthReasonClaimUnbound, Message: "the claim has lost its volume"}
	case claim.Status.Phase != corev1.ClaimBound:
		a.subject = pendingClaim{claim.Name, claim.CreationTimestamp.Time, claim.Annotations["volume.kubernetes.io/selected-node"] != ""}
	case !has.IsZero() && has.Cmp(*asked) < 0:
		a.Warning = fmt.Sprintf("the volume has %s, and is not yet resized to %s", has, asked)
	}
}

func (s pendingClaim) diagnose(d *diagnosis) {
	fault := d.claimFault(s.name, s.created)
	switch event := d.latestOfClaim(s.name, s.created, append(claimFaults(), "WaitForFirstConsumer")...); {
	case event != nil && event.reason == "WaitForFirstConsumer" && !s.hasNode:
		d.Health = workload.Health{Status: workload.HealthCurrent, Reason: workload.HealthReasonWaitingForPod, Message: "it gets its volume when a pod first uses it"}
	case fault != "" && d.hasPassed(settle, s.created):
		d.blame(cause{workload.HealthReasonClaimUnbound, "the claim is not bound: " + fault})
	}
}

func claimFaults() []string {
	return []string{"ProvisioningFailed", "FailedBinding", "VolumeMismatch", "ClaimLost"}
}

// claimFault says why a claim that has been wanted since then gets no volume, if the cluster has told.
func (d *diagnosis) claimFault(name string, since time.Time) string {
	if d.Bound[name] {
		return ""
	}
	event := d.latestOfClaim(name, since, claimFaults()...)
	if waiting := d.latestOfClaim(name, since, "ExternalProvisioning"); event == nil && waiting != nil && d.hasPassed(provisioning, since) {
		event = waiting
	}
	return cmp.Or(event, &Event{}).message
}

// latestOfClaim leaves out the Events of an earlier claim of that name. A StatefulSet's is made just before its pod.
func (s Scene) latestOfClaim(name string, since time.Time, reasons ...string) *Event {
	return s.latest(func(e *Event) bool {
		return e.About.Kind == copies.ClaimKind && e.About.Name == name && slices.Contains(reasons, e.reason) && !e.time.Before(since.Add(-settle))
	})
}
