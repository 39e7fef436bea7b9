package report

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

const (
	maxOperatorBytes = 16 << 10

	secretMark  = "[redacted]"
	addressMark = "[address]"
	hiddenMark  = "[hidden]"
)

// Redactor makes a cluster's text safe for the tenant who owns Object. The zero
// value is usable. Its methods change nothing, and may be called concurrently.
type Redactor struct {
	// Object is the object as the user wrote it, or nil. Addresses and names
	// that occur in it may be shown. If it is a Secret, its values never are,
	// whatever their JSON type or length.
	Object *unstructured.Unstructured

	// Secrets are further Secrets whose values must not be shown. One with the
	// name of Object is the cluster's older copy, and is treated as Object. Of
	// the others only values of 8 bytes or more count, so that "true" does not
	// wreck every message.
	Secrets []*unstructured.Unstructured

	// Renames maps a cluster-side name, such as the namespace, to the user's name.
	Renames map[string]string

	// Hidden are further strings that the tenant must not see: the syncer's
	// account and namespace, and the cluster's host.
	Hidden []string
}

// Text returns a warning, a health message or a condition's message as the
// tenant may see it: one line of valid UTF-8 without control characters, of at
// most [workload.MaxMessageBytes].
func (r Redactor) Text(text string) string {
	return r.scrubber().forTenant(text, workload.MaxMessageBytes)
}

// ForOperator returns text for the syncer's log: one line of at most 16 KiB,
// with addresses and cluster-side names but without Secret values.
func (r Redactor) ForOperator(text string) string {
	return scrub(text, maxOperatorBytes, secretsOf(r).find)
}

// scrubber holds what is costly to derive from a Redactor, for the many pieces
// of one error.
type scrubber struct {
	secrets secretSet
	names   *nameFinder
}

func (r Redactor) scrubber() scrubber {
	return scrubber{secrets: secretsOf(r), names: &nameFinder{Redactor: r}}
}

func (s scrubber) forTenant(text string, limit int) string {
	return scrub(text, limit, s.secrets.find, s.names.findNames, s.names.findAddresses)
}

// refuser spares addresses: a webhook is often named like a host.
func (s scrubber) refuser(name string) string {
	return scrub(name, maxRefuserBytes, s.secrets.find, s.names.findNames)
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
func scrub(text string, limit int, finders ...func(string) []edit) string {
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
	const margin = 1 << 10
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
