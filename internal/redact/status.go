package redact

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/api/resource"
)

// asWord words the marks for a condition's type or reason, which tools take to be one word.
var asWord = strings.NewReplacer(secretMark, secretWord, hiddenMark, "Hidden", withheldMark, "Withheld")

// Status returns an object's status with every string and key made safe. What tools
// decode or compare stays usable: each value keeps its JSON type, and times and
// Kubernetes' own words stay as they are.
func (s Scrubber) Status(status map[string]any) map[string]any {
	safe := make(map[string]any, len(status))
	// The order gives the same numbers to the same keys each time.
	for _, key := range slices.Sorted(maps.Keys(status)) {
		value, kept := s.element(key, status[key])
		if !kept {
			continue
		}
		name := s.key(key)
		for base, n := name, 2; name != key && (hasKey(status, name) || hasKey(safe, name)); n++ {
			name = base + "-" + strconv.Itoa(n)
		}
		safe[name] = value
	}
	return safe
}

func hasKey(object map[string]any, key string) bool {
	_, found := object[key]
	return found
}

// element makes the JSON value under a key safe, or reports that it must be left out.
func (s Scrubber) element(key string, value any) (_ any, kept bool) {
	switch typed := value.(type) {
	case map[string]any:
		return s.Status(typed), true
	case []any:
		list := make([]any, 0, len(typed))
		for _, item := range typed {
			if safe, kept := s.element(key, item); kept {
				list = append(list, safe)
			}
		}
		return list, true
	case string:
		return s.scalar(key, typed)
	}
	return value, true
}

func (s Scrubber) scalar(key, value string) (_ string, kept bool) {
	if key == "message" {
		return s.Text(value), true
	}
	if _, err := time.Parse(time.RFC3339, value); err == nil || value == "" || statusWords.Has(value) {
		return value, true
	}
	switch safe := s.field(value); {
	case safe == value:
		return value, true
	case isQuantity(value):
		return "", false // A mark in its place would keep a client from decoding the object.
	case (key == "type" || key == "reason") && !isProse(value):
		return asWord.Replace(safe), true
	default:
		return safe, true
	}
}

func isQuantity(value string) bool {
	// The parser's cost grows with the exponent, and Kubernetes prints none this large.
	if _, exponent, _ := strings.Cut(strings.ToLower(value), "e"); len(exponent) > 3 || len(value) > 32 {
		return false
	}
	_, err := resource.ParseQuantity(value)
	return err == nil
}

// key spares the name of a field that merely has a value in it, as databaseName has
// "database": kcp would drop the field under any other name.
func (s Scrubber) key(key string) string {
	if key == "" || statusFields().Has(key) {
		return key
	}
	if strings.ContainsFunc(key, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return s.field(key)
	}
	// With a sign after it, the name does not pass for the cut beginning of a value.
	if s.field(key+";") == secretMark+";" {
		return secretMark
	}
	return key
}

func isProse(value string) bool { return strings.ContainsFunc(value, unicode.IsSpace) }

// field keeps the length and the lines of a value. An address that stands alone,
// such as a load balancer's, is what the field is there to tell.
func (s Scrubber) field(value string) string {
	if s.blind {
		return withheldMark
	}
	finders := []func(string) []edit{s.secrets.find, s.names.findNames}
	if isProse(value) {
		finders = append(finders, s.names.findAddresses)
	}
	// A search takes many times the memory of its text, so a long one goes in overlapping pieces.
	const step = 16 * margin
	var edits []edit
	for start := 0; start < len(value); start += step {
		piece := value[start:min(start+step+2*margin, len(value))]
		for _, find := range finders {
			for _, e := range find(piece) {
				edits = append(edits, edit{extent{start + e.start, start + e.end}, e.with})
			}
		}
	}
	return applyEdits(value, edits)
}
