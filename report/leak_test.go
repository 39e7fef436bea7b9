package report_test

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"math/rand/v2"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// echoes are the ways in which servers print a value.
var echoes = map[string]func([]byte) string{
	"plain":          func(v []byte) string { return string(v) },
	"trimmed":        func(v []byte) string { return strings.TrimSpace(string(v)) },
	"base64":         base64.StdEncoding.EncodeToString,
	"raw base64":     base64.RawStdEncoding.EncodeToString,
	"URL base64":     base64.URLEncoding.EncodeToString,
	"raw URL base64": base64.RawURLEncoding.EncodeToString,
	"wrapped base64": func(v []byte) string {
		return regexp.MustCompile(".{7}").ReplaceAllString(base64.StdEncoding.EncodeToString(v), "$0\r\n  ")
	},
	"hex":          hex.EncodeToString,
	"upper hex":    func(v []byte) string { return fmt.Sprintf("%X", v) },
	"JSON":         jsonString,
	"Go":           func(v []byte) string { return strconv.Quote(string(v)) },
	"ASCII Go":     func(v []byte) string { return strconv.QuoteToASCII(string(v)) },
	"quoted JSON":  func(v []byte) string { return strconv.Quote(jsonString(v)) },
	"query":        func(v []byte) string { return url.QueryEscape(string(v)) },
	"path":         func(v []byte) string { return url.PathEscape(string(v)) },
	"HTML":         func(v []byte) string { return html.EscapeString(string(v)) },
	"byte list":    func(v []byte) string { return fmt.Sprintf("%d", v) },
	"byte literal": func(v []byte) string { return fmt.Sprintf("%#v", v) },
}

func jsonString(v []byte) string {
	encoded, _ := json.Marshal(string(v)) //nolint:errchkjson // A string always encodes.
	return string(encoded)
}

func randomBytes(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(n)}).Read(data)
	return data
}

func secretWithData(value []byte) *unstructured.Unstructured {
	return objectOfKind("Secret", "x", map[string]any{"data": map[string]any{"key": base64.StdEncoding.EncodeToString(value)}})
}

// awkwardValue begins and ends with a capital, which nothing else in these
// tests' messages holds.
func awkwardValue(random *rand.Rand, runes int) []byte {
	alphabet := []rune("ABCXYZabcxyz0189 \n\t\x00\x1b\"'\\/%+&<=-_.äя😀\u202e\u2028")
	value := []rune{'Q'}
	for range runes {
		value = append(value, alphabet[random.IntN(len(alphabet))])
	}
	return []byte(string(append(value, 'W')))
}

// What may be left of an echo: our marks, and the syntax around the value.
var harmless = regexp.MustCompile(`\[redacted\]|\[\]byte|[\[\]{}"\\ ]`)

func TestNoValueSurvivesInAnyEncoding(t *testing.T) {
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		value := awkwardValue(random, random.IntN(1<<random.IntN(8)))
		redactor := redactorFor(secretWithData(value))
		if len(value) >= 8 && seed%2 == 0 {
			redactor = redactorFor(nil, secretHolding("neighbour", string(value)))
		}
		for name, echo := range echoes {
			text := "~ " + echo(value) + " ~"
			for _, got := range []string{redactor.Text(text), redactor.ForOperator(text)} {
				if harmless.ReplaceAllString(got, "") != "~~" {
					t.Fatalf("seed %d: %q in %s: %q became %q", seed, value, name, text, got)
				}
			}
		}
	}
}

func TestNoBinaryValueSurvives(t *testing.T) {
	for size := 1; size < 70; size++ {
		value := randomBytes(size)
		for _, name := range []string{"base64", "raw URL base64", "wrapped base64", "hex", "byte list", "byte literal"} {
			got := redactorFor(secretWithData(value)).Text("~ " + echoes[name](value) + " ~")
			if harmless.ReplaceAllString(got, "") != "~~" {
				t.Fatalf("%x in %s became %q", value, name, got)
			}
		}
	}
}

func TestNoCutExposesAValue(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 1))
		value := awkwardValue(random, 10+random.IntN(200))
		// Redaction shrinks this so much that every cut would come into view.
		text := strings.Repeat(string(value)+" ", (1<<(10+random.IntN(7)))/len(value)+1)
		redactor := redactorFor(secretWithData(value))
		got := checkBounds(t, redactor.Describe(workload.OperationCreate, statusError(500, text))) + redactor.ForOperator(text)
		// Our own last cut can split a mark.
		if left := strings.Trim(got, "[redact] ."); left != "" {
			t.Fatalf("seed %d: %q is left of %q", seed, left, value)
		}
	}
}

// checkBounds asserts what holds for every error, and returns all of its text.
func checkBounds(t *testing.T, e *workload.SyncError) string {
	t.Helper()
	texts, causeBytes := []string{e.Message, e.Refuser}, 0
	for _, c := range e.Causes {
		texts = append(texts, c.Field, string(c.Type), c.Message)
		causeBytes += len(c.Field) + len(c.Type) + len(c.Message)
	}
	if e.Message == "" || len(e.Refuser) > 253 || len(e.Causes) > 16 || causeBytes > 4<<10 {
		t.Fatalf("out of bounds: %+v", e)
	}
	unsafe := func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) }
	for _, text := range texts {
		if len(text) > workload.MaxMessageBytes || !utf8.ValidString(text) || strings.ContainsFunc(text, unsafe) {
			t.Fatalf("not one safe line: %q", text)
		}
	}
	return strings.Join(texts, " ")
}

func statusWithCauses(code int32, message string, causes ...metav1.StatusCause) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Code: code, Message: message, Details: &metav1.StatusDetails{Causes: causes}}}
}

func TestBoundsHold(t *testing.T) {
	for seed := range uint64(15) {
		random := rand.New(rand.NewPCG(seed, 2))
		noise := func() string { return string(awkwardValue(random, random.IntN(1<<random.IntN(14)))) }
		causes := make([]metav1.StatusCause, random.IntN(40))
		for i := range causes {
			causes[i] = metav1.StatusCause{Field: noise(), Type: metav1.CauseType(noise()), Message: noise()}
		}
		denial := fmt.Sprintf(`admission webhook "%s" denied the request: %s`, strings.Repeat("w", random.IntN(400)), noise())
		for _, message := range []string{noise(), denial} {
			checkBounds(t, redactorFor(secretHolding("x", "a")).Describe(workload.OperationCreate, statusWithCauses(422, message, causes...)))
		}
	}
}

func FuzzDescribe(f *testing.F) {
	const value = "Zq7Xw9Kv3Jm5"
	for _, r := range loadRefusals(f) {
		var status metav1.Status
		if json.Unmarshal(r.Status, &status) != nil {
			continue
		}
		var cause metav1.StatusCause
		if status.Details != nil && len(status.Details.Causes) > 0 {
			cause = status.Details.Causes[0]
		}
		f.Add(status.Code, status.Message, cause.Field, cause.Message, uint(len(status.Message)))
	}
	f.Fuzz(func(t *testing.T, code int32, message, field, detail string, at uint) {
		plant := func(text string) string {
			i := at % uint(len(text)+1)
			return text[:i] + value + " " + copyNamespace + text[i:]
		}
		err := statusWithCauses(code, plant(message), metav1.StatusCause{Field: field, Message: plant(detail)})
		shown := checkBounds(t, redactorFor(secretHolding("x", value)).Describe(workload.OperationUpdate, err))
		if strings.Contains(shown, value) || strings.Contains(shown, copyNamespace) {
			t.Fatalf("leak: %q", shown)
		}
	})
}
