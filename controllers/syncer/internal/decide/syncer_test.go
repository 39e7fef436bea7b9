package decide_test

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/cached"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/evidence"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/records"
	"github.com/landfall-project/landfall/placement"
	"github.com/landfall-project/landfall/report"
)

// syncer is a model cluster, and a process that acts on the real decisions.
type syncer struct {
	world *world
	uid   types.UID

	cluster
	backup          cluster
	refuses         map[name]bool
	lacksController bool
	// homes holds the source that each namespace was last applied for.
	homes map[string]types.UID
	// wasReady holds the sources of the custom objects that have been ready here.
	wasReady map[types.UID]bool
	// ran holds every revision that the cluster has had.
	ran map[workload.Revision]bool
	// scaledBy holds, for a Deployment, the autoscaler that has set its replicas.
	scaledBy map[name]types.UID
	// wasUnplaced holds the namespaces that the syncer may rightly still believe unplaced.
	wasUnplaced map[string]bool
	writes      int
	// brokenWatch is the index of one that fails until brokenUntil.
	brokenWatch int
	brokenUntil time.Time

	process
}

// process is what a restart loses.
type process struct {
	// sourceCaches and copyCaches are by kind. The namespaces' cache comes with that of Placements.
	sourceCaches map[string]*cache[source]
	copyCaches   map[string]*cache[decide.Copy]
	volumeCache  cache[decide.VolumeClaim]
	scalerCache  cache[decide.Copy]
	recordCache  cache[records.Record]
	placements   []*scheduling.Placement

	namespaces map[string]decide.NamespaceState
	retries    map[name]decide.Retry
	orphaned   map[name]types.UID
}

func newSyncer(w *world, target string) *syncer {
	s := &syncer{
		world: w, cluster: newCluster(), backup: newCluster(), homes: map[string]types.UID{}, wasReady: map[types.UID]bool{}, refuses: map[name]bool{},
		ran: map[workload.Revision]bool{}, scaledBy: map[name]types.UID{}, wasUnplaced: map[string]bool{},
	}
	s.join(target)
	return s
}

// join makes the cluster a new target. An earlier one of that name is gone.
func (s *syncer) join(target string) {
	w := s.world
	if s.uid != "" {
		w.hub.loadRecords(s.uid)
	}
	s.uid = types.UID(target + "-" + w.next())
	w.records[s.uid] = map[name]*records.Record{}
	s.restart()
}

func (s *syncer) restart() {
	s.process = process{
		sourceCaches: map[string]*cache[source]{}, copyCaches: map[string]*cache[decide.Copy]{},
		namespaces: map[string]decide.NamespaceState{}, retries: map[name]decide.Retry{}, orphaned: map[name]types.UID{},
	}
	for _, kind := range append([]string{namespaceKind}, objectKinds...) {
		s.sourceCaches[kind], s.copyCaches[kind] = &cache[source]{}, &cache[decide.Copy]{}
	}
}

// watch is one cache, which can catch up or fail.
type watch struct {
	load func()
	fail func(time.Time)
}

func (s *syncer) watches() []watch {
	ofCluster := func(c *cache[decide.Copy]) watch { return watch{func() { c.load(s.labelled()) }, c.fail} }
	all := []watch{
		{func() { s.volumeCache.load(s.volumeClaims()) }, s.volumeCache.fail},
		{func() { s.scalerCache.load(s.copies) }, s.scalerCache.fail},
		{func() { s.recordCache.load(s.world.records[s.uid]) }, s.recordCache.fail},
	}
	for _, kind := range append([]string{namespaceKind}, objectKinds...) {
		all = append(all, ofCluster(s.copyCaches[kind]), watch{func() {
			if s.sourceCaches[kind].load(s.world.sources); kind == namespaceKind {
				s.placements = s.world.placements
			}
		}, s.sourceCaches[kind].fail})
	}
	return all
}

