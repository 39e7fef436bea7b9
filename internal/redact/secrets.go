package redact

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
)

// strictness is how little of a Secret counts as showing it, in bytes.
type strictness struct {
	// value is the shortest value that is hidden.
	value int
	// part is the shortest line of a value, or beginning of a cut one.
	part int
	// window is the shortest run from anywhere in a value.
	window int
}

var (
	ownStrictness = strictness{value: 1, part: 4, window: 12}
	// A neighbour often shares a host or a name with the object by design.
	neighbourStrictness = strictness{value: 8, part: 8, window: 24}
)

// secretSet is what to look for in a text.
type secretSet struct {
	needles []needle
	index   *Index
	// quoted holds what was found before. found, unless nil, collects what is found now.
	quoted *Index
	found  sets.Set[string]
}

func secretsOf(scope Scope) secretSet {
	set := secretSet{index: scope.Index}
	own := scope.Object != nil && scope.Object.GetKind() == "Secret"
	if own {
		set.addSecret(scope.Object, ownStrictness)
	}
	for _, secret := range scope.Secrets {
		switch {
		case secret == nil:
		case own && secret.GetName() == scope.Object.GetName():
			set.addSecret(secret, ownStrictness)
		default:
			set.addSecret(secret, neighbourStrictness)
		}
	}
	return set
}

func (s *secretSet) addSecret(secret *unstructured.Unstructured, level strictness) {
	for _, value := range valuesOf(secret, level) {
		s.addValue(value, level)
	}
}

func valuesOf(secret *unstructured.Unstructured, level strictness) []string {
	values := valuesIn(secret.Object, level)

	// kubectl's annotation can hold earlier values, and webhooks echo it.
	var applied map[string]any
	if json.Unmarshal([]byte(secret.GetAnnotations()["kubectl.kubernetes.io/last-applied-configuration"]), &applied) == nil {
		values = append(values, valuesIn(applied, level)...)
	}
	for _, value := range values {
		values = append(values, passwordsIn(value)...)
	}
	return values
}

func valuesIn(secret map[string]any, level strictness) (values []string) {
	eachValue(secret["stringData"], func(value string) { values = append(values, value) })
	eachValue(secret["data"], func(value string) {
		const small = 4 << 10
		decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(value, "=\r\n"))
		if err == nil {
			values = append(values, string(decoded))
		}
		// The stored form matters if it is no base64, or is encoded once more.
		if err != nil || len(decoded) >= level.value && len(value) <= small {
			values = append(values, value)
		}
	})
	return values
}

// eachValue visits the values of a field that should be a map of strings and
// can be anything. Only the keys of that map itself are public.
func eachValue(field any, visit func(string)) {
	entries, ok := field.(map[string]any)
	if !ok {
		eachScalar(field, visit)
	}
	for _, value := range entries {
		eachScalar(value, visit)
	}
}

// eachScalar visits the keys and scalars of a JSON value, as servers print them.
func eachScalar(value any, visit func(string)) {
	switch v := value.(type) {
	case nil:
	case string:
		visit(v)
	case map[string]any:
		for key, item := range v {
			visit(key)
			eachScalar(item, visit)
		}
	case []any:
		for _, item := range v {
			eachScalar(item, visit)
		}
	case int64:
		visit(strconv.FormatInt(v, 10))
		visit(fmt.Sprint(float64(v)))
	case float64:
		visit(strconv.FormatFloat(v, 'f', -1, 64))
		visit(fmt.Sprint(v))
	default:
		visit(fmt.Sprint(v))
	}
}

func (s *secretSet) addValue(value string, level strictness) {
	if len(value) < level.value {
		return
	}
	printed := printedForm(value)
	s.addForm(value, printed, level.window, level.part)
	if trimmed := strings.TrimSpace(value); trimmed != value && len(trimmed) < level.window {
		s.addForm(trimmed, printed, level.window, 0)
	}
	if !strings.Contains(value, "\n") || !utf8.ValidString(value) {
		return
	}
	for line := range strings.Lines(value) {
		// A longer line is found as a run of the whole.
		if printed := printedForm(line); len(printed) >= level.part && len(printed) < level.window {
			s.addForm(strings.TrimSpace(line), printed, level.window, 0)
		}
	}
}

// printedForm is to a value what withoutBlanks is to a reading.
func printedForm(value string) string {
	return strings.ReplaceAll(joinWords(value, ""), "…", cutMark)
}

func (s *secretSet) addForm(exact, printed string, window, cutFrom int) {
	how := manner{forms: printedForms, window: uint8(window), cutFrom: uint8(cutFrom)}
	if len(exact) >= distinctBytes && exact == printed {
		how.forms |= exactForms
		s.needles = append(s.needles, needle{exact, how})
		return
	}
	// The few printable bytes of a binary value would match by chance.
	if len(printed) >= distinctBytes || printed != "" && utf8.ValidString(exact) {
		s.needles = append(s.needles, needle{printed, how})
	}
	if len(exact) >= distinctBytes {
		s.needles = append(s.needles, needle{exact, manner{forms: exactForms, window: how.window}})
		return
	}
	// Any text decodes to something, so a short value is encoded instead.
	if raw := []byte(exact); len(raw) > 0 {
		for _, encoded := range []string{
			base64.StdEncoding.EncodeToString(raw), base64.RawStdEncoding.EncodeToString(raw),
			base64.URLEncoding.EncodeToString(raw), base64.RawURLEncoding.EncodeToString(raw),
			hex.EncodeToString(raw), fmt.Sprintf("%X", raw), fmt.Sprintf("%d", raw), fmt.Sprintf("%#v", raw),
		} {
			s.needles = append(s.needles, needle{strings.ReplaceAll(encoded, " ", ""), manner{forms: printedForms, window: maxNeedleBytes}})
		}
	}
}

// find decodes the text in every way rather than encoding the values: the text
// is small, and servers differ in what they escape.
func (s secretSet) find(text string) []edit {
	if text == "" || len(s.needles) == 0 && s.index.empty() && s.quoted.empty() {
		return nil
	}
	var printed, exact []reading
	for _, r := range unescapedReadings(text) {
		printed = append(printed, r.withoutBlanks())
		exact = append(exact, r.decodings()...)
	}
	readings := slices.Concat(printed, exact)
	needles := slices.Concat(s.index.candidates(readings), s.quoted.candidates(readings), s.needles)
	if len(needles) == 0 {
		return nil
	}
	edits := append(search(printed, printedForms, needles), search(exact, exactForms, needles)...)
	if s.found != nil {
		for _, e := range edits {
			s.found.Insert(text[e.start:e.end])
		}
	}
	return edits
}
