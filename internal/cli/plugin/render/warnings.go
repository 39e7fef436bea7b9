package render

import (
	"slices"
	"strings"

	"github.com/landfall-project/landfall/internal/cli/plugin/assess"
	"github.com/landfall-project/landfall/internal/progress"
)

// warningAdvice says what to do about a warning. Records have only its text, most often a cluster's.
func warningAdvice(warning string) string {
	switch {
	case strings.HasPrefix(warning, progress.DNSWarningPrefix), strings.HasPrefix(warning, assess.RightsWarning):
		return "This will not work on the cluster. Do as the message says."
	case strings.HasPrefix(warning, progress.HealthWarningPrefix):
		return "It runs, but check the cause named, or ask the operator about it."
	case strings.HasPrefix(warning, "waiting for "):
		return "Nobody need act. It goes on by itself."
	case strings.Contains(warning, "PodSecurity"):
		return "Change the pod template as the message says, before the cluster enforces that level."
	case strings.Contains(warning, "deprecated"):
		return "Replace what is deprecated, before the cluster drops it."
	}
	return "Change what the message names, or ask the operator whether it matters."
}

// warnings lists the items' warnings, grouped by what to do.
func (l listing) warnings(items []assess.Item) []node {
	lines := map[group][]node{}
	for _, item := range items {
		for _, warning := range item.Warnings {
			g := group{colour: yellow, head: "Warnings", rest: detail(warningAdvice(warning))}
			lines[g] = append(lines[g], node{head: l.name(item), rest: detail(warning)})
		}
	}
	return grouped(lines)
}

// warningsHint says in one line that some items have warnings, and how to see them.
func warningsHint(warned []assess.Item) node {
	first, command := warned[0].Object, "kubectl placement status"
	if !slices.ContainsFunc(warned, func(item assess.Item) bool { return item.Object.Home() != first.Home() }) {
		command += " -n " + first.Home()
	}
	subject := first.String() + " has"
	if others := len(objectsIn(warned)) - 1; others > 0 {
		subject = first.String() + " and " + plural(others, "other object") + " have"
	}
	return node{colour: yellow, head: "Warning", rest: ": " + subject + " warnings. To see them: " + command}
}

func uncheckedNode(unchecked []string) node {
	return node{colour: yellow, head: "Not checked", rest: ": a workload may count on a role, and you may not watch all " + strings.Join(unchecked, ", ")}
}
