package decide_test

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/evidence"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/progress"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/records"
	"github.com/landfall-project/landfall/placement"
)

// hub is a model process that acts on the real plans. It is its own Fleet.
type hub struct {
	world *world
	// These are as it last saw them.
	sources cache[source]
	records map[types.UID]map[name]*records.Record
}

func (h *hub) Target(uid types.UID) *placement.Target {
	if h.world.syncerOf(uid).uid != uid {
		return nil
	}
	return &placement.Target{Name: targetName(uid), UID: uid, Reachable: true}
}
func (*hub) Serves(*placement.Target, schema.GroupKind) bool { return true }
func (*hub) Load(types.UID) int                              { return 0 }
func (*hub) MayStartMove() bool                              { return true }

func (h *hub) loadRecords(uid types.UID) { h.records[uid] = maps.Clone(h.world.records[uid]) }

func (h *hub) ledger() *placement.Ledger {
	ledger := &placement.Ledger{}
	for n, seen := range h.sources.held {
		if n.kind == namespaceKind {
			ledger.SetNamespace(n.namespace, &placement.Namespace{Revision: seen.Revision, Labels: seen.labels(), VolumesReleased: seen.released})
		} else {
			ledger.SetObject(n.reference(""), seen.Revision)
		}
	}
	for uid, seen := range h.records {
		for n, record := range seen {
			ledger.SetRecord(n.reference(""), uid, &record.Status)
		}
	}
	return ledger
}

// run reconciles the workspace once.
func (h *hub) run() {
	w := h.world
	// A namespace that it has records of and does not see, it reads live.
	if !h.sources.state.Listed || slices.ContainsFunc(namespaces, func(namespace string) bool {
		return h.sources.held[name{namespaceKind, namespace}] == nil && w.sources[name{namespaceKind, namespace}] != nil
	}) {
		return
	}
	workspace := placement.Workspace{
		Ledger:    h.ledger(),
		Access:    func(types.UID) placement.Access { return placement.Access{State: placement.AccessGranted} },
		Successor: func(gone types.UID) *placement.Target { return h.Target(w.syncerOf(gone).uid) },
		Catalog: func(string) *placement.Catalog {
			catalog := &placement.Catalog{}
			for _, s := range w.syncers {
				region := targetName(s.uid)
				catalog.Locations = append(catalog.Locations, placement.Location{Name: region, Labels: map[string]string{"region": region}, Targets: []types.UID{s.uid}})
			}
			return catalog
		},
	}
	for i, stored := range w.placements {
		planned := *stored
		workspace.Placements = w.placements
		planned.Status = placement.Plan(stored, workspace, h, w.now)
		w.placements = slices.Clone(w.placements)
		w.placements[i] = &planned
		w.checkReady(&planned)
		w.checkDrain(stored, &planned)
	}
	for uid := range h.records {
		h.judgeClaims(uid)
		if !w.isListed(uid) {
			h.loadRecords(uid)
			h.clearRecords(uid)
		}
	}
}

// judgeClaims answers by a live read, and on the record as the hub saw it.
func (h *hub) judgeClaims(uid types.UID) {
	w := h.world
	for n, record := range h.records[uid] {
		if n.kind != claimKind || record.ClaimDeleted || w.sources[n] != nil || w.records[uid][n] != record {
			continue
		}
		judged := *record
		judged.ClaimDeleted = w.flaw == anyAbsenceDeletes || evidence.ClaimWasDeleted(record.Status.ClaimCreated, &kcp.Binding{BoundSince: w.boundSince})
		if !judged.ClaimDeleted {
			judged.Status.State, judged.Status.Error = workload.StateRetained, nil
		}
		if judged.ClaimDeleted || record.Status.State != workload.StateRetained {
			w.records[uid][n] = &judged
		}
	}
}

// markUnknown is for a target that has been silent for long.
func (h *hub) markUnknown(uid types.UID) {
	for n, record := range h.world.records[uid] {
		if h.world.isListed(uid) && record.Status.State != workload.StateRetained {
			marked := *record
			marked.Status.State = workload.StateUnknown
			h.world.records[uid][n] = &marked
		}
	}
}

// clearRecords is for a target that the workspace has left.
func (h *hub) clearRecords(uid types.UID) {
	ledger, stored := h.ledger(), h.world.records[uid]
	left := ledger.Leftovers(uid, true)
	if successor := h.world.syncerOf(uid).uid; successor != uid {
		left.Namespaces = append(left.Namespaces, ledger.TakenOver(uid, successor)...)
	}
	maps.DeleteFunc(stored, func(n name, _ *records.Record) bool {
		return n.kind != namespaceKind && slices.Contains(left.Objects, n.namespace) || n.kind == namespaceKind && slices.Contains(left.Namespaces, n.namespace)
	})
	for _, namespace := range left.Unmarked {
		if record := stored[name{namespaceKind, namespace}]; record != nil {
			marked := *record
			marked.Status.State, marked.Status.Error = workload.StateRetained, nil
			stored[name{namespaceKind, namespace}] = &marked
		}
	}
}

// rebind deletes the binding that serves Placements and records. What the hub's index has is restored under the next.
func (h *hub) rebind() {
	w := h.world
	for uid, stored := range w.records {
		for n, record := range maps.Clone(stored) {
			if delete(stored, n); n.kind == namespaceKind && progress.HasVolumes("", n.kind, &record.Status) {
				entry := provider.VolumeEntry{Volumes: record.Status.Volumes, Claims: record.Status.VolumeClaims}
				stored[n] = &records.Record{RecordSpec: record.RecordSpec, ResourceVersion: w.next(), Status: entry.Status()}
			}
		}
		h.loadRecords(uid)
	}
	w.makePlacements()
}
