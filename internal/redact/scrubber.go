// Package redact makes a cluster's text safe for a tenant. It removes Secret
// values in the encodings that servers print, and the cluster's names and addresses.
package redact

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

const (
	maxOperatorBytes = 16 << 10
	// margin is the most text that an encoded run of a value is taken to fill.
	margin = 1 << 10

	secretMark  = "[redacted]"
	addressMark = "[address]"
	hiddenMark  = "[hidden]"
	// withheldMark is not secretMark, which would keep the field hidden once it can be searched.
	withheldMark = "[withheld]"
	secretWord   = "Redacted"

	// Withheld stands for a text that could not be searched.
	Withheld = "the cluster's words are withheld, since they could quote a Secret that the syncer cannot list: ask the operator"
)

// Scope is what a text may quote.
type Scope struct {
	// Object is the object as the user wrote it, or nil. Addresses and names that occur
	// in it may be shown. If it is a Secret, its values never are, whatever their length.
	Object *unstructured.Unstructured
	// Secrets are searched in full for each text. One with the name of Object is
	// another revision of it, and is treated as Object. The rest are neighbours.
	Secrets []*unstructured.Unstructured
	// Index holds further neighbours. It may be nil.
	Index *Index
	// Blind is true if the text may quote Secrets that are not known.
	Blind bool
	// Renames maps a cluster-side name to the user's name.
	Renames map[string]string
	// Hidden are further strings that the tenant must not see.
	Hidden []string
	// IsAnothers reports whether a namespace whose name is not hashed is another tenant's. It may be nil.
	IsAnothers func(namespace string) bool
}

// Scrubber redacts the texts of one Scope. It is not safe for concurrent use.
type Scrubber struct {
	secrets secretSet
	names   *nameFinder
	blind   bool
}

// New derives what all texts of a Scope are searched for.
func New(scope Scope) Scrubber {
	return Scrubber{secrets: secretsOf(scope), names: &nameFinder{Scope: scope}, blind: scope.Blind}
}

// Object returns the Scope's.
func (s Scrubber) Object() *unstructured.Unstructured { return s.names.Object }

// Blind reports whether every text is withheld.
func (s Scrubber) Blind() bool { return s.blind }

// Text returns a message as the tenant may see it: one line of valid UTF-8
// without control characters, of at most [workload.MaxMessageBytes].
func (s Scrubber) Text(text string) string { return s.Line(text, workload.MaxMessageBytes) }

// Line is Text with another limit.
func (s Scrubber) Line(text string, limit int) string {
	return s.scrub(text, limit, s.secrets.find, s.names.findNames, s.names.findAddresses)
}

// Name is Line for what may look like a host, as a webhook's name does. It spares addresses.
func (s Scrubber) Name(name string, limit int) string {
	return s.scrub(name, limit, s.secrets.find, s.names.findNames)
}

// ForOperator returns text for the syncer's log: one line of at most 16 KiB,
// with addresses and cluster-side names but without Secret values.
func (s Scrubber) ForOperator(text string) string {
	return s.scrub(text, maxOperatorBytes, s.secrets.find)
}

// extent is the bytes [start, end) of a text.
type extent struct{ start, end int }

// edit replaces an extent.
type edit struct {
	extent
	with string
}

// scrub fixes the order that makes redaction sound. Clean-up can join the halves
// of a value, so it comes first. Every finder reads the same text, so no
// replacement hides a match from another. Cutting can split a value, so it is last.
func (s Scrubber) scrub(text string, limit int, finders ...func(string) []edit) string {
	if s.blind && text != "" {
		return Withheld
	}
	text, edits := keepEnds(oneLine(text), limit)
	for _, find := range finders {
		edits = append(edits, find(text)...)
	}
	return shorten(applyEdits(text, edits), limit)
}

// keepEnds bounds the cost of a search by dropping a middle that could not be
// shown anyway. What the cut splits is no longer recognisable, so the edit that
// it returns removes a margin on both sides.
func keepEnds(text string, limit int) (string, []edit) {
	reach := limit + 4*margin
	if len(text) <= 2*reach {
		return text, nil
	}
	head := firstBytes(text, reach)
	text = head + " " + lastBytes(text, reach)
	seam := extent{len(firstBytes(text, len(head)-margin)), len(firstBytes(text, len(head)+margin))}
	return text, []edit{{seam, ellipsis}}
}

// applyEdits removes every byte that any edit covers. An edit inside another
// leaves no mark of its own, nor does one that continues the same mark.
func applyEdits(text string, edits []edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end))
	})
	var out strings.Builder
	var last edit
	for _, e := range edits {
		if e.end <= last.end {
			continue
		}
		if e.start > last.end {
			out.WriteString(text[last.end:e.start])
		}
		if e.start > last.end || e.with != last.with {
			out.WriteString(e.with)
		}
		last = e
	}
	out.WriteString(text[last.end:])
	// A match is by bytes, and can end inside a character.
	return strings.ToValidUTF8(out.String(), "")
}
