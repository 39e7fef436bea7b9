package placement

import (
	"cmp"
	"slices"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// tally holds one namespace's records on one target, sorted into classes. A
// summary visits the few classes, not the many records.
type tally struct {
	records map[member]*workload.RecordStatus
	classes map[class]*group
	// matched counts the records whose object exists.
	matched int32
	// claims counts the PersistentVolumeClaims that have a copy.
	claims int32
}

type class struct {
	standing
	hasObject bool
	health    healthClass
}

type healthClass uint8

const (
	notApplied healthClass = iota
	running
	progressing
	degraded
)

func healthClassOf(health *workload.Health) healthClass {
	switch {
	case health == nil:
		return notApplied
	case health.Status == workload.HealthCurrent:
		return running
	case health.Degraded():
		return degraded
	default:
		return progressing
	}
}

type group struct {
	count int32
	// members is in order, and kept only for classes that status names objects of.
	members []ranked
}

// ranked orders errors oldest first, so a new failure does not displace a listed one.
type ranked struct {
	since int64
	member
}

func (r ranked) compare(other ranked) int {
	if order := cmp.Compare(r.since, other.since); order != 0 {
		return order
	}
	return r.member.compare(other.member)
}

func newTally() *tally {
	return &tally{records: map[member]*workload.RecordStatus{}, classes: map[class]*group{}}
}

// count adds (+1) or takes back (-1) a member's record, if it has one, as judged
// against the given revision of its object.
func (t *tally) count(m member, revision workload.Revision, delta int32) {
	record := t.records[m]
	if record == nil {
		return
	}
	c := class{standingOf(revision, record), revision != "", healthClassOf(record.Health)}
	if isOfPredecessor(record, revision) {
		c.health = notApplied
	}
	if c.hasObject {
		t.matched += delta
	}
	if m.kind == claimKind && record.AppliedRevision != "" {
		t.claims += delta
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
	if c.reason == "" && c.health < progressing {
		return
	}
	r := ranked{member: m}
	if c.reason != "" {
		r.since = record.Error.Since.Unix()
	}
	at, _ := slices.BinarySearchFunc(g.members, r, ranked.compare)
	if delta > 0 {
		g.members = slices.Insert(g.members, at, r)
	} else {
		g.members = slices.Delete(g.members, at, at+1)
	}
}

// namespaceRecord returns the record of the namespace itself, or an empty one.
func (t *tally) namespaceRecord(name string) *workload.RecordStatus {
	if record := t.records[member{namespaceKind, name}]; record != nil {
		return record
	}
	return &workload.RecordStatus{}
}
