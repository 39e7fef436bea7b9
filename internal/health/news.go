package health

import (
	"strings"
	"unicode"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// IsNews reports whether a message tells another cause than the one before it,
// which had the same reason. A cluster's text on one cause changes with each
// back-off, count and request id, and that is not worth a write.
func IsNews(reason workload.HealthReason, before, now string) bool {
	// The kubelet's back-off can leave out why the pull failed.
	const backOff = ": Back-off pulling image"
	if strings.Contains(before, backOff) && !strings.Contains(now, backOff) {
		return true
	}
	return gist(reason, before) != gist(reason, now)
}

func gist(reason workload.HealthReason, message string) string {
	clauses := strings.Split(message, ": ")
	switch reason {
	case workload.HealthReasonUnschedulable:
		return strings.Join(strings.FieldsFunc(message, unicode.IsDigit), "")
	case workload.HealthReasonPodsRefused, workload.HealthReasonClaimUnbound:
		// The first clause is ours, and the second names the refuser or the fault.
		return strings.Join(clauses[:min(len(clauses), 2)], ": ")
	default:
		return clauses[0]
	}
}
