// Package textfile reads YAML and JSON files as editors and shells save them.
// Its errors never quote the file, which can hold credentials.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Normalize returns text as UTF-8, with LF line ends and no byte order mark. It
// reads UTF-8, and UTF-16 that starts with a mark.
func Normalize(data []byte) (string, error) {
	if bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff}) {
		decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
		if err != nil || len(data)%2 != 0 {
			return "", errors.New("it is damaged UTF-16; save it as UTF-8")
		}
		data = decoded
	}
	text := strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(string(data))
	var normal strings.Builder
	number := 0
	for line := range strings.Lines(text) {
		number++
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return "", fmt.Errorf("line %d is not UTF-8 text; save the file as UTF-8", number)
		}
		// Files that were joined have a mark at the start of each part.
		normal.WriteString(strings.TrimLeft(line, "\ufeff"))
	}
	return normal.String(), nil
}
