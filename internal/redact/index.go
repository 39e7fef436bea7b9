package redact

import (
	"cmp"
	"crypto/sha256"
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Revision names one content of one Secret. A change of the content changes Version.
type Revision struct{ Name, Version string }

// Index finds the few parts of a namespace's Secrets that a text may quote, at a
// cost that follows the text and not the Secrets. It never changes, so it is safe
// for concurrent use. The nil Index is empty.
type Index struct {
	// revisions holds each Secret's versions. Those with the same values share one sheet.
	revisions map[string]map[string]*sheet
	count     int
	// sheets holds each once, and anchors name them by their place in it.
	sheets []*sheet
	// anchors are sorted by hash.
	anchors []anchor
	// gramSizes has a bit for the size of each anchor's gram.
	gramSizes uint16
}

// With returns an Index of just these revisions, which is x itself if it has the
// same ones. It calls read for those that x lacks, and indexes only values that are new.
func (x *Index) With(revisions []Revision, read func(i int) *unstructured.Unstructured) *Index {
	x = cmp.Or(x, &Index{})
	if len(revisions) == x.count && !slices.ContainsFunc(revisions, func(r Revision) bool { return !x.Has(r) }) {
		return x
	}
	byDigest := map[digest]*sheet{}
	for _, s := range x.sheets {
		byDigest[s.digest] = s
	}
	next, places := &Index{revisions: map[string]map[string]*sheet{}, count: len(revisions)}, map[*sheet]uint32{}
	for i, r := range revisions {
		s := x.revisions[r.Name][r.Version]
		if s == nil {
			values := valuesOf(read(i), neighbourStrictness)
			sum := digestOf(values)
			if s = byDigest[sum]; s == nil {
				s = newSheet(sum, values)
				byDigest[sum] = s
			}
		}
		if next.revisions[r.Name] == nil {
			next.revisions[r.Name] = map[string]*sheet{}
		}
		next.revisions[r.Name][r.Version] = s
		if _, placed := places[s]; !placed {
			places[s], next.sheets = uint32(len(next.sheets)), append(next.sheets, s)
			next.gramSizes |= s.gramSizes
		}
	}
	next.anchors = x.anchorsFor(places)
	return next
}

// anchorsFor returns the sorted anchors of some sheets, by their new places. It sorts only those that x lacks.
func (x *Index) anchorsFor(places map[*sheet]uint32) []anchor {
	const dropped = ^uint32(0)
	moved, lacking := make([]uint32, len(x.sheets)), maps.Clone(places)
	for i, s := range x.sheets {
		moved[i] = dropped
		if place, kept := places[s]; kept {
			moved[i] = place
		}
		delete(lacking, s)
	}
	var added []anchor
	for s, place := range lacking {
		added = append(added, s.anchors(place)...)
	}
	slices.SortFunc(added, func(a, b anchor) int { return cmp.Compare(a.hash, b.hash) })

	size := len(added)
	for _, a := range x.anchors {
		if moved[a.sheet] != dropped {
			size++
		}
	}
	merged := make([]anchor, 0, size)
	for _, a := range x.anchors {
		if a.sheet = moved[a.sheet]; a.sheet == dropped {
			continue
		}
		for len(added) > 0 && added[0].hash < a.hash {
			merged, added = append(merged, added[0]), added[1:]
		}
		merged = append(merged, a)
	}
	return append(merged, added...)
}

// Has reports whether a revision is indexed.
func (x *Index) Has(r Revision) bool { return x != nil && x.revisions[r.Name][r.Version] != nil }

// Versions returns the indexed versions of one Secret, in no order.
func (x *Index) Versions(name string) []string {
	if x == nil {
		return nil
	}
	return slices.Collect(maps.Keys(x.revisions[name]))
}

func (x *Index) empty() bool { return x == nil || len(x.anchors) == 0 }

// candidates returns needles that match in readings wherever the indexed ones would.
func (x *Index) candidates(readings []reading) []needle {
	if x.empty() {
		return nil
	}
	var hashes []uint32
	for size := 1; size <= gramBytes; size++ {
		if x.gramSizes&(1<<size) == 0 {
			continue
		}
		for _, r := range readings {
			for text := string(r.data); len(text) >= size; text = text[1:] {
				hashes = append(hashes, hashOf(text[:size]))
			}
		}
	}
	slices.Sort(hashes)
	var needles []needle
	for _, hash := range slices.Compact(hashes) {
		i, _ := slices.BinarySearchFunc(x.anchors, hash, func(a anchor, hash uint32) int { return cmp.Compare(a.hash, hash) })
		for ; i < len(x.anchors) && x.anchors[i].hash == hash; i++ {
			needles = append(needles, x.sheets[x.anchors[i].sheet].around(x.anchors[i].at))
		}
	}
	return needles
}

// digest identifies a set of values.
type digest [sha256.Size]byte

func digestOf(values []string) digest {
	sum := sha256.New()
	for _, value := range slices.Compact(slices.Sorted(slices.Values(values))) {
		sum.Write([]byte(strconv.Itoa(len(value)) + ":" + value))
	}
	return digest(sum.Sum(nil))
}
