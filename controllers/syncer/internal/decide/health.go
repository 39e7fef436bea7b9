package decide

import (
	"cmp"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/health"
)

// LastReport returns what the record says of how the copy runs.
func (d Decision) LastReport() health.Report {
	previous := d.Previous()
	return health.Report{Health: *cmp.Or(previous.Health, &workload.Health{}), OnCluster: previous.OnCluster, Warning: healthWarningOf(previous)}
}

// WithReport returns the decision with a new report, whose texts must be safe for the tenant.
func (d Decision) WithReport(report health.Report) Decision {
	d.Result.Health, d.report = &report.Health, &report
	return d
}

// storeReport completes a record's next status. Without a new report, the last one stays for as long as there is a health.
func (d Decision) storeReport(next *workload.RecordStatus) {
	var report health.Report
	if d.report != nil {
		report = *d.report
	} else if next.Health != nil {
		report = d.LastReport()
	}
	next.OnCluster, next.Warnings = report.OnCluster, d.allWarnings(next.Warnings, report.Warning)
}
