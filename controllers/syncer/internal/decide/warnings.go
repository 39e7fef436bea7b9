package decide

import (
	"slices"
	"strings"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/progress"
	"github.com/landfall-project/landfall/internal/refusal"
)

// isStanding is false for a warning that lasts as long as its apply does. It also knows the words in which release 230b740 warned of names.
func isStanding(warning string) bool {
	return strings.HasPrefix(warning, progress.HealthWarningPrefix) || strings.HasPrefix(warning, progress.DNSWarningPrefix) ||
		strings.Contains(warning, " names a service as <service>")
}

// healthWarningOf returns a record's without its prefix, or "".
func healthWarningOf(record *workload.RecordStatus) string {
	for _, warning := range record.Warnings {
		if text, found := strings.CutPrefix(warning, progress.HealthWarningPrefix); found {
			return text
		}
	}
	return ""
}

// Warnings returns those that a record would have, but for any about health.
func (d Decision) Warnings() []string { return d.allWarnings(d.Result.Warnings, "") }

// allWarnings returns a record's next. If there are too many, those of the apply give way.
func (d Decision) allWarnings(ofApply []string, ofHealth string) []string {
	var standing []string
	for _, text := range d.NameWarnings {
		standing = append(standing, progress.DNSWarningPrefix+text)
	}
	if warning := progress.HealthWarningPrefix + ofHealth; ofHealth != "" {
		standing = append(standing, strings.ToValidUTF8(warning[:min(len(warning), workload.MaxMessageBytes)], ""))
	}
	ofApply = slices.DeleteFunc(slices.Clone(ofApply), isStanding)
	return append(ofApply[:min(len(ofApply), refusal.MaxWarnings-len(standing))], standing...)
}
