package progress

import (
	"slices"
	"strings"
)

// These start the warnings that can change with no apply.
const (
	// DNSWarningPrefix is for a name that will not resolve.
	DNSWarningPrefix = "DNS: "
	// HealthWarningPrefix is for how a copy runs.
	HealthWarningPrefix = "Health: "
)

// Warning is how much a record's warnings matter.
type Warning uint8

// The values of Warning. Each matters more than the one before.
const (
	NoWarning Warning = iota
	OtherWarning
	DNSWarning
)

// ChiefWarning returns the first of the warnings that matter most.
func ChiefWarning(warnings []string) (string, Warning) {
	if len(warnings) == 0 {
		return "", NoWarning
	}
	if at := slices.IndexFunc(warnings, func(text string) bool { return strings.HasPrefix(text, DNSWarningPrefix) }); at >= 0 {
		return warnings[at], DNSWarning
	}
	return warnings[0], OtherWarning
}
