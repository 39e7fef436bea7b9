package redact

import (
	"encoding/json"
	"html"
	"net/url"
	"regexp"
	"strconv"
)

// cutMark is how a reading shows that a value may have been cut short.
const cutMark = "..."

var (
	backslashEscape = regexp.MustCompile(`\\(?:u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|x[[:xdigit:]]{2}|[0-3][0-7]{2}|.)`)
	pathEscape      = regexp.MustCompile(`%[[:xdigit:]]{2}`)
	queryEscape     = regexp.MustCompile(`%[[:xdigit:]]{2}|\+`)
	htmlEscape      = regexp.MustCompile(`&#?\w{2,6};`)
)

// reading is a text under one decoding. Each byte knows where in the text it came from.
type reading struct {
	data   []byte
	origin []extent
}

func (r *reading) add(data string, origin extent) {
	r.data = append(r.data, data...)
	for range len(data) {
		r.origin = append(r.origin, origin)
	}
}

func (r *reading) copyFrom(source reading, start, end int) {
	r.data = append(r.data, source.data[start:end]...)
	r.origin = append(r.origin, source.origin[start:end]...)
}

func (r reading) originOf(start, end int) extent {
	return extent{r.origin[start].start, r.origin[end-1].end}
}

// unescapedReadings returns text as it stands, and with each kind of escape undone.
func unescapedReadings(text string) []reading {
	r := reading{data: []byte(text), origin: make([]extent, len(text))}
	for i := range r.origin {
		r.origin[i] = extent{i, i + 1}
	}
	var all []reading
	// A quoted value inside JSON inside a quoted body is escaped three times.
	for depth, more := 0, true; more && depth <= 3; depth++ {
		all = append(all, r)
		for _, escape := range []*regexp.Regexp{pathEscape, queryEscape, htmlEscape} {
			if unescaped, changed := r.unescape(escape); changed {
				all = append(all, unescaped)
			}
		}
		r, more = r.unescape(backslashEscape)
	}
	return all
}

func (r reading) unescape(escape *regexp.Regexp) (reading, bool) {
	matches := escape.FindAllIndex(r.data, -1)
	if len(matches) == 0 {
		return r, false
	}
	var out reading
	done := 0
	for _, m := range matches {
		out.copyFrom(r, done, m[0])
		out.add(meaningOf(string(r.data[m[0]:m[1]])), r.originOf(m[0], m[1]))
		done = m[1]
	}
	out.copyFrom(r, done, len(r.data))
	return out, true
}

func meaningOf(escape string) string {
	if escape[0] == '&' {
		return html.UnescapeString(escape)
	}
	if meaning, err := url.QueryUnescape(escape); err == nil && escape[0] != '\\' {
		return meaning
	}
	if meaning, err := strconv.Unquote(`"` + escape + `"`); err == nil {
		return meaning
	}
	var meaning string
	if json.Unmarshal([]byte(`"`+escape+`"`), &meaning) == nil {
		return meaning
	}
	return escape[1:]
}

// withoutBlanks makes a search blind to wrapping, indentation and clean-up.
func (r reading) withoutBlanks() reading {
	var out reading
	text := string(r.data)
	for i := 0; i < len(text); {
		size, class := nextGlyph(text[i:])
		if text[i:i+size] == "…" {
			out.add(cutMark, r.originOf(i, i+size))
		} else if class == glyphVisible {
			out.copyFrom(r, i, i+size)
		}
		i += size
	}
	end := r.origin[len(r.origin)-1].end
	out.add(cutMark, extent{end, end})
	return out
}
