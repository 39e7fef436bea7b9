package redact

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	ellipsis = " ... "

	// QuotedPattern matches what %q prints.
	QuotedPattern = `"(?:[^"\\]|\\.)*"`
)

var (
	quotedString = regexp.MustCompile(QuotedPattern)
	colourCode   = regexp.MustCompile(`^\x1b\[[0-9;]{0,16}m`)
)

type glyphClass int

const (
	glyphVisible glyphClass = iota
	// glyphBlank separates words: white space, control characters, broken UTF-8.
	glyphBlank
	// glyphZeroWidth does not: bidi and other format characters, colour codes.
	glyphZeroWidth
)

// nextGlyph returns the size and class of what a non-empty text begins with.
func nextGlyph(text string) (int, glyphClass) {
	if c := text[0]; c > ' ' && c < 0x7f {
		return 1, glyphVisible
	}
	r, size := utf8.DecodeRuneInString(text)
	switch {
	case r == '\x1b' && colourCode.MatchString(text):
		return strings.IndexByte(text, 'm') + 1, glyphZeroWidth
	case r == utf8.RuneError || unicode.IsSpace(r) || unicode.IsControl(r):
		return size, glyphBlank
	case unicode.Is(unicode.Cf, r):
		return size, glyphZeroWidth
	}
	return size, glyphVisible
}

// Fit makes text one line of at most limit bytes, and hides nothing.
func Fit(text string, limit int) string { return shorten(oneLine(text), limit) }

// oneLine returns the words of text, with one space between them.
func oneLine(text string) string { return joinWords(text, " ") }

func joinWords(text, separator string) string {
	var out strings.Builder
	out.Grow(len(text))
	apart := false
	for text != "" {
		size, class := nextGlyph(text)
		switch class {
		case glyphBlank:
			apart = out.Len() > 0
		case glyphVisible:
			if apart {
				out.WriteString(separator)
			}
			out.WriteString(text[:size])
			apart = false
		}
		text = text[size:]
	}
	return out.String()
}

// shorten fits a line to limit. Long quoted values give way first, then the
// middle, since the cause can come last.
func shorten(line string, limit int) string {
	const keptOfValue = 64
	excess := len(line) - limit
	if excess <= 0 {
		return line
	}
	line = quotedString.ReplaceAllStringFunc(line, func(value string) string {
		short := dropMiddle(value, max(keptOfValue, len(value)-excess))
		excess -= len(value) - len(short)
		return short
	})
	return dropMiddle(line, limit)
}

func dropMiddle(line string, limit int) string {
	if len(line) <= limit {
		return line
	}
	room := limit - len(ellipsis)
	return strings.TrimSpace(firstBytes(line, room-room/2)) + ellipsis + strings.TrimSpace(lastBytes(line, room/2))
}

// firstBytes returns the whole characters within the first n bytes of valid UTF-8.
func firstBytes(text string, n int) string {
	return strings.ToValidUTF8(text[:n], "")
}

// lastBytes returns the whole characters within the last n bytes of valid UTF-8.
func lastBytes(text string, n int) string {
	return strings.ToValidUTF8(text[len(text)-n:], "")
}

func isAlphanumeric(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// splitsWord reports whether position i of text lies inside a word.
func splitsWord(text string, i int) bool {
	return i > 0 && i < len(text) && isAlphanumeric(text[i-1]) && isAlphanumeric(text[i])
}
