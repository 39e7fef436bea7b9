package decide_test

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
)

// noteIntent keeps track of what the tenant has asked for, and processes may go on believing for a while.
func (w *world) noteIntent() {
	for _, namespace := range namespaces {
		onBoth := true
		for _, s := range w.syncers {
			assignment, believesPlaced := w.assignment(s.uid, namespace), s.namespaces[namespace].Phase == decide.Placed
			s.wasUnplaced[namespace] = !assignment.Placed() || s.wasUnplaced[namespace] && !believesPlaced
			onBoth = onBoth && assignment.Active && s.copies[name{namespaceKind, namespace}] != nil
		}
		w.runsOnBoth[namespace] = w.runsOnBoth[namespace] || onBoth
		home := w.sources[name{namespaceKind, namespace}]
		for _, v := range w.volumes {
			if v.hasData && v.namespace == namespace {
				v.hasData, v.shared = !w.isDeleted(v) && !home.released, v.shared || onBoth
			}
		}
	}
}

func (w *world) isDeleted(v *volume) bool { return w.deleted[v.claim] || w.deleted[v.home] }

// checkDestroyed: data stays put.
func (s *syncer) checkDestroyed(v *volume) {
	s.world.seen["volume destroyed"]++
	s.world.require(s.world.isDeleted(v), "%s destroys the volume of %v, which its tenant has not deleted", s.uid, v.name)
}

// checkDelete: deletes need evidence.
func (s *syncer) checkDelete(n name, d decide.Decision) {
	w, copied := s.world, s.copies[n]
	if !copied.Stamp.Damaged() && copied.Stamp.UID == s.orphaned[n] {
		w.seen["dependents orphaned"]++
		w.require(d.Orphan, "%s deletes the dependents of %v", s.uid, n)
	}
	if previous := d.Previous(); n.kind == cronJobKind && !s.namespaces[n.namespace].Active && (previous.State == workload.StateUnknown || previous.Error != nil) {
		w.seen["CronJob given up"]++
		return
	}
	// A cache may show a stamp from before it was damaged.
	if source := w.sources[n]; source != nil && (source.UID == d.Copy.Stamp.UID || d.Copy.Stamp.Damaged()) && !d.Copy.Standby && d.Action != decide.DeleteWithVolumes {
		w.seen["unplaced copy deleted"]++
		seen := s.sourceCaches[n.kind].held[n]
		w.require(s.wasUnplaced[n.namespace] || seen != nil && seen.UID != source.UID, "%s deletes %v, which is placed there", s.uid, n)
	}
}

// checkReplicas: what an autoscaler has set stays, for as long as it is there.
func (s *syncer) checkReplicas(n name, old, applied *decide.Copy) {
	if scaler := s.copies[name{autoscalerKind, n.namespace}]; scaler != nil && s.scaledBy[n] == scaler.UID {
		s.world.seen["apply beside an autoscaler"]++
		s.world.require(applied.Replicas.Count == old.Replicas.Count, "%s scales %v to %d under its autoscaler", s.uid, n, applied.Replicas.Count)
	}
}

func isReady(p *scheduling.Placement) bool {
	return meta.IsStatusConditionTrue(p.Status.Conditions, scheduling.ConditionReady)
}

// selects goes by what the hub has seen.
func (w *world) selects(p *scheduling.Placement, namespace string) bool {
	seen := w.hub.sources.held[name{namespaceKind, namespace}]
	return seen != nil && p.Status.NamespaceSelector != nil && seen.team == p.Status.NamespaceSelector.MatchLabels["team"]
}

// checkReady: no false green. Status may trail what the hub has yet to see, but never claims what has not happened.
func (w *world) checkReady(p *scheduling.Placement) {
	if !isReady(p) {
		return
	}
	w.seen["Ready"]++
	s := w.syncerOf(p.Status.Targets[0].UID)
	for n, seen := range w.hub.sources.held {
		w.require(!w.selects(p, n.namespace) || s.ran[seen.Revision], "%s is Ready, and %s has never had revision %s of %v", p.Name, s.uid, seen.Revision, n)
	}
}

