package decide_test

import (
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/report"
)

// cluster is what a model cluster stores, and a backup of it holds.
type cluster struct {
	copies map[name]*decide.Copy
	// claims are named for the object that they come from.
	claims map[name]*volume
	// unlabelled copies are hidden from watches.
	unlabelled map[name]bool
}

func newCluster() cluster {
	return cluster{map[name]*decide.Copy{}, map[name]*volume{}, map[name]bool{}}
}

func (c cluster) clone() cluster {
	return cluster{maps.Clone(c.copies), maps.Clone(c.claims), maps.Clone(c.unlabelled)}
}

func (c cluster) labelled() map[name]*decide.Copy {
	visible := maps.Clone(c.copies)
	maps.DeleteFunc(visible, func(n name, _ *decide.Copy) bool { return c.unlabelled[n] })
	return visible
}

// volume is a claim on a cluster.
type volume struct {
	metav1.ObjectMeta
	name
	syncer *syncer
	// claim and home are the sources of the claim and of the namespace, as last applied.
	claim, home types.UID
	// hasData is true once a Placement has been Ready with it at rest, until its tenant gives it up.
	hasData bool
	// shared is true if its namespace has been meant to run on both targets, having been on both.
	shared bool
}

func (v *volume) isPresent() bool { return v.syncer.claims[v.name] == v }

func (s *syncer) addVolume(n name, uid types.UID, owners ...metav1.OwnerReference) {
	v := &volume{ObjectMeta: metav1.ObjectMeta{UID: uid, OwnerReferences: owners}, name: n, syncer: s, home: s.homes[n.namespace]}
	s.claims[n], s.world.volumes = v, append(s.world.volumes, v)
}

func (s *syncer) volumeClaims() map[name]*decide.VolumeClaim {
	claims := map[name]*decide.VolumeClaim{}
	for n, v := range s.claims {
		if claims[n] = (&decide.VolumeClaim{UID: v.UID}); n.kind == claimKind {
			claims[n].IsCopy, claims[n].SourceUID = true, s.copies[n].Stamp.UID
		}
	}
	return claims
}

// request has none of the real cluster package's guards but the API server's own preconditions, and those
// that must be made without a cache. So the decisions alone must keep the guarantees.
func (s *syncer) request(n name, d decide.Decision) decide.Outcome {
	live, later := s.copies[n], decide.Outcome{Postponed: time.Second}
	switch {
	case d.Action == decide.DeleteIfGone && s.world.sources[n] != nil:
		return later
	case d.Action == decide.Delete && n.kind == namespaceKind && s.hasVolumes(n.namespace):
		s.world.require(s.volumeCache.state.Current, "%v is to be deleted while its volumes are not known", n)
		return later
	case d.Action == decide.Find, (live == nil) != (d.Copy == nil),
		live != nil && (live.UID != d.Copy.UID || d.Scale.IfVersion != "" && d.Scale.IfVersion != live.Version):
		later.Found = &decide.Found{Copy: live}
		return later
	case s.refuses[n], d.Action == decide.Apply && n.kind != namespaceKind && s.copies[name{namespaceKind, n.namespace}] == nil:
		return decide.Outcome{Error: report.NewError(d.Operation, workload.ReasonAdmissionDenied, "no")}
	case d.Action == decide.Apply:
		return s.apply(n, d)
	}
	s.checkDelete(n, d)
	if owned := s.claims[name{databaseKind, n.namespace}]; owned != nil && copies.MayBeCollected(owned) && s.world.flaw != noPins {
		owned.OwnerReferences = append(owned.OwnerReferences, metav1.OwnerReference{Kind: namespaceKind})
	}
	for _, v := range s.erase(n) {
		s.checkDestroyed(v)
	}
	s.writes++
	return decide.Outcome{}
}

func (s *syncer) hasVolumes(namespace string) bool {
	return s.claims[name{claimKind, namespace}] != nil || s.claims[name{databaseKind, namespace}] != nil
}

// erase removes an object and what goes with it, and returns the volumes among that.
func (s *syncer) erase(n name) (destroyed []*volume) {
	gone := []name{n}
	if n.kind == namespaceKind {
		gone = slices.DeleteFunc(allNames(), func(other name) bool { return other.namespace != n.namespace })
	}
	for _, each := range gone {
		if v := s.claims[each]; v != nil && (n.kind != databaseKind || len(v.OwnerReferences) == 1) {
			destroyed = append(destroyed, v)
			delete(s.claims, each)
		}
		delete(s.copies, each)
		delete(s.unlabelled, each)
		delete(s.scaledBy, each)
	}
	return destroyed
}

func (s *syncer) apply(n name, d decide.Decision) decide.Outcome {
	w, old := s.world, s.copies[n]
	applied := &decide.Copy{
		Stamp: copies.Stamp{UID: d.UID, Revision: d.Result.Revision}, UID: types.UID(w.next()), Version: w.next(),
		Health: &workload.Health{Status: workload.HealthCurrent}, Standby: d.Variant.Standby,
	}
	if old != nil {
		applied.UID, applied.Stage = old.UID, old.Stage
	}
	switch {
	case n.kind == namespaceKind:
		s.homes[n.namespace] = d.UID
		for _, v := range s.claims {
			if v.namespace == n.namespace {
				v.home = d.UID
			}
		}
	case n.kind == claimKind:
		if old == nil {
			s.addVolume(n, applied.UID)
		}
		s.claims[n].claim = d.UID
	case n.kind == databaseKind && old == nil:
		applied.Stage = workload.StageAccepted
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
	delete(s.unlabelled, n)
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

// change edits a copy on the cluster, if there is one.
func (s *syncer) change(n name, edit func(*decide.Copy)) {
	if s.copies[n] != nil {
		changed := *s.copies[n]
		changed.Version = s.world.next()
		edit(&changed)
		s.copies[n] = &changed
	}
}

// runControllers lets the cluster's own controllers act on a namespace.
func (s *syncer) runControllers(namespace string) {
	database := name{databaseKind, namespace}
	if copied := s.copies[database]; copied != nil && !s.lacksController {
		if s.claims[database] == nil {
			s.addVolume(database, types.UID(s.world.next()), metav1.OwnerReference{Kind: databaseKind})
		}
		if copied.Stage != workload.StageReady {
			s.change(database, func(c *decide.Copy) { c.Stage = workload.StageReady })
		}
		s.wasReady[copied.Stamp.UID] = true
	}

	// An autoscaler that the syncer has heard of raises a Deployment's replicas.
	n, scaler := name{deploymentKind, namespace}, s.copies[name{autoscalerKind, namespace}]
	if heard := s.scalerCache.held[name{autoscalerKind, namespace}]; scaler != nil && heard != nil && heard.UID == scaler.UID {
		s.change(n, func(c *decide.Copy) {
			c.Replicas, s.scaledBy[n] = &decide.Replicas{Count: 5}, scaler.UID
			c.Fields = strings.Replace(c.Fields, " replicas", "", 1)
		})
	}
}

// damage takes a copy's label or its annotations away.
func (s *syncer) damage(n name) {
	s.change(n, func(c *decide.Copy) {
		if c.Fields += " damaged"; s.world.oneIn(2) {
			s.unlabelled[n] = true
		} else {
			c.Stamp = copies.Stamp{}
		}
	})
}

// restore puts the cluster back to an older state, or replaces it with an empty one.
func (s *syncer) restore(backup cluster) {
	s.cluster = backup.clone()
	clear(s.scaledBy)
}
