package hub

import (
	"sync"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/naming"
	"github.com/landfall-project/landfall/placement"
)

// nameIndex says which workspaces have a namespace of some name on a target, or want one.
// A namespace that has failed with a Conflict counts too: it shows that someone has the name.
type nameIndex struct {
	mu sync.Mutex
	// recorded follows the watch, so after a restart it is whole before a shard's workspaces are scheduled.
	recorded nameHolders
	// expected holds the namespaces that are placed and have no record yet.
	expected   nameHolders
	expectedBy map[logicalcluster.Name][]nameOnTarget
}

type nameOnTarget struct {
	target types.UID
	name   string
}

type nameHolders map[nameOnTarget]map[logicalcluster.Name]bool

func (h nameHolders) set(name nameOnTarget, workspace logicalcluster.Name, holds bool) {
	if naming.IsSystem(name.name) {
		return // Every workspace has one, and none can take it.
	}
	holders := h[name]
	if holders == nil {
		holders = map[logicalcluster.Name]bool{}
	}
	setOrDelete(holders, workspace, true, holds)
	setOrDelete(h, name, holders, len(holders) > 0)
}

func (h nameHolders) hasOther(name nameOnTarget, workspace logicalcluster.Name) bool {
	return len(h[name]) > 1 || len(h[name]) == 1 && !h[name][workspace]
}

func newNameIndex() *nameIndex {
	return &nameIndex{recorded: nameHolders{}, expected: nameHolders{}, expectedBy: map[logicalcluster.Name][]nameOnTarget{}}
}

// setRecord enters whether a record exists. It ignores those of other kinds than Namespace.
func (n *nameIndex) setRecord(workspace logicalcluster.Name, record workload.RecordSpec, exists bool) {
	if record.Object.Group != "" || record.Object.Kind != "Namespace" {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.recorded.set(nameOnTarget{record.Target.UID, record.Object.Name}, workspace, exists)
}

// expect enters what a workspace's Placements put on their Active targets, in place of what they did before.
func (n *nameIndex) expect(workspace logicalcluster.Name, placements []*scheduling.Placement, ledger *placement.Ledger) {
	var names []nameOnTarget
	routes, seen := placement.NewRoutes(placements), map[types.UID]bool{}
	for _, p := range placements {
		if target := activeOf(&p.Status); target != "" && !seen[target] {
			seen[target] = true
			for _, name := range ledger.UnrecordedNamespaces(routes, target) {
				names = append(names, nameOnTarget{target, name})
			}
		}
	}

	n.mu.Lock()
	defer n.mu.Unlock()
	for _, name := range n.expectedBy[workspace] {
		n.expected.set(name, workspace, false)
	}
	for _, name := range names {
		n.expected.set(name, workspace, true)
	}
	setOrDelete(n.expectedBy, workspace, names, len(names) > 0)
}

// othersThan returns a workspace's placement.Workspace.OthersHaveName.
func (n *nameIndex) othersThan(workspace logicalcluster.Name) func(types.UID, string) bool {
	return func(target types.UID, name string) bool {
		n.mu.Lock()
		defer n.mu.Unlock()
		key := nameOnTarget{target, name}
		return n.recorded.hasOther(key, workspace) || n.expected.hasOther(key, workspace)
	}
}
