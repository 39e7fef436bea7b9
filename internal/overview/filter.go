package overview

import (
	"fmt"
	"slices"
	"strings"
)

// Filter chooses problems. Each list that is not empty must have a match.
type Filter struct {
	// IDs are those of Groups.
	IDs     []string
	Targets []string
	// Workspaces are logical clusters or paths. A path also matches the workspaces below it.
	Workspaces []string
	// Reasons and Actors match in any case.
	Reasons, Actors []string
}

// Check refuses a target that does not exist, since a report that matches nothing looks like good news.
func (f Filter) Check(found Findings) error {
	for _, name := range f.Targets {
		if len(found.Unread) == 0 && !slices.Contains(found.Targets, name) && !slices.ContainsFunc(found.Problems, func(p Problem) bool { return p.Target == name }) {
			return fmt.Errorf("there is no SyncTarget %q", name)
		}
	}
	return nil
}

func (f Filter) matchesCause(cause Cause) bool {
	return matches(f.IDs, func(id string) bool { return id == cause.id() }) &&
		matches(f.Targets, func(target string) bool { return target == cause.Target }) &&
		matches(f.Reasons, func(reason string) bool { return strings.EqualFold(reason, cause.Reason) }) &&
		matches(f.Actors, func(actor string) bool { return strings.EqualFold(actor, string(cause.Actor)) })
}

func (f Filter) matchesWorkspace(problem Problem) bool {
	return matches(f.Workspaces, func(workspace string) bool {
		return workspace == problem.Cluster.String() || strings.HasPrefix(problem.Workspace+":", workspace+":")
	})
}

func matches(choices []string, match func(string) bool) bool {
	return len(choices) == 0 || slices.ContainsFunc(choices, match)
}
