package syncer

import "github.com/landfall-project/landfall/controllers/syncer/internal/decide"

// tally adds up the sizes of some of a workspace's objects. The zero tally is empty.
type tally struct {
	sizes map[key]int64
	bytes int64
}

func (t *tally) usage() decide.Usage { return decide.Usage{Objects: len(t.sizes), Bytes: t.bytes} }

func (t *tally) setIfAbsent(k key, size int64) {
	if _, found := t.sizes[k]; !found {
		t.set(k, size)
	}
}

func (t *tally) set(k key, size int64) {
	if t.sizes == nil {
		t.sizes = map[key]int64{}
	}
	t.bytes += size - t.sizes[k]
	t.sizes[k] = size
}

func (t *tally) remove(k key) {
	t.bytes -= t.sizes[k]
	delete(t.sizes, k)
}
