package decide_test

import (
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

// syncer is a model cluster, its records in the workspace, and a process that acts
// on the real decisions. It has none of the real cluster package's guards but the
// API server's own preconditions, so the decisions alone must keep the guarantees.
type syncer struct {
	world *world
	uid   types.UID

	copies  map[name]*decide.Copy
	records map[name]*records.Record
	refuses map[name]bool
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
	sourceCaches             map[string]*cache[source]
	copyCaches               map[string]*cache[decide.Copy]
	volumeCache, scalerCache cache[decide.Copy]
	recordCache              cache[records.Record]
	placements               []*scheduling.Placement

	namespaces map[string]decide.NamespaceState
	retries    map[name]decide.Retry
}

func newSyncer(w *world, uid types.UID) *syncer {
	s := &syncer{
		world: w, uid: uid, copies: map[name]*decide.Copy{}, records: map[name]*records.Record{}, refuses: map[name]bool{},
		ran: map[workload.Revision]bool{}, scaledBy: map[name]types.UID{}, wasUnplaced: map[string]bool{},
	}
	s.restart()
	return s
}

func (s *syncer) restart() {
	s.process = process{
		sourceCaches: map[string]*cache[source]{}, copyCaches: map[string]*cache[decide.Copy]{},
		namespaces: map[string]decide.NamespaceState{}, retries: map[name]decide.Retry{},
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
	ofCluster := func(c *cache[decide.Copy]) watch { return watch{func() { c.load(s.copies) }, c.fail} }
	all := []watch{ofCluster(&s.volumeCache), ofCluster(&s.scalerCache), {func() { s.recordCache.load(s.records) }, s.recordCache.fail}}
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
	if !s.recordCache.state.Current || !s.sourceCaches[namespaceKind].state.Current {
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
		_, visible := in.Record.Get()
		s.finish(n, decide.Object(in, s.retries[n], w.now), visible, unlucky)
		return
	}
	in := s.observeNamespace(n)
	d := decide.Namespace(in, s.retries[n], w.now)
	if d.Action == decide.Confirm {
		switch in.Verdict = new(evidence.Unplaced); {
		case w.sources[n] == nil:
			*in.Verdict = evidence.Deleted
		case w.isPlaced(s.uid, n.namespace):
			*in.Verdict = evidence.Placed
		}
		d = decide.Namespace(in, s.retries[n], w.now)
	}
	_, visible := in.Record.Get()
	if d, alive := s.finish(n, d, visible, unlucky); alive {
		s.namespaces[n.namespace] = decide.StateOf(in, d)
	}
}

func (s *syncer) target() decide.Target {
	// Every retry is due by the next step, so the policy's jitter decides nothing.
	return decide.Target{Redactor: report.Redactor{}, ReachableSince: start, Policy: report.Policy{Hold: 5 * time.Second, MaxBackoff: time.Second, Recheck: time.Millisecond}}
}

func (s *syncer) observeObject(n name) decide.ObjectInput {
	found, record := s.readSource(n)
	in := decide.ObjectInput{
		Target: s.target(), Kind: provider.Kind{Kind: n.kind}, Listed: true, Namespace: s.namespaces[n.namespace],
		Record: record, Copy: s.copyCaches[n.kind].read(n), AccountPending: cached.Known(false),
		Source: cached.Map(found, func(found *source) *decide.Source {
			if found == nil {
				return nil
			}
			return &found.Source
		}),
		Autoscaled: cached.Map(s.scalerCache.read(name{autoscalerKind, n.namespace}), func(c *decide.Copy) bool { return c != nil }),
	}
	if s.world.takesUnloadedForEmpty && in.Autoscaled.State().Err != nil {
		autoscaled, _ := in.Autoscaled.LastKnown()
		in.Autoscaled = cached.Known(autoscaled)
	}
	home, _ := s.readSource(name{namespaceKind, n.namespace})
	if namespace, _ := home.Get(); namespace != nil {
		in.PlacedAgain = s.assign(namespace).Placed()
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
			return &decide.NamespaceSource{Stamp: copies.Stamp{UID: found.UID, Revision: found.Revision}, Assignment: s.assign(found)}
		}),
		Volumes: cached.Map(s.volumeCache.read(name{claimKind, n.namespace}), func(c *decide.Copy) int32 {
			if c == nil {
				return 0
			}
			return 1
		}),
	}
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
		delete(s.records, n)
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
	if !changed {
		return true
	}
	if s.records[n] != d.Stored || n.kind != namespaceKind && s.world.sources[name{namespaceKind, n.namespace}] == nil {
		return false
	}
	d.Stored = &records.Record{RecordSpec: workload.RecordSpec{Object: n.reference(d.UID)}, Status: status}
	s.records[n] = d.Stored
	s.recordCache.observe(n, d.Stored)
	s.writes++
	return true
}

