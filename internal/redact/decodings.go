package redact

import (
	"regexp"
	"strconv"
	"strings"
)

var listedByte = regexp.MustCompile(`0x[[:xdigit:]]{1,2}|\d{1,3}`)

// decodings reads the whole text as base64, as hex and as a list of bytes, at
// every alignment. Most of the result is noise, which matches nothing.
func (r reading) decodings() []reading {
	var listed reading
	for _, m := range listedByte.FindAllIndex(r.data, -1) {
		if b, err := strconv.ParseUint(string(r.data[m[0]:m[1]]), 0, 8); err == nil {
			listed.add(string([]byte{byte(b)}), r.originOf(m[0], m[1]))
		}
	}
	all := []reading{listed}
	for skip := range 4 {
		all = append(all, r.decodeDigits(base64Digit, 6, skip))
	}
	for skip := range 2 {
		all = append(all, r.decodeDigits(hexDigit, 4, skip))
	}
	return all
}

// decodeDigits joins digits of width bits into bytes, passing over other
// characters and the first skip digits.
func (r reading) decodeDigits(digitOf func(byte) int, width, skip int) reading {
	out := reading{data: make([]byte, 0, len(r.data)), origin: make([]extent, 0, len(r.data))}
	var bits uint
	var count, previous int
	for i, c := range r.data {
		digit := digitOf(c)
		if digit < 0 {
			continue
		}
		if skip--; skip >= 0 {
			continue
		}
		bits = bits<<width | uint(digit)
		if count += width; count >= 8 {
			count -= 8
			out.data = append(out.data, byte(bits>>count))
			out.origin = append(out.origin, r.originOf(previous, r.endOfPadding(i+1)))
		}
		previous = i
	}
	return out
}

// endOfPadding passes base64's padding, which may be wrapped and tells a value's length.
func (r reading) endOfPadding(end int) int {
	for i := end; i < len(r.data) && (r.data[i] == '=' || r.data[i] == ' '); i++ {
		if r.data[i] == '=' {
			end = i + 1
		}
	}
	return end
}

func base64Digit(c byte) int {
	switch c {
	case '-':
		return 62
	case '_':
		return 63
	}
	return strings.IndexByte("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/", c)
}

func hexDigit(c byte) int {
	return max(strings.IndexByte("0123456789abcdef", c), strings.IndexByte("0123456789ABCDEF", c))
}
