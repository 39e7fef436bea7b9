package redact

import (
	"net"
	"net/netip"
	"regexp"
	"strings"
)

// shape is a kind of name or address. Its pattern runs only on a text that
// holds hint, which keeps plain messages cheap. If the pattern has a group, that
// is the part to hide.
type shape struct {
	hint    string
	pattern *regexp.Regexp
}

var (
	clusterNamespace = regexp.MustCompile(`(kcp-[a-z0-9]{12})(?:/[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?|[a-z0-9]*)`)
	// An original name is often a common word, so it counts only where a namespace stands.
	pathShape      = shape{"/", regexp.MustCompile(`[\w-]+(?:/[\w.-]*\w)+`)}
	namespaceShape = shape{"amespace", regexp.MustCompile(`[Nn]amespaces?["'\\:= ]+([a-z0-9][-a-z0-9]*)`)}
	identityShape  = shape{"system", regexp.MustCompile(`system(?::|%3[Aa])(?:serviceaccounts?|node)(?:(?::|%3[Aa])[\w.-]*\w){1,2}`)}
	// A node's name has a digit or a separator, which the words that can also follow lack.
	nodeShape     = shape{"node ", regexp.MustCompile(`\b(?:on|to|from) node "?([a-z]*[-.0-9][-.a-z0-9]*[a-z0-9]|[a-z]+[0-9])`)}
	ipv6Candidate = regexp.MustCompile(`[\w.]*:[\w.]*:[\w.:]*`)

	addressShapes = []shape{
		{"://", regexp.MustCompile(`[a-zA-Z][a-zA-Z0-9+]*://[^\s"'<>\\]*[^\s"'<>\\.,:;)]`)},
		{".", regexp.MustCompile(`\d{1,3}(?:\.\d{1,3}){3}(?::\d{1,5}|/\d{1,2}\b)?`)},
		{"]:", regexp.MustCompile(`\[[[:xdigit:]]*:[[:xdigit:]]*:[\w:.%]*\]:\d{1,5}`)},
		{":", regexp.MustCompile(`\b(?:localhost|(?:[\w-]+\.)+[a-zA-Z][\w-]*):\d{2,5}\b`)},
		// Without a dot, only the port tells a host from an image and its tag.
		{":", regexp.MustCompile(`\b[a-z][a-z0-9-]*:(?:80|443|[1-9]\d{3,4})\b`)},
		{".svc", regexp.MustCompile(`(?:[\w-]+\.)+svc\b(?:\.[\w-]+)*(?::\d{1,5})?`)},
		{".cluster.local", regexp.MustCompile(`(?:[\w-]+\.)+cluster\.local\b(?::\d{1,5})?`)},
		{"lookup ", regexp.MustCompile(`lookup ([\w.-]+)(?: on [\d\[]|: no such host)`)},
		// Cloud providers name a node after its address.
		{"ip-", regexp.MustCompile(`\bip(?:-\d{1,3}){4}(?:\.[\w-]+)*`)},
	}
)

func (s shape) find(text string) []extent {
	if !strings.Contains(text, s.hint) {
		return nil
	}
	var found []extent
	for _, m := range s.pattern.FindAllStringSubmatchIndex(text, -1) {
		found = append(found, extent{m[len(m)-2], m[len(m)-1]})
	}
	return found
}

// nameFinder finds what a text gives away about the cluster and its other tenants.
type nameFinder struct {
	Scope
	// written is every string of Object, gathered on first use.
	written []string
}

func (f *nameFinder) findNames(text string) []edit {
	var edits []edit
	for _, name := range f.Hidden {
		edits = appendOccurrences(edits, text, name, hiddenMark)
	}
	for name, usersName := range f.Renames {
		if name != usersName {
			edits = appendOccurrences(edits, text, name, oneLine(usersName))
		}
	}
	edits = append(edits, f.findOriginalNames(text)...)
	for _, e := range append(identityShape.find(text), nodeShape.find(text)...) {
		if !f.userWrote(text[e.start:e.end]) {
			edits = append(edits, edit{e, hiddenMark})
		}
	}
	if !strings.Contains(text, "kcp-") {
		return edits
	}
	// The name after another tenant's namespace is theirs too.
	for _, m := range clusterNamespace.FindAllStringSubmatchIndex(text, -1) {
		namespace := text[m[2]:m[3]]
		if _, ours := f.Renames[namespace]; !ours && !splitsWord(text, m[3]) && !f.userWrote(namespace) {
			edits = append(edits, edit{extent{m[0], m[1]}, hiddenMark})
		}
	}
	return edits
}

