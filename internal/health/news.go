package health

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const backOff = ": Back-off pulling image"

var (
	// word also keeps a quoted name, and a code with its number, in one piece.
	word = regexp.MustCompile(`"[^" ]*"|\w*code:? \d+|[\w.-]+`)
	id   = regexp.MustCompile(`[[:xdigit:]]{12}`)
)

// IsNews reports whether a message tells another cause than the one before it. A cluster's text on
// one cause changes with each back-off, count and request id, and that is not worth a write.
func IsNews(before, now string) bool {
	// The kubelet's back-off can leave out why the pull failed.
	if head, _, found := strings.Cut(now, backOff); found && strings.HasPrefix(before, head+": ") {
		return false
	}
	return !slices.Equal(gist(before), gist(now))
}

// gist leaves out the words that have a digit, but for names and codes.
func gist(message string) []string {
	return slices.DeleteFunc(word.FindAllString(message, -1), func(w string) bool {
		if strings.HasPrefix(w, `"`) {
			return id.MatchString(w)
		}
		return !strings.Contains(w, " ") && strings.ContainsFunc(w, unicode.IsDigit)
	})
}
