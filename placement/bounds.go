package placement

import (
	"encoding/json"
	"strings"
	"unicode"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
)

// maxStatusBytes bounds a status as JSON. It leaves room for the spec and for
// kcp's metadata in a Placement of 64 KiB.
const maxStatusBytes = 48 << 10

// clip makes text one line of at most limit bytes. Landfall's syncer has done so
// already, but selectors and other syncers' records have not. JSON takes six bytes
// for some characters, so text full of those is cut shorter.
func clip(text string, limit int) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)

	const ellipsis = "..."
	cut, escaping := 0, 0
	for at, r := range text {
		if at <= limit-len(ellipsis) {
			cut = at
		}
		switch r {
		case '<', '>', '&':
			escaping += 5
		case '"', '\\':
			escaping++
		}
		if at+escaping > limit+limit/4 {
			return text[:cut] + ellipsis
		}
	}
	if len(text) > limit {
		return text[:cut] + ellipsis
	}
	return text
}

// trimErrors shortens the longest lists of errors until the status fits.
func trimErrors(status *scheduling.PlacementStatus) {
	for {
		var longest *scheduling.TargetStatus
		for i := range status.Targets {
			if target := &status.Targets[i]; len(target.Errors) > 0 && (longest == nil || len(target.Errors) >= len(longest.Errors)) {
				longest = target
			}
		}
		// One target cannot reach the bound, which spares most statuses the encoding.
		if longest == nil || len(status.Targets) == 1 {
			return
		}
		if encoded, err := json.Marshal(status); err == nil && len(encoded) <= maxStatusBytes {
			return
		}
		longest.Errors = longest.Errors[:len(longest.Errors)-1]
		longest.ErrorSummary.ErrorCountAfterTruncation--
		longest.ErrorSummary.Truncated = true
	}
}