func (f *nameFinder) findOriginalNames(text string) (edits []edit) {
	if f.IsAnothers == nil {
		return nil
	}
	// What follows such a name in a path is theirs too.
	for _, e := range append(pathShape.find(text), namespaceShape.find(text)...) {
		whole := text[e.start:e.end]
		for part := range strings.SplitSeq(whole, "/") {
			if f.IsAnothers(part) && !f.userWrote(whole) {
				edits = append(edits, edit{e, hiddenMark})
				break
			}
			e.start += len(part) + len("/")
		}
	}
	return edits
}

// Hide hides one name as Scope.Hidden does, in a text that has yet to be redacted.
func Hide(text, name string) string {
	return applyEdits(text, appendOccurrences(nil, text, name, hiddenMark))
}

func appendOccurrences(edits []edit, text, name, with string) []edit {
	// A name as short as "sync" is also part of ordinary words.
	const distinctName = 8
	for from := 0; name != ""; {
		i := strings.Index(text[from:], name)
		if i < 0 {
			break
		}
		e := extent{from + i, from + i + len(name)}
		if len(name) >= distinctName || !splitsWord(text, e.start) && !splitsWord(text, e.end) {
			edits = append(edits, edit{e, with})
		}
		from = e.start + 1
	}
	return edits
}

func (f *nameFinder) findAddresses(text string) []edit {
	found := findIPv6(text)
	for _, s := range addressShapes {
		found = append(found, s.find(text)...)
	}
	var edits []edit
	for _, e := range found {
		address := text[e.start:e.end]
		// A host and its port are often in separate fields.
		if host, _, err := net.SplitHostPort(address); err == nil && !strings.Contains(address, "/") {
			address = host
		}
		namesWebhook := strings.HasSuffix(text[:e.start], `admission webhook "`) || strings.HasSuffix(text[:e.start], `calling webhook "`)
		if !namesWebhook && !f.userWrote(address) {
			edits = append(edits, edit{e, addressMark})
		}
	}
	return edits
}

// findIPv6 leaves the verdict to the parser, since times and digests have colons too.
func findIPv6(text string) []extent {
	if strings.Count(text, ":") < 2 {
		return nil
	}
	var found []extent
	for _, m := range ipv6Candidate.FindAllStringIndex(text, -1) {
		word := strings.TrimRight(text[m[0]:m[1]], ".")
		// A label can come before the address, and a port or a colon after it.
		afterLabel, beforePort := strings.IndexByte(word, ':')+1, strings.LastIndexByte(word, ':')
		for _, e := range []extent{{0, len(word)}, {0, beforePort}, {afterLabel, len(word)}, {afterLabel, beforePort}} {
			if address, err := netip.ParseAddr(word[e.start:e.end]); err == nil && !address.IsUnspecified() {
				found = append(found, extent{m[0] + e.start, m[0] + e.end})
				break
			}
		}
	}
	return found
}

// userWrote reports whether name stands in Object as a whole: 10.0.0.1 does not
// in 10.0.0.12. The status does not count, since it comes from the cluster.
func (f *nameFinder) userWrote(name string) bool {
	if f.written == nil && f.Object != nil {
		for key, value := range f.Object.Object {
			if key != "status" {
				eachScalar(value, func(s string) { f.written = append(f.written, s) })
			}
		}
	}
	for _, text := range f.written {
		for from := 0; ; from++ {
			i := strings.Index(text[from:], name)
			if i < 0 || name == "" {
				break
			}
			if from += i; !splitsWord(text, from) && !splitsWord(text, from+len(name)) {
				return true
			}
		}
	}
	return false
}
