package render

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/assess"
)

// Status returns a Status as a tree.
func (s Style) Status(status assess.Status) string {
	var (
		roots []node
		list  = listing{fine: status.Single}
		scope string
	)
	if status.Namespace != "" && !status.Single {
		scope = " in the namespace " + status.Namespace
	}
	if status.Behind != "" {
		roots = append(roots, node{colour: red, head: "Out of date", rest: detail(status.Behind)})
	}
	for _, p := range status.Placements {
		roots = append(roots, placementNode(p, scope, list))
	}
	if len(status.Recorded) > 0 {
		root := node{head: "Records on targets that no Placement uses" + scope}
		if status.RecordsOnly {
			root.head = "Records" + scope
		}
		for _, target := range status.Recorded {
			root.children = append(root.children, targetNode(target, list))
		}
		roots = append(roots, root)
	}
	switch {
	case status.Single || len(status.Placements) > 0 || status.RecordsOnly && len(status.Recorded) > 0:
	case status.RecordsOnly:
		roots = append(roots, node{head: "There is nothing to sync" + scope + "."})
	default:
		roots = append(roots, node{head: "No Placement selects anything" + scope + `. "kubectl placement bind" creates one.`})
	}
	if len(status.Omitted) > 0 {
		roots = append(roots, omissionsNode(status.Omitted))
	}
	if len(status.Forbidden) > 0 {
		roots = append(roots, unseenNode(status.RecordsOnly, status.Forbidden))
	}
	if len(status.Unchecked) > 0 {
		roots = append(roots, uncheckedNode(status.Unchecked))
	}
	return s.forest("\n", roots)
}

func placementNode(p assess.Placement, scope string, list listing) node {
	n := node{colour: yellow, head: "Placement " + p.Name, rest: ": not ready yet" + scope}
	switch p.Ready {
	case metav1.ConditionTrue:
		n.colour, n.rest = green, ": ready"+scope
	case metav1.ConditionFalse:
		n.colour, n.rest = red, ": not ready"+scope
	}
	// A target tells its own cause.
	if p.Cause != nil && !slices.ContainsFunc(p.Targets, func(t assess.Target) bool { return t.Unreachable != nil && *t.Unreachable == *p.Cause }) {
		n.children = append(n.children, causeNode(n.colour, *p.Cause))
	}
	for _, note := range p.Notes {
		if p.Cause == nil || note.Message != p.Cause.Message {
			n.children = append(n.children, causeNode(yellow, note))
		}
	}
	if p.Warning != "" {
		n.children = append(n.children, node{colour: yellow, head: "Warning", rest: detail(strings.TrimPrefix(p.Warning, "Warning: "))})
	}
	for _, target := range p.Targets {
		n.children = append(n.children, targetNode(target, list))
	}
	return n
}

func causeNode(c colour, cause assess.Cause) node {
	return node{colour: c, head: cause.Reason, rest: detail(cause.Message)}
}

func targetNode(target assess.Target, list listing) node {
	counts := assess.Count(target.Items)
	n := node{head: target.Name, rest: fmt.Sprintf(": %d/%d synced", counts.Synced, counts.Total)}
	if target.Name == "" {
		n.head = "No record yet"
	}
	if target.Role != "" {
		n.rest = " (" + string(target.Role) + ")" + n.rest
	}
	if counts.Failed > 0 {
		n.rest += fmt.Sprintf(", %d failed", counts.Failed)
	}
	if counts.Pending > 0 {
		n.rest += fmt.Sprintf(", %d pending", counts.Pending)
	}
	items := target.Items
	if target.Unreachable != nil {
		n.children = append(n.children, causeNode(red, *target.Unreachable))
		// That line speaks for every item that has no more to say.
		items = slices.DeleteFunc(slices.Clone(items), func(i assess.Item) bool { return i.State == workload.StateUnknown && i.Error == nil })
	}
	n.children = slices.Concat(n.children, list.nodes(items), quotaNodes(target.Quotas))
	return n
}

func omissionsNode(omitted []assess.Omission) node {
	root := node{head: "Not synced"}
	for _, omission := range omitted {
		index := slices.IndexFunc(root.children, func(n node) bool { return n.head == omission.Reason })
		if index < 0 {
			index = len(root.children)
			root.children = append(root.children, causeNode(plain, omission.Cause))
			root.children[index].isList = true
		}
		root.children[index].children = append(root.children[index].children, node{head: omission.Object.String()})
	}
	return root
}

func unseenNode(recordsOnly bool, forbidden []string) node {
	n := node{colour: yellow, head: "You may not watch", rest: " " + strings.Join(forbidden, ", ")}
	if recordsOnly {
		n.children = append(n.children, node{head: "Records alone tell where objects run. They show a silent target only after 5 minutes."})
	}
	if slices.ContainsFunc(forbidden, func(r string) bool { return !slices.Contains(clusterScoped, r) }) {
		n.children = append(n.children, node{head: "An object that you may not read is judged by its record, which can be about an earlier revision."})
	}
	return n
}

var clusterScoped = []string{"placements", "namespaces", "clustersyncrecords"}
