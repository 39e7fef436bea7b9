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

// Notes returns what a wait did not cover, whatever its end, and whether there are warnings.
func (s Style) Notes(v assess.Verdict) string {
	var roots []node
	if len(v.Ignored) > 0 {
		roots = append(roots, node{head: "Not waited on", children: remarkNodes(v.Ignored), isList: true})
	}
	if len(v.Forbidden) > 0 {
		roots = append(roots, unseenNode(v.RecordsOnly, v.Forbidden))
	}
	if v.Strict && len(v.Unchecked) > 0 {
		roots = append(roots, uncheckedNode(v.Unchecked))
	}
	if warned := v.Warned(); len(warned) > 0 && !v.FailsOnWarnings() {
		roots = append(roots, warningsHint(warned))
	}
	return s.forest("", roots)
}

// Succeeded returns the line that ends a successful wait.
func (s Style) Succeeded(v assess.Verdict) string {
	targets := sets.New[string]()
	for _, item := range v.Done {
		targets.Insert(item.Target)
	}
	line := node{head: "Nothing to wait for"}
	if len(v.Done) > 0 {
		line = node{colour: green, head: plural(len(objectsIn(v.Done)), "object") + " " + goalOf(v), rest: " on " + strings.Join(sets.List(targets), ", ")}
		if goalOf(v) != string(v.Goal) {
			line.rest += "; only Jobs complete"
		}
	}
	return s.forest("", []node{line})
}

func objectsIn(items []assess.Item) sets.Set[snapshot.Ref] {
	objects := sets.New[snapshot.Ref]()
	for _, item := range items {
		objects.Insert(item.Object)
	}
	return objects
}

// goalOf says what the goal means for the objects of a wait.
func goalOf(v assess.Verdict) string {
	if v.Goal != assess.GoalComplete {
		return string(v.Goal)
	}
	items := slices.Concat(v.Done, v.Outstanding, v.Failed)
	switch others := slices.DeleteFunc(slices.Clone(items), assess.Item.CanComplete); len(others) {
	case 0:
		return string(assess.GoalComplete)
	case len(items):
		return string(assess.GoalHealthy)
	}
	return "healthy or complete"
}

// Failed returns why a wait has failed.
func (s Style) Failed(v assess.Verdict) string {
	if v.FailsOnWarnings() {
		rest := tally(v) + ", but --strict allows no warning"
		return s.forest("", []node{{colour: red, head: "Failed", rest: rest, children: listing{targets: true}.warnings(v.Done)}})
	}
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
	return fmt.Sprintf(": %d/%d %s", len(v.Done), total, goalOf(v))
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
