// Package render prints what assess has decided, for people and for programs.
package render

import (
	"strings"
	"unicode"
)

// Clean makes text from a server safe for one line of a terminal. Line breaks
// and tabs become spaces; other control characters, and those that reorder text, go.
func Clean[T ~string](text T) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, string(text))
}