// readSource knows nothing while the workspace's namespaces or records cannot be seen.
func (s *syncer) readSource(n name) (found cached.Value[*source], record cached.Value[*records.Record]) {
	if !s.world.isListed(s.uid) || !s.recordCache.state.Current || !s.sourceCaches[namespaceKind].state.Current {
		return found, record
	}
	return s.sourceCaches[n.kind].read(n), s.recordCache.read(n)
}

func (s *syncer) assign(namespace *source) placement.Assignment {
	return placement.NewRoutes(s.placements).Assign(s.uid, namespace.labels())
}

// reconcile may die between the cluster's answer and the record, if it is unlucky.
func (s *syncer) reconcile(n name, unlucky bool) {
	w := s.world
	if n.kind != namespaceKind {
		in := s.observeObject(n)
		d := decide.Object(in, s.retries[n], w.now)
		if d.Action == decide.ReadOthers {
			in.Others = s.readOthers(n.namespace)
			d = decide.Object(in, s.retries[n], w.now)
		}
		_, visible := in.Record.Get()
		s.finish(n, d, visible, unlucky)
		return
	}
	in := s.observeNamespace(n)
	d := decide.Namespace(in, s.retries[n], w.now)
	if d.Action == decide.ReadOthers {
		in.Others = s.readOthers(n.namespace)
		d = decide.Namespace(in, s.retries[n], w.now)
	}
	if d.Action == decide.Confirm || d.Action == decide.ConfirmDeparture {
		switch in.Verdict = new(evidence.Unplaced); {
		case d.Action == decide.ConfirmDeparture:
		case w.sources[n] == nil:
			*in.Verdict = evidence.Deleted
		case w.assignment(s.uid, n.namespace).Placed():
			*in.Verdict = evidence.Placed
		}
		d = decide.Namespace(in, s.retries[n], w.now)
	}
	_, visible := in.Record.Get()
	if d, alive := s.finish(n, d, visible, unlucky); alive {
		s.namespaces[n.namespace] = decide.StateOf(in, d)
	}
}

func (s *syncer) readOthers(namespace string) *decide.Others {
	others, home := &decide.Others{}, s.sourceCaches[namespaceKind].held[name{namespaceKind, namespace}]
	for _, uid := range slices.Sorted(maps.Keys(s.world.records)) {
		for _, n := range allNames() {
			if record := s.world.records[uid][n]; record != nil && uid != s.uid && n.namespace == namespace && s.world.flaw != noOtherRecords {
				others.Records = append(others.Records, decide.OtherRecord{
					Record: record, Predecessor: targetName(uid) == targetName(s.uid),
					Active: home != nil && placement.NewRoutes(s.placements).Assign(uid, home.labels()).Active,
				})
			}
		}
	}
	return others
}

func (s *syncer) target() decide.Target {
	// Every retry is due by the next step, so the policy's jitter decides nothing.
	return decide.Target{Redactor: report.Redactor{}, ReachableSince: start, Policy: report.Policy{Hold: 5 * time.Second, MaxBackoff: time.Second, Recheck: time.Millisecond}}
}

func (s *syncer) observeObject(n name) decide.ObjectInput {
	found, record := s.readSource(n)
	in := decide.ObjectInput{
		Target: s.target(), Kind: provider.Kind{Group: groups[n.kind], Kind: n.kind}, Listed: true, Orphaned: s.orphaned[n], Namespace: s.namespaces[n.namespace],
		Record: record, Copy: s.copyCaches[n.kind].read(n), AccountPending: cached.Known(false),
		Source: cached.Map(found, func(found *source) *decide.Source {
			if found == nil {
				return nil
			}
			return &found.Source
		}),
		Autoscaled: cached.Map(s.scalerCache.read(name{autoscalerKind, n.namespace}), func(c *decide.Copy) bool { return c != nil }),
	}
	if s.world.flaw == failedCacheIsEmpty && in.Autoscaled.State().Err != nil {
		autoscaled, _ := in.Autoscaled.LastKnown()
		in.Autoscaled = cached.Known(autoscaled)
	}
	home, homeRecord := s.readSource(name{namespaceKind, n.namespace})
	if namespace, known := home.Get(); !known {
		in.PlacedAgain = s.world.isListed(s.uid)
	} else if namespace != nil {
		in.PlacedAgain = s.assign(namespace).Placed()
	}
	if record, _ := homeRecord.Get(); record != nil && n.kind == claimKind {
		in.VolumeListed = slices.ContainsFunc(record.Status.VolumeClaims, func(claim workload.VolumeClaim) bool { return claim.Name == claimKind })
		in.Volume = s.volumeCache.held[n]
	}
	return in
}

