package records

import (
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/report"
)

// Refusal describes the error of a record's write if it comes from a quota, a policy or a webhook, and is otherwise nil.
func Refusal(err error) *workload.SyncError {
	failure := report.Redactor{}.Describe(workload.OperationReportStatus, err)
	if failure == nil {
		return nil
	}
	switch failure.Reason {
	case workload.ReasonQuotaExceeded, workload.ReasonAdmissionDenied, workload.ReasonAdmissionUnavailable:
		return failure
	default:
		return nil
	}
}
