package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/landfall-project/landfall/internal/cli/plugin/assess"
)

// quotaNodes returns the list of a target's quotas, if it has any. Those that are full come first, so that no cut hides them.
func quotaNodes(quotas []assess.Quota) []node {
	if len(quotas) == 0 {
		return nil
	}
	var full, others []node
	for _, quota := range quotas {
		if line, isFull := quotaNode(quota); isFull {
			full = append(full, line)
		} else {
			others = append(others, line)
		}
	}
	return []node{{head: "Quotas", rest: ": used/limit", children: append(full, others...), isList: true}}
}

func quotaNode(quota assess.Quota) (_ node, isFull bool) {
	n := node{head: "Namespace " + quota.Namespace + ", " + quota.Name}
	if len(quota.Scopes) > 0 {
		n.rest = ", for " + strings.Join(quota.Scopes, " and ")
	}
	uses := make([]string, len(quota.Resources))
	for i, resource := range quota.Resources {
		uses[i] = resource.Name + " " + cmp.Or(resource.Used, "?") + "/" + resource.Hard
		// A limit of zero forbids something, and nothing has run out.
		if resource.Full && resource.Used != "0" {
			uses[i], n.colour, isFull = uses[i]+" (full)", yellow, true
		}
	}
	if n.rest += detail(strings.Join(uses, ", ")); quota.Stale {
		n.rest += " (last known)"
	}
	return n, isFull
}

// quotasOf gives each once, though Placements can share a target.
func quotasOf(status assess.Status) (quotas []Quota) {
	for _, p := range status.Placements {
		for _, target := range p.Targets {
			for _, given := range target.Quotas {
				quota := Quota{Clean(given.Namespace), Clean(target.Name), Clean(given.Name), cleanAll(given.Scopes), []QuotaResource{}, given.Stale}
				for _, resource := range given.Resources {
					quota.Resources = append(quota.Resources, QuotaResource{Clean(resource.Name), Clean(resource.Hard), Clean(resource.Used), resource.Full})
				}
				quotas = append(quotas, quota)
			}
		}
	}
	order := func(a, b Quota) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Target, b.Target), cmp.Compare(a.Name, b.Name))
	}
	slices.SortStableFunc(quotas, order)
	return slices.CompactFunc(quotas, func(a, b Quota) bool { return order(a, b) == 0 })
}