func (s *syncer) observeNamespace(n name) decide.NamespaceInput {
	found, record := s.readSource(n)
	in := decide.NamespaceInput{
		Target: s.target(), Last: s.namespaces[n.namespace], Record: record, Copy: s.copyCaches[n.kind].read(n), Guardrails: cached.Known[[]string](nil),
		Source: cached.Map(found, func(found *source) *decide.NamespaceSource {
			if found == nil {
				return nil
			}
			return &decide.NamespaceSource{
				Stamp: copies.Stamp{UID: found.UID, Revision: found.Revision}, Assignment: s.assign(found),
				VolumesReleased: found.released, AcceptedLoss: found.acceptedLoss,
			}
		}),
		ClaimRecords: map[string]*records.Record{claimKind: s.recordCache.held[name{claimKind, n.namespace}]},
	}
	if !s.world.isListed(s.uid) {
		in.Departure = &provider.Departure{}
	}
	present := map[string]*decide.VolumeClaim{}
	for other, claim := range s.volumeCache.held {
		if other.namespace == n.namespace {
			present[other.kind] = claim
		}
	}
	in.Volumes = cached.In(s.volumeCache.state, present)
	for _, kind := range objectKinds[1:] {
		copied := s.copyCaches[kind].read(name{kind, n.namespace})
		present, _ := copied.LastKnown()
		in.HasCopies = in.HasCopies || present != nil || copied.State().Loading()
	}
	return in
}

func (s *syncer) finish(n name, d decide.Decision, visible, unlucky bool) (_ decide.Decision, alive bool) {
	w := s.world
	if d.Action != "" && d.RecordFirst && visible && !s.writeRecord(n, &d) {
		return d, true
	}
	if d.Action != "" {
		if d = d.After(s.request(n, d), w.now); unlucky {
			s.restart()
			return d, false
		}
	}
	switch s.retries[n] = d.Retry; {
	case !visible:
	case d.Record == decide.DeleteRecord:
		delete(w.records[s.uid], n)
		s.writes++
	case d.Record == decide.WriteRecord:
		if _, known := s.copyCaches[n.kind].read(n).Get(); known && d.Source != nil && d.HasCopy() {
			d.Result.Health = d.Copy.Health
		}
		s.writeRecord(n, &d)
	}
	return d, true
}

// writeRecord is false after a conflict, and where the namespace is gone.
func (s *syncer) writeRecord(n name, d *decide.Decision) bool {
	status, changed := d.Status(s.world.now)
	if s.world.flaw == noVolumeList && len(status.VolumeClaims) > 0 {
		status.VolumeClaims = nil
		changed = d.Stored == nil || !reflect.DeepEqual(status, d.Stored.Status)
	}
	if !changed {
		return true
	}
	if s.world.records[s.uid][n] != d.Stored || n.kind != namespaceKind && s.world.sources[name{namespaceKind, n.namespace}] == nil {
		return false
	}
	d.Stored = &records.Record{RecordSpec: workload.RecordSpec{Object: n.reference(d.UID)}, Status: status}
	s.world.records[s.uid][n] = d.Stored
	s.recordCache.observe(n, d.Stored)
	s.writes++
	return true
}
