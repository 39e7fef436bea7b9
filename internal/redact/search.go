package redact

import "math/bits"

const (
	// distinctBytes is the length from which a match is no accident. A shorter
	// needle matches whole words only.
	distinctBytes = 6
	// maxNeedleBytes keeps every length within a uint64's bits.
	maxNeedleBytes = 63
)

// form is a set of the kinds of reading in which a needle is sought.
type form uint8

const (
	// printedForms lack blanks, as do the needles that are sought in them.
	printedForms form = 1 << iota
	// exactForms are what base64, hex and byte lists decode to.
	exactForms
)

// needle matches any run of window bytes of its text, or all of a shorter text.
// Runs find a value that the server has cut or quoted in part.
type needle struct {
	text string
	manner
}

// manner is how a needle is sought.
type manner struct {
	forms  form
	window uint8
	// cutFrom, unless zero, is the shortest beginning that matches before a cutMark.
	cutFrom uint8
}

func (n needle) runBytes() int { return min(int(n.window), len(n.text)) }

// search finds needles in the readings of one form, in time linear in the size of both.
func search(readings []reading, of form, needles []needle) []edit {
	present := newGramFilter(readings)
	wanted := map[string]bool{}
	var lengthsByFirstByte [256]uint64
	want := func(run string) {
		if present.mayHold(run) {
			wanted[run] = true
			lengthsByFirstByte[run[0]] |= 1 << len(run)
		}
	}
	for _, n := range needles {
		if n.forms&of == 0 {
			continue
		}
		size := n.runBytes()
		for i := 0; i+size <= len(n.text); i++ {
			want(n.text[i : i+size])
		}
		for cut := int(n.cutFrom); of == printedForms && cut > 0 && cut < size; cut++ {
			want(n.text[:cut] + cutMark)
		}
	}

	var edits []edit
	for _, r := range readings {
		for start, first := range r.data {
			for lengths := lengthsByFirstByte[first]; lengths != 0; lengths &= lengths - 1 {
				end := start + bits.TrailingZeros64(lengths)
				if end > len(r.data) || !wanted[string(r.data[start:end])] {
					continue
				}
				if end-start >= distinctBytes || !r.splitsWord(start) && !r.splitsWord(end) {
					edits = appendSecret(edits, r.originOf(start, end))
				}
			}
		}
	}
	return edits
}

// appendSecret folds the overlapping runs of one value into one edit.
func appendSecret(edits []edit, found extent) []edit {
	if n := len(edits) - 1; n >= 0 && edits[n].start <= found.start && found.start <= edits[n].end {
		edits[n].end = max(edits[n].end, found.end)
		return edits
	}
	return append(edits, edit{found, secretMark})
}

// splitsWord takes a gap between origins for the blank that was there.
func (r reading) splitsWord(i int) bool {
	return i > 0 && i < len(r.data) && r.origin[i-1].end == r.origin[i].start &&
		isAlphanumeric(r.data[i-1]) && isAlphanumeric(r.data[i])
}

// gramFilter is a Bloom filter of every distinctBytes bytes in a row. It rules
// out nearly all of a large Secret without a map operation.
type gramFilter []uint64

func newGramFilter(readings []reading) gramFilter {
	size := 256
	for _, r := range readings {
		size += len(r.data) / 4
	}
	f := make(gramFilter, size)
	for _, r := range readings {
		text := string(r.data)
		for i := 0; i+distinctBytes <= len(text); i++ {
			word, bit := f.slot(text[i:])
			f[word] |= bit
		}
	}
	return f
}

func (f gramFilter) mayHold(run string) bool {
	return len(run) < distinctBytes || f.has(run) && f.has(run[len(run)-distinctBytes:])
}

func (f gramFilter) has(text string) bool {
	word, bit := f.slot(text)
	return f[word]&bit != 0
}

// slot hashes the beginning of text, by multiplying with 2^64 over the golden ratio.
func (f gramFilter) slot(text string) (word, bit uint64) {
	var gram uint64
	for _, c := range []byte(text[:distinctBytes]) {
		gram = gram<<8 | uint64(c)
	}
	word, rest := bits.Mul64(gram*0x9e3779b97f4a7c15, uint64(len(f)))
	return word, 1 << (rest >> 58)
}
