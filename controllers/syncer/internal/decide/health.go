package decide

import (
	"cmp"
	"slices"
	"strings"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/health"
	"github.com/landfall-project/landfall/internal/refusal"
)

// healthWarning starts the one warning that is about how a copy runs. The others last as long as their apply does.
const healthWarning = "Health: "

func isHealthWarning(warning string) bool { return strings.HasPrefix(warning, healthWarning) }

// LastReport returns what the record says of how the copy runs.
func (d Decision) LastReport() health.Report {
	previous := d.Previous()
	last := health.Report{Health: *cmp.Or(previous.Health, &workload.Health{}), OnCluster: previous.OnCluster}
	if at := slices.IndexFunc(previous.Warnings, isHealthWarning); at >= 0 {
		last.Warning = strings.TrimPrefix(previous.Warnings[at], healthWarning)
	}
	return last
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
	next.OnCluster, next.Warnings = report.OnCluster, slices.DeleteFunc(slices.Clone(next.Warnings), isHealthWarning)
	if warning := healthWarning + report.Warning; report.Warning != "" {
		warning = strings.ToValidUTF8(warning[:min(len(warning), workload.MaxMessageBytes)], "")
		next.Warnings = append(next.Warnings[:min(len(next.Warnings), refusal.MaxWarnings-1)], warning)
	}
}
