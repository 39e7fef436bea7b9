package health

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/redact"
)

// provisioning is how long a provisioner may take before that is a cause.
const provisioning = time.Minute

// Claim is what is kept of a PersistentVolumeClaim, which need not be a copy.
type Claim struct {
	bound bool
	// node is the scheduler's choice for its first pod.
	node string
}

// NewClaim keeps what a diagnosis needs.
func NewClaim(claim metav1.Object) Claim {
	annotations := claim.GetAnnotations()
	return Claim{annotations["pv.kubernetes.io/bind-completed"] != "", annotations["volume.kubernetes.io/selected-node"]}
}

type pendingClaim struct {
	name    string
	created time.Time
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
		a.subject = pendingClaim{claim.Name, claim.CreationTimestamp.Time, NewClaim(claim).node != ""}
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
	if d.Claims[name].bound {
		return ""
	}
	event := d.latestOfClaim(name, since, claimFaults()...)
	if waiting := d.latestOfClaim(name, since, "ExternalProvisioning"); event == nil && waiting != nil && d.hasPassed(provisioning, since) {
		event = waiting
	}
	return redact.Hide(cmp.Or(event, &Event{}).message, d.Claims[name].node)
}

// latestOfClaim leaves out the Events of an earlier claim of that name. A StatefulSet's is made just before its pod.
func (s Scene) latestOfClaim(name string, since time.Time, reasons ...string) *Event {
	return s.latest(func(e *Event) bool {
		return e.About.Kind == copies.ClaimKind && e.About.Name == name && slices.Contains(reasons, e.reason) && !e.time.Before(since.Add(-settle))
	})
}
