package overview_test

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/overview"
)

func TestFilter(t *testing.T) {
	found := overview.Findings{Problems: []overview.Problem{
		problem(invalid, "root:shopping", "c"), problem(invalid, "root:shop:eu", "b"), problem(brokenWebhook, "root:shop", "a"),
	}}
	for name, test := range map[string]struct {
		filter overview.Filter
		want   string
	}{
		"none, and the operator's comes first": {overview.Filter{}, "abc"},
		"an ID":                                {overview.Filter{IDs: []string{"eu79rx"}}, "a"},
		"a target":                             {overview.Filter{Targets: []string{"west"}}, "bc"},
		"either of two targets":                {overview.Filter{Targets: []string{"west", "east"}}, "abc"},
		"a path, and those below it":           {overview.Filter{Workspaces: []string{"root:shop"}}, "ab"},
		"a logical cluster":                    {overview.Filter{Workspaces: []string{"id-root:shopping"}}, "c"},
		"a reason in any case":                 {overview.Filter{Reasons: []string{"invalid"}}, "bc"},
		"an actor":                             {overview.Filter{Actors: []string{"operator"}}, "a"},
		"two filters at once":                  {overview.Filter{Actors: []string{"user"}, Workspaces: []string{"root:shop"}}, "b"},
	} {
		t.Run(name, func(t *testing.T) {
			report, got := overview.NewReport(found, test.filter), ""
			for _, group := range report.Causes {
				for _, p := range group.Problems {
					got += p.Object.Name
				}
			}
			if diff := cmp.Diff([]any{test.want, 3 - len(test.want)}, []any{got, report.FilteredOut}); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestText(t *testing.T) {
	const read = "Read 2 targets, and 3 Placements in 3 workspaces on 1 shard."
	hostile := problem(overview.Cause{Actor: workload.ActorNone, Reason: "Odd\a", Target: "ea\x1bst", Refuser: "a\nb"}, "root:\u202eshop", "x\x1b[2J")
	hostile.Message, hostile.Since, hostile.Stale = "one\r\nNothing is wrong.\u009b", time.Time{}, true
	for name, test := range map[string]struct {
		found  overview.Findings
		filter overview.Filter
		want   string
	}{
		"all is well": {want: read + " Nothing is wrong.\n"},
		"a shard is unread": {
			found: overview.Findings{Unread: []overview.Unread{{What: "the shard https://b", Error: "refused\x1b"}}},
			want:  "Not read, so there may be more trouble\n  the shard https://b: refused\n\n" + read + "\n",
		},
		"a mistyped filter": {
			overview.Findings{Problems: spread(invalid, 2, 1)}, overview.Filter{Targets: []string{"wets"}},
			read + " Nothing matches, and the filters leave out 2 problems.\n",
		},
		"one webhook breaks 200 tenants": {
			found: overview.Findings{Problems: slices.Concat(spread(invalid, 1, 9), spread(brokenWebhook, 200, 2))},
			want: `The operator must act
  [eu79rx] AdmissionUnavailable on east, from policy.example.com: 400 objects in 200 workspaces, since 2026-03-02T09:00:00Z

Tenants must act
  [ygqzmq] Invalid on west: 9 objects in 1 workspace, since 2026-03-02T09:00:00Z
    root:team-0  ConfigMap default/app-0, since 2026-03-02T09:00:00Z: refused
    root:team-0  ConfigMap default/app-1, since 2026-03-02T09:00:00Z: refused
    root:team-0  ConfigMap default/app-2, since 2026-03-02T09:00:00Z: refused
    root:team-0  and 6 more

` + read + `
"landfall status ID" lists all of the cause [ID], and --all lists everything.
`},
		"text stays text": {
			found: overview.Findings{Problems: []overview.Problem{hostile}},
			want: `Nobody need act yet
  [tr2klq] Odd on east, from a b: 1 object in 1 workspace
    root:shop  ConfigMap default/x[2J (last known): one  Nothing is wrong.

` + read + "\n"},
	} {
		t.Run(name, func(t *testing.T) {
			test.found.Read = overview.Scope{Shards: 1, Targets: 2, Workspaces: 3, Placements: 3, HubLease: true}
			if diff := cmp.Diff(test.want, overview.NewReport(test.found, test.filter).Text(false)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestJSONKeepsItsFields(t *testing.T) {
	found := overview.Findings{Problems: []overview.Problem{problem(brokenWebhook, "root:shop", "a")}, Unread: []overview.Unread{{What: "w", Shard: "s", Error: "e"}}}
	got, err := json.Marshal(overview.NewReport(found, overview.Filter{}))
	if err != nil {
		t.Fatal(err)
	}
	want := `{"apiVersion":"cli.scheduling.kcp.io/v1","kind":"FleetStatus","complete":false,"unread":[{"what":"w","shard":"s","error":"e"}],` +
		`"read":{"shards":0,"targets":0,"workspaces":0,"placements":0,"hubLease":false},"filteredOut":0,` +
		`"causes":[{"id":"eu79rx","actor":"Operator","reason":"AdmissionUnavailable","target":"east","refuser":"policy.example.com","since":"2026-03-02T09:00:00Z","workspaces":1,` +
		`"problems":[{"workspace":"root:shop","logicalCluster":"id-root:shop","object":{"group":"","kind":"ConfigMap","namespace":"default","name":"a"},` +
		`"state":"Failed","message":"refused","since":"2026-03-02T09:00:00Z"}]}]}`
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Error(diff)
	}
}
