package overview

import (
	"cmp"
	"slices"
	"time"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/render"
	"github.com/landfall-project/landfall/internal/digest"
)

// IDLength is that of a Group's ID.
const IDLength = 6

// Report is the output of "landfall status". Its JSON stays compatible, and all its text is safe for a terminal.
type Report struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Complete is false if something is Unread.
	Complete bool     `json:"complete"`
	Unread   []Unread `json:"unread"`
	Read     Scope    `json:"read"`
	// FilteredOut counts the problems that are in none of Causes.
	FilteredOut int `json:"filteredOut"`
	// Causes has the operator's first, and then those that reach the most workspaces.
	Causes []Group `json:"causes"`
}

// Group is the problems of one Cause, by workspace and object.
type Group struct {
	// ID depends on the Cause alone, so it is the same in every run.
	ID    string `json:"id"`
	Cause `json:",inline"`
	// Since is the earliest of its problems'.
	Since      time.Time `json:"since,omitzero"`
	Workspaces int       `json:"workspaces"`
	Problems   []Problem `json:"problems"`
}

func (c Cause) id() string {
	return digest.Of(IDLength, string(c.Actor), c.Reason, c.Target, c.Refuser)
}

// Actors returns them all, in the order of a Report.
func Actors() []workload.Actor {
	return []workload.Actor{workload.ActorOperator, workload.ActorUser, workload.ActorNone}
}

// NewReport groups the problems that a Filter chooses.
func NewReport(found Findings, filter Filter) Report {
	report := Report{
		APIVersion: render.DocumentAPIVersion, Kind: "FleetStatus",
		Complete: len(found.Unread) == 0, Unread: []Unread{}, Read: found.Read, FilteredOut: len(found.Problems), Causes: []Group{},
	}
	for _, unread := range found.Unread {
		report.Unread = append(report.Unread, Unread{render.Clean(unread.What), render.Clean(unread.Shard), render.Clean(unread.Error)})
	}
	slices.SortFunc(report.Unread, func(a, b Unread) int { return cmp.Compare(a.What, b.What) })

	byCause := map[Cause][]Problem{}
	for _, problem := range found.Problems {
		if filter.matchesWorkspace(problem) {
			problem = problem.cleaned()
			byCause[problem.Cause] = append(byCause[problem.Cause], problem)
		}
	}
	for cause, problems := range byCause {
		if filter.matchesCause(cause) {
			report.Causes = append(report.Causes, newGroup(cause, problems))
			report.FilteredOut -= len(problems)
		}
	}
	slices.SortFunc(report.Causes, compareGroups)
	return report
}

// cleaned serves JSON too, which escapes only some control characters, and "jq -r" restores those.
func (p Problem) cleaned() Problem {
	p.Reason, p.Target, p.Refuser = render.Clean(p.Reason), render.Clean(p.Target), render.Clean(p.Refuser)
	p.Object = workload.ObjectReference{
		Group: render.Clean(p.Object.Group), Kind: render.Clean(p.Object.Kind), Namespace: render.Clean(p.Object.Namespace), Name: render.Clean(p.Object.Name),
	}
	p.Workspace, p.Message, p.Since = render.Clean(p.Workspace), render.Clean(p.Message), p.Since.UTC()
	return p
}

func newGroup(cause Cause, problems []Problem) Group {
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Workspace, b.Workspace), cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Object.Namespace, b.Object.Namespace),
			cmp.Compare(a.Object.Kind, b.Object.Kind), cmp.Compare(a.Object.Name, b.Object.Name), cmp.Compare(a.Object.Group, b.Object.Group),
			cmp.Compare(a.State, b.State))
	})
	group := Group{ID: cause.id(), Cause: cause, Problems: problems}
	for i, problem := range problems {
		group.Since = earlier(group.Since, problem.Since)
		if problem.Cluster != "" && (i == 0 || problem.Cluster != problems[i-1].Cluster) {
			group.Workspaces++
		}
	}
	return group
}

func compareGroups(a, b Group) int {
	return cmp.Or(cmp.Compare(slices.Index(Actors(), a.Actor), slices.Index(Actors(), b.Actor)),
		cmp.Compare(b.Workspaces, a.Workspaces), cmp.Compare(len(b.Problems), len(a.Problems)),
		cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Target, b.Target), cmp.Compare(a.Refuser, b.Refuser))
}