// checkDrain: make before break. A custom object that was seen ready on the old target has been on the new one.
func (w *world) checkDrain(before, after *scheduling.Placement) {
	for _, old := range before.Status.Targets {
		if old.Role != scheduling.RoleDraining || w.hub.Target(old.UID) == nil || slices.ContainsFunc(after.Status.Targets, func(entry scheduling.TargetStatus) bool {
			return entry.UID == old.UID && entry.Role != scheduling.RoleRemoving
		}) {
			continue
		}
		for n, record := range w.hub.records[old.UID] {
			if seen := w.hub.sources.held[n]; w.selects(after, n.namespace) && seen != nil && seen.UID == record.Object.UID && record.Status.Stage == workload.StageReady {
				w.seen["custom object handed over"]++
				w.require(w.syncerOf(after.Status.Targets[0].UID).wasReady[seen.UID], "%s lets go of %v, which no controller has seen on the new target", old.UID, n)
			}
		}
	}
}

func (w *world) checkAtRest() {
	for _, s := range w.syncers {
		for _, n := range allNames() {
			s.checkSettled(n)
		}
	}
	var inUse []*volume
	for _, p := range w.placements {
		for _, v := range w.volumes {
			if isReady(p) && w.selects(p, v.namespace) && v.syncer.uid == p.Status.Targets[0].UID && v.isPresent() && w.sources[v.name] != nil {
				w.checkNotEmpty(p, v)
				inUse = append(inUse, v)
			}
		}
	}
	for _, v := range inUse {
		v.hasData = !w.isDeleted(v)
	}
	for _, namespace := range namespaces {
		w.checkRunsOnce(name{cronJobKind, namespace})
	}
}

// checkNotEmpty: a volume that is in use stands in the place of no other that has data.
func (w *world) checkNotEmpty(p *scheduling.Placement, used *volume) {
	if used.hasData {
		w.seen["Ready with data"]++
	}
	for _, v := range w.volumes {
		if v != used && v.name == used.name && v.hasData {
			w.require(v.syncer != used.syncer && (used.hasData || v.shared), "%s is Ready on an empty volume for %v on %s. Its data was on %s", p.Name, v.name, used.syncer.uid, v.syncer.uid)
		}
	}
}

// checkRunsOnce: while a drain is held, a CronJob runs on one target.
func (w *world) checkRunsOnce(n name) {
	running, active := 0, 0
	for _, s := range w.syncers {
		assignment := w.assignment(s.uid, n.namespace)
		if copied := s.copies[n]; copied != nil && !copied.Standby && assignment.Placed() && w.sources[n] != nil && copied.Stamp.UID == w.sources[n].UID {
			running++
		}
		if assignment.Active {
			active++
		}
	}
	w.runsOnBoth[n.namespace] = w.runsOnBoth[n.namespace] && running > 1
	if w.sources[n] != nil && active == 1 && !w.runsOnBoth[n.namespace] {
		w.seen["CronJob at rest"]++
		w.require(running <= 1, "%v runs on %d targets", n, running)
	}
}

func (s *syncer) checkSettled(n name) {
	w, stored, copied, record := s.world, s.world.sources[n], s.copies[n], s.world.records[s.uid][n]
	home := name{namespaceKind, n.namespace}
	switch assignment := w.assignment(s.uid, n.namespace); {
	case stored == nil || !assignment.Placed():
		// What has lost its label and its record, nothing can find.
		hidden := s.unlabelled[n] || s.unlabelled[home]
		stays := n.kind == claimKind || n.kind == namespaceKind && (s.hasVolumes(n.namespace) || record != nil && record.Status.Volumes > 0)
		unknown := s.namespaces[n.namespace].Phase == decide.Unknown && s.hasVolumes(n.namespace)
		w.require(record == nil || !record.ClaimDeleted || stored != nil || !w.isListed(s.uid) || s.namespaces[n.namespace].Phase == decide.Unknown, "%s never finishes deleting %v", s.uid, n)
		w.require(stays || record == nil && (copied == nil || hidden || unknown), "%s still has %v, or its record", s.uid, n)
	case record == nil:
		w.require(false, "%v has no record on %s", n, s.uid)
	case record.Status.State == workload.StateSynced:
		w.require(copied != nil && copied.Stamp.Revision == stored.Revision && !s.unlabelled[n], "%v is Synced, and %s does not run it", n, s.uid)
	case record.Status.Error == nil:
		w.require(!assignment.Active && (n.kind == claimKind || n.kind == cronJobKind), "%v stays %s on %s", n, record.Status.State, s.uid)
	default:
		// These wait for the tenant.
		reason := record.Status.Error.Reason
		w.seen[string(reason)]++
		w.require(reason == workload.ReasonVolumesHeld || reason == workload.ReasonVolumeLost || reason == workload.ReasonConflict && n.kind == claimKind,
			"%v stays %s on %s: %v", n, record.Status.State, s.uid, record.Status.Error)
	}
}
