package refusal

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/redact"
)

const (
	maxCauses            = 16
	maxCausesBytes       = 4 << 10
	maxCauseFieldBytes   = 256
	maxCauseMessageBytes = 512
	maxEchoedBytes       = 80
)

// A webhook can put anything in a cause's type.
var knownCauseType = regexp.MustCompile(`^(?:FieldValue(?:Required|Invalid|TypeInvalid|Forbidden|Duplicate|NotFound|NotSupported|TooLong|TooShort|TooMany|TooFew)|InternalError)$`)

// safeCauses returns the faults that fit, made safe, and how many did not.
func safeCauses(s redact.Scrubber, faults []fault) (causes []workload.Cause, omitted int) {
	faults = orderFaults(faults)
	size := 0
	for _, f := range faults[:min(len(faults), maxCauses)] {
		c := workload.Cause{
			Field:   s.Line(f.field, maxCauseFieldBytes),
			Message: s.Line(f.message(), maxCauseMessageBytes),
		}
		if knownCauseType.MatchString(string(f.kind)) {
			c.Type = f.kind
		}
		if size += len(c.Field) + len(c.Type) + len(c.Message); size > maxCausesBytes {
			break
		}
		causes = append(causes, c)
	}
	return causes, len(faults) - len(causes)
}

// orderFaults sorts, since servers walk maps in random order. Missing fields come
// first and hide their other faults, which are mere consequences.
func orderFaults(faults []fault) []fault {
	missing := map[string]bool{}
	for _, f := range faults {
		if f.kind == metav1.CauseTypeFieldValueRequired {
			missing[f.field] = true
		}
	}
	rank := func(f fault) int {
		if f.kind == metav1.CauseTypeFieldValueRequired {
			return 0
		}
		return 1
	}
	faults = slices.DeleteFunc(faults, func(f fault) bool { return rank(f) > 0 && missing[f.field] })
	slices.SortFunc(faults, func(a, b fault) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.field, b.field), cmp.Compare(a.detail, b.detail),
			cmp.Compare(a.value, b.value), cmp.Compare(a.label, b.label), cmp.Compare(a.kind, b.kind))
	})
	return slices.Compact(faults)
}

// message leaves out a value that is long or says nothing. CEL rules echo the
// type in place of the value.
func (f fault) message() string {
	if len(f.value) > maxEchoedBytes || slices.Contains([]string{"null", `"object"`, `"array"`, `"string"`}, f.value) {
		f.value = ""
	}
	if f.value == "" && f.detail != "" && (f.label == "Invalid value" || f.label == "Forbidden") {
		f.label = ""
	}
	return joinParts(f.label, f.value, f.detail)
}

func joinParts(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

// joinCauses lists as many whole causes as fit in a message, and counts the rest.
func joinCauses(causes []workload.Cause, omitted int) string {
	const room = workload.MaxMessageBytes - len("; and 1000000 more")
	var parts []string
	size := 0
	for _, c := range causes {
		part := joinParts(c.Field, c.Message)
		if size += len(part) + len("; "); size > room {
			break
		}
		parts = append(parts, part)
	}
	if omitted += len(causes) - len(parts); omitted > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", omitted))
	}
	return strings.Join(parts, "; ")
}
