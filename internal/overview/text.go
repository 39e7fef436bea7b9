package overview

import (
	"fmt"
	"strings"
	"time"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// These keep the text of any number of problems to a few screens.
const (
	// maxListedWorkspaces is how many a cause can reach, and still list them.
	maxListedWorkspaces = 25
	maxPerWorkspace     = 3
	// maxListedLines is for all causes together.
	maxListedLines = 100
)

var headings = map[workload.Actor]string{
	workload.ActorOperator: "The operator must act",
	workload.ActorUser:     "Tenants must act",
	workload.ActorNone:     "Nobody need act yet",
}

// Text returns the Report for people. Each cause has a line, and lists its problems if they are few, or if open is true.
func (r Report) Text(open bool) string {
	var out strings.Builder
	if !r.Complete {
		out.WriteString("Not read, so there may be more trouble\n")
		for _, unread := range r.Unread {
			fmt.Fprintf(&out, "  %s: %s\n", unread.What, unread.Error)
		}
		out.WriteString("\n")
	}
	room, folded := maxListedLines, false
	for i, group := range r.Causes {
		if i == 0 || group.Actor != r.Causes[i-1].Actor {
			out.WriteString(headings[group.Actor] + "\n")
		}
		lines, whole := group.lines(open, room)
		room, folded = room-len(lines), folded || !whole
		fmt.Fprintf(&out, "  [%s] %s\n", group.ID, group.summary())
		for _, line := range lines {
			out.WriteString("    " + line + "\n")
		}
		if i == len(r.Causes)-1 || group.Actor != r.Causes[i+1].Actor {
			out.WriteString("\n")
		}
	}
	out.WriteString(r.conclusion() + "\n")
	if folded {
		out.WriteString(`"landfall status ID" lists all of the cause [ID], and --all lists everything.` + "\n")
	}
	return out.String()
}

func (r Report) conclusion() string {
	read := fmt.Sprintf("Read %s, and %s in %s on %s.",
		plural(r.Read.Targets, "target"), plural(r.Read.Placements, "Placement"), plural(r.Read.Workspaces, "workspace"), plural(r.Read.Shards, "shard"))
	switch {
	case r.FilteredOut > 0 && len(r.Causes) == 0:
		return fmt.Sprintf("%s Nothing matches, and the filters leave out %s.", read, plural(r.FilteredOut, "problem"))
	case r.FilteredOut > 0:
		return fmt.Sprintf("%s The filters leave out %s.", read, plural(r.FilteredOut, "problem"))
	case len(r.Causes) == 0 && r.Complete && !r.Read.HubLease:
		return read + " No trouble is reported. No hub has taken a lease, so it may be that none runs."
	case len(r.Causes) == 0 && r.Complete:
		return read + " Nothing is wrong."
	}
	return read
}

func (g Group) summary() string {
	text := g.Reason
	if g.Target != "" {
		text += " on " + g.Target
	}
	if g.Refuser != "" {
		text += ", from " + g.Refuser
	}
	text += ": " + plural(len(g.Problems), "object")
	if g.Workspaces > 0 {
		text += " in " + plural(g.Workspaces, "workspace")
	}
	return text + since(g.Since)
}

// lines returns those under a cause's own, and whether they name every problem.
func (g Group) lines(open bool, room int) (lines []string, whole bool) {
	if !open && g.Workspaces > maxListedWorkspaces {
		return nil, false
	}
	whole = true
	for rest := g.Problems; len(rest) > 0; {
		own := 1
		for own < len(rest) && rest[own].Cluster == rest[0].Cluster {
			own++
		}
		listed := own
		if !open && own > maxPerWorkspace+1 {
			listed, whole = maxPerWorkspace, false
		}
		for _, problem := range rest[:listed] {
			lines = append(lines, problem.line())
		}
		if listed < own {
			lines = append(lines, fmt.Sprintf("%s  and %d more", rest[0].Workspace, own-listed))
		}
		rest = rest[own:]
	}
	if !open && len(lines) > room {
		return nil, false
	}
	return lines, whole
}

func (p Problem) line() string {
	text := p.Object.String() + since(p.Since)
	if p.Workspace != "" {
		text = p.Workspace + "  " + text
	}
	if p.Stale {
		text += " (last known)"
	}
	if p.Message != "" {
		text += ": " + p.Message
	}
	return text
}

// since gives a time and not an age, so that a watch prints nothing while nothing changes.
func since(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return ", since " + at.Format(time.RFC3339)
}

func plural(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
