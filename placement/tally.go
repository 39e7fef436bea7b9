package placement

import (
	"cmp"
	"slices"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/progress"
)

// tally holds one namespace's records on one target, sorted into classes. A
// summary visits the few classes, not the many records.
type tally struct {
	records map[objectKey]*workload.RecordStatus
	classes map[progress.Record]*group
	// matched counts the records whose object exists.
	matched int32
	// withVolumes counts the records that show volumes.
	withVolumes int32
}

type group struct {
	count int32
	// members is in order, and kept only for classes that status names objects of.
	members []ranked
}

// ranked orders errors oldest first, so a new failure does not displace a listed one.
type ranked struct {
	since int64
	objectKey
}

func (r ranked) compare(other ranked) int {
	if order := cmp.Compare(r.since, other.since); order != 0 {
		return order
	}
	return r.objectKey.compare(other.objectKey)
}

func newTally() *tally {
	return &tally{records: map[objectKey]*workload.RecordStatus{}, classes: map[progress.Record]*group{}}
}

// count adds (+1) or takes back (-1) an object's record, if it has one, as judged
// against the given revision of its object.
func (t *tally) count(m objectKey, revision workload.Revision, delta int32) {
	record := t.records[m]
	if record == nil {
		return
	}
	c := progress.Of(revision, record)
	if c.HasObject {
		t.matched += delta
	}
	if kind := m.kind.Value(); progress.HasVolumes(kind.Group, kind.Kind, record) {
		t.withVolumes += delta
	}

	g := t.classes[c]
	if g == nil {
		g = &group{}
		t.classes[c] = g
	}
	if g.count += delta; g.count == 0 {
		delete(t.classes, c)
		return
	}
	if c.Reason == "" && c.Health < progress.Progressing && c.Warning == progress.NoWarning {
		return
	}
	r := ranked{objectKey: m}
	if c.Reason != "" {
		r.since = record.Error.Since.Unix()
	}
	at, _ := slices.BinarySearchFunc(g.members, r, ranked.compare)
	if delta > 0 {
		g.members = slices.Insert(g.members, at, r)
	} else {
		g.members = slices.Delete(g.members, at, at+1)
	}
}

// own returns the namespace's own record, or nil.
func (t *tally) own(namespace string) *workload.RecordStatus {
	return t.records[objectKey{namespaceKind, namespace}]
}

// formerPlacements returns the Placements that the namespace's own record names.
func (t *tally) formerPlacements(namespace string) []string {
	if record := t.own(namespace); record != nil {
		return record.Placements
	}
	return nil
}
