package refusal

import (
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/redact"
)

var (
	causeLabel = regexp.MustCompile(`^(?:(Invalid value|Unsupported value|Duplicate value|Not found|Too many|Too few)|Required value|Forbidden|Too long|Too short|Internal error)(?:: |$)`)
	// A dump of the value ("got &{...}") is left out of the second group.
	typingError = regexp.MustCompile(`(?m)^(?:  )?\.((?:[^"\n]|` + redact.QuotedPattern + `)+?): (field not declared in schema|expected [\w ()]+(?:, got [a-z\[][^\n]*)?|duplicate entries for key [^\n]*|element \d+: [^\n]*)`)
)

// fault is a field's cause, in parts. Its message reads "label: value: detail".
type fault struct {
	field                string
	kind                 metav1.CauseType
	label, value, detail string
}

func diagnoseFields(causes []metav1.StatusCause, text string) diagnosis {
	d := diagnosis{reason: workload.ReasonInvalid, faults: faultsOf(causes)}
	if len(d.faults) == 0 {
		d.detail = text
		return d
	}
	// A narrower reason must explain every fault: a Deployment that has lost its
	// spec also changes its selector, and freeing a port repairs no other field.
	narrow := d.faults[0].reason()
	if !slices.ContainsFunc(d.faults, func(f fault) bool { return f.reason() != narrow }) {
		d.reason = narrow
	}
	return d
}

func (f fault) reason() workload.Reason {
	wholeObject := f.field == "" || f.field == "data" || f.field == "metadata.annotations"
	if f.kind == metav1.CauseTypeTooLong && wholeObject {
		return workload.ReasonTooLarge
	}
	if d, ok := matchText(fromCause, f.detail); ok {
		return d.reason
	}
	return workload.ReasonInvalid
}

func faultsOf(causes []metav1.StatusCause) []fault {
	faults := make([]fault, 0, len(causes))
	for _, c := range causes {
		f := fault{field: c.Field, kind: c.Type, detail: c.Message}
		if f.field == "[]" || f.field == "<nil>" {
			f.field = ""
		}
		if m := causeLabel.FindStringSubmatch(c.Message); m != nil {
			f.label, f.detail = strings.TrimSuffix(m[0], ": "), c.Message[len(m[0]):]
			if m[1] != "" {
				f.value, f.detail = cutValue(f.detail)
			}
		}
		// Some validations append a diff of internal types.
		f.detail, _, _ = strings.Cut(f.detail, "\n@@ ")
		// The JSON parser quotes a character of the value.
		if f.value == `"<secret contents redacted>"` && strings.HasPrefix(f.detail, "invalid character ") {
			f.value, f.detail = "", "must be valid JSON"
		}
		faults = append(faults, f)
	}
	return faults
}

// cutValue splits off the echoed value that text begins with, if any: a scalar,
// JSON, or Go syntax from older servers. It follows quotes and brackets, so that
// nothing in the value can pass for the detail.
func cutValue(text string) (value, detail string) {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[' || c == '(':
			depth++
		case c == '}' || c == ']' || c == ')':
			depth--
		case depth > 0:
		case strings.HasPrefix(text[i:], ": "):
			return text[:i], text[i+len(": "):]
		case c == ' ' && !strings.HasPrefix(text[i:], " {"):
			return "", text
		}
	}
	if !strings.ContainsAny(text, `"{[0123456789`) {
		return "", text
	}
	return text, ""
}

// typingFaults reads the errors of server-side apply, which come as text alone.
func typingFaults(text string) []fault {
	var faults []fault
	for _, m := range typingError.FindAllStringSubmatch(text, -1) {
		f := fault{field: m[1], kind: metav1.CauseTypeFieldValueInvalid, detail: m[2]}
		switch {
		case strings.HasPrefix(f.detail, "expected "):
			f.kind = metav1.CauseTypeTypeInvalid
		case strings.HasPrefix(f.detail, "duplicate "):
			f.kind = metav1.CauseTypeFieldValueDuplicate
		}
		faults = append(faults, f)
	}
	return faults
}
