package copies

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// unsafeInYAML matches what JSON may hold unescaped, and YAML refuses or takes for a line break.
var unsafeInYAML = regexp.MustCompile(`[\x{7f}-\x{9f}\x{feff}\x{fffe}\x{ffff}]`)

// ApplyBody encodes an object for server-side apply. The server reads that body as
// YAML, so client-go's JSON can be refused, or arrive changed. It can also be six
// times too large, since it escapes for HTML.
func ApplyBody(object *unstructured.Unstructured) ([]byte, error) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(object.Object); err != nil {
		return nil, fmt.Errorf("encoding the copy: %w", err)
	}
	return unsafeInYAML.ReplaceAllFunc(body.Bytes(), func(character []byte) []byte {
		r, _ := utf8.DecodeRune(character)
		return fmt.Appendf(nil, `\u%04x`, r)
	}), nil
}
