package textfile

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func utf16(t *testing.T, order unicode.Endianness, mark unicode.BOMPolicy, text string) string {
	t.Helper()
	encoded, err := unicode.UTF16(order, mark).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestDocuments(t *testing.T) {
	const (
		clean = "a: é\n---\nb: 2\n"
		both  = `1:{"a":"é"} 3:{"b":2}`
	)
	for reason, c := range map[string]struct{ text, want string }{
		"clean":                   {clean, both},
		"CRLF":                    {strings.ReplaceAll(clean, "\n", "\r\n"), both},
		"CR":                      {strings.ReplaceAll(clean, "\n", "\r"), both},
		"joined files with marks": {"\ufeffa: é\n\ufeff---\nb: 2", both},
		"UTF-16LE":                {utf16(t, unicode.LittleEndian, unicode.UseBOM, clean), both},
		"UTF-16BE":                {utf16(t, unicode.BigEndian, unicode.UseBOM, clean), both},
		"JSON values in a row":    {"{\"a\":\"é\"}\n\n\t{\"b\":2}", both},
		"JSON after a comment":    {"# note\n{\"b\":2} # more\n", `2:{"b":2}`},
		"comments within JSON":    {"// note\n{\n  // more\n\"b\":2}\n", "2:{\n\n\"b\":2}"},
		"empty documents":         {"%YAML 1.1\n--- # one\n\n---\nnull\n...\n--- {b: 2}\n---", `7:{"b":2}`},
		"dashes in a block":       {"a: |\n  ---\n  x\n", `1:{"a":"---\nx\n"}`},
		"quoted keys":             {"\"a\": 1\n\"b\": 2\n", `1:{"a":1,"b":2}`},
		"empty":                   {"", ""},
		"UTF-16 without a mark":   {utf16(t, unicode.LittleEndian, unicode.IgnoreBOM, "a: 1"), "line 1 is not UTF-8 text; save the file as UTF-8"},
		"Latin-1":                 {"a: 1\n# \xe9\n", "line 2 is not UTF-8 text; save the file as UTF-8"},
		"a cut second value":      {"{\"a\":1}\n{\"b\":", "the value at line 2 is not valid JSON"},
		"a syntax error":          {"a: 1\n---\nb: c: d\n", "it is not valid YAML or JSON: line 3: mapping values are not allowed in this context"},
		"an error with a value":   {"token: *hunter2\n", "the document at line 1 is not valid YAML or JSON"},
	} {
		documents, err := Documents([]byte(c.text))
		var parts []string
		for _, document := range documents {
			parts = append(parts, fmt.Sprintf("%d:%s", document.Line, document.JSON))
		}
		got := strings.Join(parts, " ")
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", reason, got, c.want)
		}
	}
}
