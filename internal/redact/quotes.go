package redact

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// Quotes are the parts of one object's text that were hidden as Secrets. A controller
// can go on quoting a value that no Secret holds any longer. Quotes never change.
type Quotes struct{ index *Index }

var (
	noQuotes = &Quotes{}
	// secretMarks also matches the mark in a type or a reason.
	secretMarks = regexp.MustCompile(regexp.QuoteMeta(secretMark) + "|" + secretWord)
)

// KeepHidden returns what scrub makes of a text or a status, with the last Quotes hidden
// too, and the Quotes for the next time. If last is nil, as after a restart, it takes them
// from the places in which shown, the result that the tenant has now, has a mark.
func KeepHidden[T any](s Scrubber, last *Quotes, shown T, scrub func(Scrubber) T) (T, *Quotes) {
	if s.blind {
		return scrub(s), last
	}
	found := sets.New[string]()
	s.secrets.found = found
	if last == nil {
		safe := scrub(s)
		if last = quotesOf(behindMarks(shown, safe)); last == noQuotes {
			return safe, quotesOf(sets.List(found))
		}
	}
	s.secrets.quoted = last.index
	safe := scrub(s)
	return safe, quotesOf(sets.List(found))
}

// Keeping returns a Scrubber that also hides another text's Quotes, which may be nil.
func (s Scrubber) Keeping(quotes *Quotes) Scrubber {
	if quotes != nil {
		s.secrets.quoted = quotes.index
	}
	return s
}

func quotesOf(values []string) *Quotes {
	if len(values) == 0 {
		return noQuotes
	}
	return &Quotes{new(Index).With([]Revision{{}}, func(int) *unstructured.Unstructured { return secretWith(values) })}
}

// behindMarks returns what one JSON value has where another, which is otherwise the same, has marks.
func behindMarks(marked, plain any) (values []string) {
	switch marked := marked.(type) {
	case string:
		plain, _ := plain.(string)
		return fillings(secretMarks.Split(marked, -1), plain)
	case []any:
		plain, _ := plain.([]any)
		for i := range min(len(marked), len(plain)) {
			values = append(values, behindMarks(marked[i], plain[i])...)
		}
	case map[string]any:
		plain, _ := plain.(map[string]any)
		for key := range marked {
			values = append(values, behindMarks(marked[key], plain[key])...)
		}
	}
	return values
}

// fillings returns what text has between some pieces, less its own marks, or nil if it does not consist of those.
func fillings(pieces []string, text string) (values []string) {
	if len(pieces) < 2 {
		return nil
	}
	text, begins := strings.CutPrefix(text, pieces[0])
	text, ends := strings.CutSuffix(text, pieces[len(pieces)-1])
	if !begins || !ends {
		return nil
	}
	for _, piece := range pieces[1 : len(pieces)-1] {
		filling, rest, found := strings.Cut(text, piece)
		if !found {
			return nil
		}
		values, text = append(values, secretMarks.Split(filling, -1)...), rest
	}
	return slices.DeleteFunc(append(values, secretMarks.Split(text, -1)...), func(value string) bool { return value == "" })
}

// Again hides the Secrets in a message that Text has returned before they were known.
func (s Scrubber) Again(message string) string {
	// No value is sought in a mark, or each pass could add another.
	pieces := strings.Split(message, secretMark)
	for i, piece := range pieces {
		pieces[i] = applyEdits(piece, s.secrets.find(piece))
	}
	return shorten(strings.Join(pieces, secretMark), workload.MaxMessageBytes)
}
