package placement

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// Workspace is what the hub knows of one workspace.
type Workspace struct {
	// Placements are all of the workspace's, as stored.
	Placements []*scheduling.Placement
	Ledger     *Ledger
	// Obstacle, if set, is why the Ledger may be incomplete. Nothing is then green, and nothing moves.
	Obstacle *Obstacle
	// Deleted is true if the workspace itself is being deleted.
	Deleted bool
	// Access says what a target can see of the workspace.
	Access func(target types.UID) Access
	// Catalog returns the Locations at a Placement's locationWorkspace, or nil if
	// the workspace may not use them.
	Catalog func(path string) *Catalog
	// Successor, if set, returns the target that has joined under the name of one that
	// is gone with volumes on it, or nil. It has the same names on its cluster.
	Successor func(gone types.UID) *Target
	// NamespacePolicy returns a target's naming, and OthersHaveName reports whether another workspace
	// has a namespace of that name there. If both are set, targets where the names are free are preferred.
	NamespacePolicy func(target types.UID) workload.NamespacePolicy
	OthersHaveName  func(target types.UID, name string) bool
	// MaxSelectorBytes is the size of the largest selector. Zero means DefaultMaxSelectorBytes.
	MaxSelectorBytes int
	// AtMoveLimit is true if it is the workspace's own moves that keep the Fleet from starting another.
	AtMoveLimit bool
}

// Obstacle is why the hub cannot see all of a workspace.
type Obstacle struct {
	// Lasting is true if it stays until the tenant acts.
	Lasting         bool
	Reason, Message string
}

// Access is a target's access to a workspace.
type Access struct {
	State AccessState
	// Rejected names the resources whose claims the tenant has rejected.
	Rejected []schema.GroupResource
	// Problem, if set, is why kcp has refused the binding.
	Problem string
	// Held is true while the workspace is at the target's limit of requests in flight, and more work waits.
	Held bool
	// Obstacle, if set, is what in the workspace keeps the target from reading it or from reporting there.
	Obstacle *Obstacle
}

// AccessState is how far a target's binding in a workspace has come.
type AccessState int

// The states of access.
const (
	// AccessNone means that there is no binding.
	AccessNone AccessState = iota
	// AccessPending means that the binding's claims are not all in force yet.
	AccessPending
	// AccessGranted means that the syncer sees every object.
	AccessGranted
	// AccessRejected means that the tenant has rejected a claim.
	AccessRejected
	// AccessCut means that the syncer sends heartbeats, but cannot read the workspace's shard.
	AccessCut
	// AccessEnding means that the workspace has left the target, and its binding
	// or records are still being removed. Those records prove nothing.
	AccessEnding
)

// Catalog holds the Locations of one workspace.
type Catalog struct {
	Path string
	// Locations is sorted by name.
	Locations []Location
}

// Location is a set of targets.
type Location struct {
	Name   string
	Labels map[string]string
	// Invalid is true if its own selector is.
	Invalid bool
	// Targets is sorted.
	Targets []types.UID
}

// Fleet is what the hub knows of all targets.
type Fleet interface {
	// Target returns nil if there is no such target.
	Target(types.UID) *Target
	// Serves reports whether a target syncs a kind.
	Serves(*Target, schema.GroupKind) bool
	// Load returns how many Placements are Active on a target.
	Load(types.UID) int
	// MayStartMove reports whether the operator's cap allows one more migration.
	MayStartMove() bool
}

// Target is what decisions need of a SyncTarget.
type Target struct {
	Name string
	UID  types.UID
	// Reachable is the hub's verdict on its heartbeats.
	Reachable bool
	// LastContact is the last heartbeat of a target that is not reachable.
	LastContact   metav1.Time
	Unschedulable bool
	Paused        bool
	// LeaveAt, unless zero, is when its Placements must start to leave: by eviction, deletion or failover.
	LeaveAt time.Time
}

func (t *Target) leaving(now time.Time) bool { return !t.LeaveAt.IsZero() && !now.Before(t.LeaveAt) }

// Available reports whether the target can take a new Placement.
func (t *Target) Available(now time.Time) bool {
	return t.Reachable && !t.Unschedulable && !t.Paused && !t.leaving(now)
}
