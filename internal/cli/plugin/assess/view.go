package assess

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
	"github.com/landfall-project/landfall/internal/progress"
	"github.com/landfall-project/landfall/internal/records"
	"github.com/landfall-project/landfall/internal/selection"
	"github.com/landfall-project/landfall/placement"
)

// view is a snapshot with the indexes that decisions need.
type view struct {
	*snapshot.Snapshot
	placements []parsedPlacement // by name
	routes     placement.Routes
	records    map[snapshot.Ref][]*records.Record // by target name
	// covered is every object that exists or has a record in the namespaces that were read whole, in order.
	covered []snapshot.Ref
}

func newView(s *snapshot.Snapshot) *view {
	v := &view{Snapshot: s, records: map[snapshot.Ref][]*records.Record{}}
	if !s.RecordsOnly {
		v.routes = placement.NewRoutes(s.Placements)
		for _, p := range s.Placements {
			v.placements = append(v.placements, parsePlacement(p))
		}
		slices.SortFunc(v.placements, func(a, b parsedPlacement) int { return cmp.Compare(a.Name, b.Name) })
	}
	byTarget := func(a, b *records.Record) int {
		return cmp.Or(cmp.Compare(a.Target.Name, b.Target.Name), cmp.Compare(a.Target.UID, b.Target.UID))
	}
	for _, record := range slices.SortedFunc(slices.Values(s.Records), byTarget) {
		ref := snapshot.RefOf(record.Object)
		v.records[ref] = append(v.records[ref], record)
	}
	refs := slices.Collect(maps.Keys(v.records))
	for ref := range s.Objects {
		if v.records[ref] == nil && (ref.GroupKind != snapshot.NamespaceKind || s.Sees(ref)) {
			refs = append(refs, ref)
		}
	}
	v.covered = slices.DeleteFunc(refs, func(ref snapshot.Ref) bool { return !s.Covers(ref.Home()) })
	slices.SortFunc(v.covered, snapshot.Ref.Compare)
	return v
}

func (v *view) placementNamed(name string) (parsedPlacement, bool) {
	if index := slices.IndexFunc(v.placements, func(p parsedPlacement) bool { return p.Name == name }); index >= 0 {
		return v.placements[index], true
	}
	return parsedPlacement{}, false
}

func (v *view) record(ref snapshot.Ref, target types.UID) *workload.RecordStatus {
	for _, record := range v.records[ref] {
		if record.Target.UID == target {
			return &record.Status
		}
	}
	return nil
}

// namespace returns a namespace's labels, unless it is terminating or gone.
func (v *view) namespace(name string) (set labels.Set, live bool) {
	namespace, found := v.Objects[snapshot.NamespaceRef(name)]
	return namespace.Labels, found && !namespace.Terminating
}

func (v *view) copied(ref snapshot.Ref) bool {
	kind, _ := v.Kinds.ByKind(ref.GroupKind)
	return kind.Sync.Copied() || ref.GroupKind == snapshot.NamespaceKind
}

// unread stands for the revision of an object that neither the user nor a record has seen.
const unread workload.Revision = "unread"

// revision returns what clusters should run of an object, which is nothing if it
// is gone, skipped or a terminating namespace. For an object that the user cannot
// read, it believes the record.
func (v *view) revision(ref snapshot.Ref, record *workload.RecordStatus) workload.Revision {
	if v.Sees(ref) {
		object := v.Objects[ref]
		if ending := ref.GroupKind == snapshot.NamespaceKind && object.Terminating; !ending && object.Skip == placement.NotSkipped && v.copied(ref) {
			return object.Revision
		}
		return ""
	}
	switch {
	case record == nil:
		return unread
	case record.State == workload.StateDeleting, record.State == workload.StateRetained,
		record.Error != nil && record.Error.Operation == workload.OperationDelete:
		return ""
	}
	return cmp.Or(record.ObservedRevision, unread)
}

// item returns what a Placement reports of an object on one of its targets, if anything.
func (v *view) item(p parsedPlacement, target scheduling.TargetStatus, ref snapshot.Ref) (Item, bool) {
	var (
		record     = v.record(ref, target.UID)
		set, live  = v.namespace(ref.Home())
		assignment placement.Assignment
		former     []string
	)
	if live {
		assignment = v.routes.Assign(target.UID, set)
	}
	if own := v.record(snapshot.NamespaceRef(ref.Home()), target.UID); own != nil {
		former = own.Placements
	}
	revision := v.revision(ref, record)
	if record == nil && (revision == "" || !assignment.Placed()) || !selection.ReportsOn(p.Name, target.UID, assignment.Placements, former, v.Placements) {
		return Item{}, false
	}
	item := judge(ref, target.Name, revision, record,
		progress.Target{Placed: assignment.Placed(), RetryToken: assignment.RetryToken, Trusted: unreachable(target) == nil})
	item.Secondary = assignment.Placed() && !assignment.WritesStatus
	return v.withRights(item), true
}

// recorded returns an object's items as its records alone tell them.
func (v *view) recorded(ref snapshot.Ref) []Item {
	var items []Item
	for _, record := range v.records[ref] {
		status := &record.Status
		target := progress.Target{Placed: status.State != workload.StateRetained, RetryToken: status.RetryToken, Trusted: status.State != workload.StateUnknown}
		item := judge(ref, record.Target.Name, v.revision(ref, status), status, target)
		item.Secondary = len(v.records[ref]) > 1 // Records do not say which is the first.
		items = append(items, v.withRights(item))
	}
	if len(items) == 0 && v.revision(ref, nil) != "" {
		items = append(items, v.withRights(Item{Object: ref, State: workload.StatePending}))
	}
	return items
}
