package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/landfall-project/landfall/internal/cli/plugin/assess"
)

// Forecast returns a check's result as a tree, with the same groups as a Status.
func (s Style) Forecast(f assess.Forecast) string {
	byTarget := map[string][]assess.Prospect{}
	for _, item := range f.Items {
		byTarget[item.Target] = append(byTarget[item.Target], item)
	}
	root := outcomeNode(f)
	for _, target := range slices.Sorted(maps.Keys(byTarget)) {
		if items := byTarget[target]; target == "" {
			root.children = append(root.children, prospectNodes(items)...)
		} else {
			root.children = append(root.children, node{head: target, rest: detail(prospectCounts(items)), children: prospectNodes(items)})
		}
	}
	roots := []node{root}
	if len(f.Omitted) > 0 {
		roots = append(roots, omissionsNode(f.Omitted))
	}
	if len(f.Unread) > 0 {
		roots = append(roots, node{head: "Note", rest: ": a warning about a role may be missing, since you may not list all " + strings.Join(f.Unread, ", ")})
	}
	return s.forest("\n", roots)
}

func outcomeNode(f assess.Forecast) node {
	switch {
	case f.OnWarnings:
		return node{colour: red, head: "Refused", rest: ": --strict allows no warning"}
	case f.Outcome == assess.Refused:
		return node{colour: red, head: "Refused", rest: ": this is what an apply would lead to"}
	case f.Outcome == assess.Incomplete:
		return node{colour: yellow, head: "Incomplete", rest: ": not all could be checked"}
	case len(f.Items) == 0:
		return node{head: "Nothing to check", rest: ": none of the objects is synced"}
	}
	return node{colour: green, head: "Accepted"}
}

func prospectCounts(items []assess.Prospect) string {
	var refused, unchecked int
	for _, item := range items {
		if item.IsRefused() {
			refused++
		} else if item.Unchecked != "" {
			unchecked++
		}
	}
	parts := []string{fmt.Sprintf("%d/%d accepted", len(items)-refused-unchecked, len(items))}
	if refused > 0 {
		parts = append(parts, fmt.Sprintf("%d refused", refused))
	}
	if unchecked > 0 {
		parts = append(parts, fmt.Sprintf("%d not checked", unchecked))
	}
	return strings.Join(parts, ", ")
}

func prospectNodes(prospects []assess.Prospect) []node {
	var all, checked []assess.Item
	remarks := map[group][]node{}
	for _, p := range prospects {
		if all = append(all, p.Item); p.Unchecked == "" {
			checked = append(checked, p.Item)
		} else {
			g := group{rankUnknown, yellow, "Not checked", detail(p.Unchecked)}
			remarks[g] = append(remarks[g], node{head: p.Object.String()})
		}
		for _, note := range p.Notes {
			g := group{rank: rankFine, head: "Note", rest: detail(note)}
			remarks[g] = append(remarks[g], node{head: p.Object.String()})
		}
	}
	return slices.Concat(listing{}.causes(checked), listing{}.warnings(all), grouped(remarks))
}
