package render

import (
	"cmp"
	"maps"
	"slices"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/assess"
	"github.com/landfall-project/landfall/internal/progress"
)

// rank orders groups, the most pressing first.
type rank int

const (
	rankFailed rank = iota
	rankUnhealthy
	rankUnknown
	rankPending
	rankStarting
	rankRetained
	rankFine
)

// group is a heading that the items of one cause share.
type group struct {
	rank       rank
	colour     colour
	head, rest string
}

// listing says how items are listed.
type listing struct {
	// targets adds each item's target to its name.
	targets bool
	// fine lists the items that have nothing to report, too.
	fine bool
}

func (l listing) name(item assess.Item) string {
	if l.targets && item.Target != "" {
		return item.Object.String() + " on " + item.Target
	}
	return item.Object.String()
}

func (l listing) nodes(items []assess.Item) []node {
	return append(l.causes(items), l.warnings(items)...)
}

func (l listing) causes(items []assess.Item) []node {
	lines := map[group][]node{}
	for _, item := range items {
		g, text := classify(item)
		if g.rank != rankFine || l.fine {
			lines[g] = append(lines[g], node{head: l.name(item), rest: text, children: details(item)})
		}
	}
	return grouped(lines)
}

func grouped(lines map[group][]node) []node {
	groups := slices.SortedFunc(maps.Keys(lines), func(a, b group) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.head, b.head), cmp.Compare(a.rest, b.rest))
	})
	nodes := make([]node, len(groups))
	for i, g := range groups {
		nodes[i] = node{colour: g.colour, head: g.head, rest: g.rest, children: lines[g], isList: true}
	}
	return nodes
}

// classify returns an item's group, and what its own line says after its name.
func classify(item assess.Item) (group, string) {
	switch {
	case item.State == workload.StateFailed:
		return group{rankFailed, red, string(item.Error.Reason), detail(advice(item.Error))},
			detail(item.Error.Message) + consequences[item.Error.Operation]
	case item.State == workload.StateUnknown:
		return group{rankUnknown, yellow, "Unknown", ": nothing is heard from the target"}, pastError(item, "last known")
	case item.State == workload.StateRetained && item.Object.Namespace != "":
		return group{rankRetained, yellow, "Retained", ": its volume is kept. To use it again, apply the claim with " + workload.AdoptVolumeAnnotation + "=true."}, ""
	case item.State == workload.StateRetained:
		return group{rankRetained, yellow, "Retained", ": no longer placed here, but kept for its volumes. Deleting the namespace destroys all in it, and these volumes too while a Placement uses this target."}, ""
	case item.State != workload.StateSynced && item.Deleting:
		return group{rankPending, yellow, "Deleting", ""}, pastError(item, "earlier attempt")
	case item.State != workload.StateSynced:
		return group{rankPending, yellow, "Pending", ""}, pastError(item, "earlier attempt")
	case item.Health.Degraded():
		return unhealthy(item.Health), detail(item.Health.Message)
	case !item.Running():
		return group{rankStarting, yellow, "Not running yet", ""}, detail(item.Health.Message)
	}
	return group{rankFine, green, "Synced and healthy", ""}, detail(cmp.Or(item.Health, &workload.Health{}).Message)
}

func unhealthy(health *workload.Health) group {
	rest := ": synced, but not healthy."
	if known, found := healthAdvice[health.Reason]; found {
		rest += " " + known
	}
	return group{rankUnhealthy, red, progress.HealthCause(health), rest}
}

// pastError tells an error that is not the result of the current attempt.
func pastError(item assess.Item, ifStale string) string {
	if item.Error == nil {
		return ""
	}
	label := "being retried"
	if item.Stale {
		label = ifStale
	}
	return " (" + label + ": " + string(item.Error.Reason) + detail(item.Error.Message) + ")"
}
