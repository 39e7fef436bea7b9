package redact

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
)

// gramBytes is the most of a needle that an anchor stands for. It is no more than
// the shortest beginning of a neighbour's value that counts.
const gramBytes = 8

// sheet holds the needles of one Secret's values, end to end.
type sheet struct {
	digest     digest
	text       string
	boundaries []boundary
	// gramSizes has a bit for the size of each needle's grams.
	gramSizes uint16
}

// boundary is where a needle ends in a sheet's text.
type boundary struct {
	end uint32
	manner
}

// anchor is a gram of a needle. Anchors are as far apart as they can be while
// every run of the needle still holds one.
type anchor struct {
	hash, sheet uint32
	// at is where the gram begins in the sheet's text.
	at uint32
}

// The seed is random, so that no tenant can choose values whose hashes collide.
var gramSeed = maphash.MakeSeed()

func hashOf(gram string) uint32 { return uint32(maphash.String(gramSeed, gram)) }

func newSheet(sum digest, values []string) *sheet {
	var set secretSet
	for _, value := range values {
		set.addValue(value, neighbourStrictness)
	}
	s := &sheet{digest: sum}
	var texts []string
	seen, end := map[needle]bool{}, 0
	for _, n := range set.needles {
		if !seen[n] {
			seen[n], texts, end = true, append(texts, n.text), end+len(n.text)
			s.boundaries = append(s.boundaries, boundary{uint32(end), n.manner})
			s.gramSizes |= 1 << n.gramSize()
		}
	}
	s.text, s.boundaries = strings.Join(texts, ""), slices.Clone(s.boundaries)
	return s
}

func (n needle) gramSize() int { return min(gramBytes, len(n.text)) }

// needle returns one, and where it begins in the text.
func (s *sheet) needle(i int) (n needle, start int) {
	if i > 0 {
		start = int(s.boundaries[i-1].end)
	}
	return needle{s.text[start:s.boundaries[i].end], s.boundaries[i].manner}, start
}

// anchors leaves out those whose surroundings repeat, so a monotonous value yields few candidates.
func (s *sheet) anchors(place uint32) []anchor {
	var anchors []anchor
	seen := map[needle]bool{}
	for i := range s.boundaries {
		n, start := s.needle(i)
		size := n.gramSize()
		for at := 0; at+size <= len(n.text); at += n.runBytes() - size + 1 {
			if part := n.around(at); !seen[part] {
				seen[part] = true
				anchors = append(anchors, anchor{hashOf(n.text[at : at+size]), place, uint32(start + at)})
			}
		}
	}
	return anchors
}

// around returns the part of a needle that the anchor at a place in the text stands for.
func (s *sheet) around(at uint32) needle {
	i, _ := slices.BinarySearchFunc(s.boundaries, at+1, func(b boundary, end uint32) int { return cmp.Compare(b.end, end) })
	n, start := s.needle(i)
	return n.around(int(at) - start)
}

// around returns a needle of just the runs that hold the gram at a place.
func (n needle) around(at int) needle {
	if at > 0 {
		n.cutFrom = 0
	}
	n.text = n.text[max(at+n.gramSize()-n.runBytes(), 0):min(at+n.runBytes(), len(n.text))]
	return n
}
