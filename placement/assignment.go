package placement

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/digest"
	"github.com/landfall-project/landfall/internal/selection"
)

// Routes is what the status of a workspace's Placements says about which
// namespaces run where. It ignores their specs, which tenants write.
type Routes struct {
	routes []route // by Placement name
}

type route struct {
	placement  string
	retryToken string
	selector   labels.Selector
	// kept holds the targets on which the route wants copies, and active those of them that are Active.
	kept, active []types.UID
}

// NewRoutes reads all the Placements of one workspace.
func NewRoutes(placements []*scheduling.Placement) Routes {
	routes := make([]route, 0, len(placements))
	for _, p := range placements {
		if len(p.Status.Targets) == 0 {
			continue
		}
		r := route{
			placement:  p.Name,
			retryToken: p.Annotations[scheduling.RetryAnnotation],
			selector:   selection.Parse(p.Status.NamespaceSelector),
		}
		for _, target := range p.Status.Targets {
			// A role that this release does not know keeps the copies.
			if target.Role != scheduling.RoleRemoving {
				r.kept = append(r.kept, target.UID)
			}
			if target.Role == scheduling.RoleActive {
				r.active = append(r.active, target.UID)
			}
		}
		routes = append(routes, r)
	}
	slices.SortFunc(routes, func(a, b route) int { return cmp.Compare(a.placement, b.placement) })
	return Routes{routes}
}

// Assignment is what one target must do with one namespace.
type Assignment struct {
	// Placements names, in order, the Placements that want the namespace there.
	Placements []string
	// Active is false when the target only keeps the namespace while it drains.
	Active bool
	// WritesStatus is true for the one target that copies objects' status back.
	WritesStatus bool
	// RetryToken and an object's revision make up the current attempt.
	RetryToken string
}

// Placed reports whether the namespace belongs on the target.
func (a Assignment) Placed() bool { return len(a.Placements) > 0 }

// Assign says what a target must do with a namespace that has these labels.
func (r Routes) Assign(target types.UID, namespaceLabels map[string]string) Assignment {
	var (
		assignment   Assignment
		tokens       []string
		writerChosen bool
	)
	for _, route := range r.routes {
		if !route.selector.Matches(labels.Set(namespaceLabels)) {
			continue
		}
		assignment.Active = assignment.Active || slices.Contains(route.active, target)
		if !writerChosen && len(route.active) > 0 {
			writerChosen, assignment.WritesStatus = true, route.active[0] == target
		}
		if slices.Contains(route.kept, target) {
			assignment.Placements = append(assignment.Placements, route.placement)
			if route.retryToken != "" {
				tokens = append(tokens, route.retryToken)
			}
		}
	}
	assignment.RetryToken = joinTokens(tokens)
	return assignment
}

// Keeps reports whether any Placement wants copies on the target.
func (r Routes) Keeps(target types.UID) bool {
	return slices.ContainsFunc(r.routes, func(route route) bool { return slices.Contains(route.kept, target) })
}

// Runs reports whether a namespace that has these labels is wanted on any target.
func (r Routes) Runs(namespaceLabels map[string]string) bool {
	return slices.ContainsFunc(r.routes, func(route route) bool {
		return route.selector.Matches(labels.Set(namespaceLabels)) && len(route.kept) > 0
	})
}

// joinTokens echoes retry tokens as they are where that is short and printable.
func joinTokens(tokens []string) string {
	const longest = 128
	joined := strings.Join(tokens, ",")
	if len(joined) > longest || strings.ContainsFunc(joined, func(r rune) bool { return r < ' ' || r > '~' }) {
		return digest.Of(13, tokens...)
	}
	return joined
}
