package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/landfall-project/landfall/internal/cli/plugin/assess"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
)

// Notes returns what a wait did not cover, whatever its end, and the clusters' warnings.
func (s Style) Notes(v assess.Verdict) string {
	var roots []node
	if len(v.Ignored) > 0 {
		roots = append(roots, node{head: "Not waited on", children: remarkNodes(v.Ignored), isList: true})
	}
	if len(v.Forbidden) > 0 {
		roots = append(roots, unseenNode(v.RecordsOnly, v.Forbidden))
	}
	var warnings []node
	for _, item := range v.Done {
		for _, warning := range item.Warnings {
			warnings = append(warnings, node{colour: yellow, head: "Warning", rest: ": " + item.Object.String() + " on " + item.Target + detail(warning)})
		}
	}
	return s.forest("", append(roots, s.cut(warnings)...))
}

// Succeeded returns the line that ends a successful wait.
func (s Style) Succeeded(v assess.Verdict) string {
	objects, targets := sets.New[snapshot.Ref](), sets.New[string]()
	for _, item := range v.Done {
		objects.Insert(item.Object)
		targets.Insert(item.Target)
	}
	line := node{head: "Nothing to wait for"}
	if len(objects) > 0 {
		line = node{colour: green, head: plural(len(objects), "object") + " " + string(v.Goal), rest: " on " + strings.Join(sets.List(targets), ", ")}
	}
	return s.forest("", []node{line})
}

// Failed returns why a wait has failed.
func (s Style) Failed(v assess.Verdict) string {
	children := append(s.cut(remarkNodes(v.Impossible)), listing{targets: true}.nodes(v.Failed)...)
	return s.forest("", []node{{colour: red, head: "Failed", rest: tally(v), children: children}})
}

// TimedOut returns what a wait was still waiting for.
func (s Style) TimedOut(v assess.Verdict, after time.Duration) string {
	children := append(s.cut(remarkNodes(v.Obstacles)), listing{targets: true, fine: true}.nodes(v.Outstanding)...)
	return s.forest("", []node{{colour: red, head: "Timed out after " + after.String(), rest: tally(v), children: children}})
}

// Progress returns one line about a wait that goes on, of at most width characters.
func Progress(v assess.Verdict, width int) string {
	line := "Waiting" + tally(v)
	// An item with a known cause says more than one that is merely pending.
	index := max(0, slices.IndexFunc(v.Outstanding, func(i assess.Item) bool { return i.Health.Degraded() || i.Error != nil && !i.Stale }))
	switch {
	case len(v.Obstacles) > 0:
		first := remarkNodes(v.Obstacles[:1])[0]
		line += "; " + first.head + first.rest
	case len(v.Outstanding) > 0:
		g, text := classify(v.Outstanding[index])
		line += "; " + g.head + ": " + v.Outstanding[index].Object.String() + text
	}
	runes := []rune(Clean(line))
	if len(runes) > width {
		return string(runes[:max(width-1, 0)]) + "…"
	}
	return string(runes)
}

func tally(v assess.Verdict) string {
	total := len(v.Done) + len(v.Outstanding) + len(v.Failed)
	if total == 0 {
		return ""
	}
	return fmt.Sprintf(": %d/%d %s", len(v.Done), total, v.Goal)
}

func remarkNodes(remarks []assess.Remark) []node {
	nodes := make([]node, len(remarks))
	for i, remark := range remarks {
		nodes[i] = node{head: remark.Message}
		if remark.Subject != (snapshot.Ref{}) {
			nodes[i] = node{head: remark.Subject.String(), rest: detail(remark.Message)}
		}
	}
	return nodes
}
