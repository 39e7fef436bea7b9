package syncer

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/report"
)

const (
	// lingerHolds is how many holds a deleted copy may take to go. Pods need time to stop.
	lingerHolds     = 4
	claimProtection = "kubernetes.io/pvc-protection"
)

// lingering is a copy that is deleted, and not gone.
type lingering struct {
	since      time.Time
	finalizers []string
}

// blockOnFinalizers makes the result a failure once a deleted copy has stayed for too long.
func (p *pass) blockOnFinalizers() {
	stay := p.copy.lingering
	if left := time.Until(stay.since.Add(lingerHolds * p.options.Policy.Hold)); left > 0 {
		p.again(left)
		return
	}
	reason, message := workload.ReasonUnknown, "the deleted copy stays on the cluster"
	switch remaining := p.namespaceCondition(corev1.NamespaceFinalizersRemaining); {
	case slices.Contains(stay.finalizers, claimProtection):
		reason, message = workload.ReasonConflict, "the deleted claim stays on the cluster because a pod still uses it"
	case len(stay.finalizers) > 0:
		message += ", held by the finalizers " + strings.Join(stay.finalizers, ", ")
	case remaining != "":
		message += ": " + remaining
	}
	failure := report.NewError(workload.OperationDelete, reason, p.redactor(false).Text(message))
	failure.Since = metav1.NewTime(stay.since)
	p.block(failure)
}

// namespaceCondition returns the message of the first of the copy's conditions of these types that is True.
func (p *pass) namespaceCondition(types ...corev1.NamespaceConditionType) string {
	var status corev1.NamespaceStatus
	if runtime.DefaultUnstructuredConverter.FromUnstructured(p.copy.status.unpack(), &status) != nil {
		return ""
	}
	for _, condition := range status.Conditions {
		if slices.Contains(types, condition.Type) && condition.Status == corev1.ConditionTrue {
			return condition.Message
		}
	}
	return ""
}