func (s *syncer) request(n name, d decide.Decision) decide.Outcome {
	live, later := s.copies[n], decide.Outcome{Postponed: time.Second}
	switch {
	case d.Action == decide.DeleteIfGone && s.world.sources[n] != nil:
		return later
	case d.Action == decide.Delete && n.kind == namespaceKind && s.copies[name{claimKind, n.namespace}] != nil:
		// The one guard that no decision can replace: a cache that is current can still be late.
		s.world.require(s.volumeCache.state.Current, "%v is to be deleted while its volumes are not known", n)
		return later
	case (live == nil) != (d.Copy == nil), live != nil && (live.UID != d.Copy.UID || d.Scale.IfVersion != "" && d.Scale.IfVersion != live.Version):
		later.Found = &decide.Found{Copy: live}
		return later
	case s.refuses[n], d.Action == decide.Apply && n.kind != namespaceKind && s.copies[name{namespaceKind, n.namespace}] == nil:
		return decide.Outcome{Error: report.NewError(d.Operation, workload.ReasonAdmissionDenied, "no")}
	case d.Action == decide.Apply:
		return s.apply(n, d)
	}
	s.destroy(n)
	if n.kind == namespaceKind {
		for _, kind := range objectKinds {
			s.destroy(name{kind, n.namespace})
		}
	}
	return decide.Outcome{}
}

func (s *syncer) apply(n name, d decide.Decision) decide.Outcome {
	w, old := s.world, s.copies[n]
	applied := &decide.Copy{
		Stamp: copies.Stamp{UID: d.UID, Revision: d.Result.Revision}, UID: types.UID(w.next()), Version: w.next(),
		Health: &workload.Health{Status: workload.HealthCurrent},
	}
	if old != nil {
		applied.UID = old.UID
	}
	switch {
	case n.kind != deploymentKind:
	case d.Scale.Omit:
		applied.Replicas = s.copies[n].Replicas
	case d.Scale.Replicas != nil:
		applied.Replicas = &decide.Replicas{Count: *d.Scale.Replicas, Applied: true}
	default:
		applied.Replicas = &decide.Replicas{Count: *d.Source.Replicas, Applied: true}
	}
	s.checkReplicas(n, old, applied)
	applied.Fields = fieldsOf(applied)
	s.copies[n], s.ran[applied.Stamp.Revision] = applied, true
	s.copyCaches[n.kind].observe(n, applied)
	s.writes++
	if n.kind == namespaceKind {
		return decide.Outcome{Copy: applied, Digest: decide.NamespaceDigest(applied, nil, "")}
	}
	return decide.Outcome{Copy: applied, Digest: d.Variant.Digest(applied)}
}

func fieldsOf(c *decide.Copy) string {
	if c.Replicas != nil && c.Replicas.Applied {
		return string(c.UID) + " replicas"
	}
	return string(c.UID)
}

func (s *syncer) destroy(n name) {
	if copied := s.copies[n]; copied != nil {
		s.checkDelete(n, copied)
		delete(s.copies, n)
		delete(s.scaledBy, n)
		s.writes++
	}
}

// autoscale lets an autoscaler that the syncer has heard of raise a Deployment's replicas.
func (s *syncer) autoscale(namespace string) {
	n, scaler := name{deploymentKind, namespace}, s.copies[name{autoscalerKind, namespace}]
	if heard := s.scalerCache.held[name{autoscalerKind, namespace}]; s.copies[n] == nil || scaler == nil || heard == nil || heard.UID != scaler.UID {
		return
	}
	scaled := *s.copies[n]
	scaled.Replicas, scaled.Version = &decide.Replicas{Count: 5}, s.world.next()
	scaled.Fields = fieldsOf(&scaled)
	s.copies[n], s.scaledBy[n] = &scaled, scaler.UID
}
