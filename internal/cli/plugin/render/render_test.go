package render

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/assess"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
)

func job(name string) snapshot.Ref {
	return snapshot.Ref{GroupKind: schema.GroupKind{Group: "batch", Kind: "Job"}, Namespace: "shop", Name: name}
}

func refusal(operation workload.Operation, reason workload.Reason, actor workload.Actor, message string) *workload.SyncError {
	return &workload.SyncError{Operation: operation, Reason: reason, Actor: actor, Message: message, Since: metav1.Unix(0, 0)}
}

var (
	fine     = assess.Item{Object: job("fine"), Target: "east", State: workload.StateSynced, Warnings: []string{"old field"}}
	invalid  = assess.Item{Object: job("a"), Target: "east", State: workload.StateFailed, Error: refusal("Update", "Invalid", "User", "bad\x1b[2J\nfield")}
	alike    = assess.Item{Object: job("b"), Target: "east", State: workload.StateFailed, Error: refusal("Create", "Invalid", "User", "also bad")}
	stuck    = assess.Item{Object: job("c"), Target: "east", State: workload.StateFailed, Deleting: true, Error: refusal("Delete", "Novel", "Operator", "no")}
	retrying = assess.Item{Object: job("d"), Target: "east", State: workload.StatePending, Stale: true, Error: alike.Error}
	noImage  = assess.Item{Object: job("e"), Target: "east", State: workload.StateSynced, Health: &workload.Health{Status: "InProgress", Reason: "ImagePullFailed", Message: "not found"}}
)

func expect(t *testing.T, want, got string) {
	t.Helper()
	if diff := cmp.Diff(strings.TrimPrefix(want, "\n"), got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func statusOf(items ...assess.Item) assess.Status {
	return assess.Status{
		Placements: []assess.Placement{{Name: "default", Ready: "False", Targets: []assess.Target{{Name: "east", Role: "Active", Items: items}}}},
		Omitted:    []assess.Omission{{Object: snapshot.NamespaceRef("lab"), Cause: assess.Cause{Reason: "NotSelected", Message: "why"}}},
	}
}

func TestStatusGroupsByCause(t *testing.T) {
	status := statusOf(fine, invalid, stuck, retrying, noImage, alike)
	status.Placements[0].Targets = append(status.Placements[0].Targets, assess.Target{
		Name: "west", Role: "Draining", Unreachable: &assess.Cause{Reason: "TargetSilent", Message: "west is silent"},
		Items: []assess.Item{{Object: job("fine"), State: workload.StateUnknown}},
	})
	expect(t, `
Placement default: not ready
├─ east (Active): 2/6 synced, 3 failed, 1 pending
│  ├─ Invalid: you must act. Correct the fields named, and apply again.
│  │  ├─ Job shop/a: bad[2J field (the cluster still runs an older revision)
│  │  └─ Job shop/b: also bad
│  ├─ Novel: the operator must act. Send them this message.
│  │  └─ Job shop/c: no (its copy is not deleted)
│  ├─ ImagePullFailed: synced, but not healthy. Check the image's name and the pull secret.
│  │  └─ Job shop/e: not found
│  ├─ Pending
│  │  └─ Job shop/d (earlier attempt: Invalid: also bad)
│  └─ Warnings: Change what the message names, or ask the operator whether it matters.
│     └─ Job shop/fine: old field
└─ west (Draining): 0/1 synced, 1 pending
   └─ TargetSilent: west is silent

Not synced
└─ NotSelected: why
   └─ Namespace lab
`, Style{}.Status(status))
}

func TestStatusSaysWhatItCannotSee(t *testing.T) {
	status := assess.Status{
		Namespace: "shop", RecordsOnly: true, Forbidden: []string{"placements", "secrets"},
		Recorded: []assess.Target{{Items: []assess.Item{{Object: job("new"), State: workload.StatePending}}}},
	}
	expect(t, `
Records in the namespace shop
└─ No record yet: 0/1 synced, 1 pending
   └─ Pending
      └─ Job shop/new

You may not watch placements, secrets
├─ Records alone tell where objects run. They show a silent target only after 5 minutes.
└─ An object that you may not read is judged by its record, which can be about an earlier revision.
`, Style{}.Status(status))
}

func TestDocumentIsFrozen(t *testing.T) {
	status := statusOf(invalid, noImage)
	status.Placements = append(status.Placements, assess.Placement{
		Name: "second", Ready: "Unknown", Cause: &assess.Cause{Reason: "Pending", Message: "why"},
		Targets: []assess.Target{{Name: "east", Role: "Active", Items: []assess.Item{invalid}}},
	})
	got, err := JSON(status)
	if err != nil {
		t.Fatal(err)
	}
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	expect(t, squeeze(`{
		"apiVersion": "cli.scheduling.kcp.io/v1", "kind": "PlacementReport",
		"placements": [
			{"name": "default", "ready": "False",
			 "targets": [{"name": "east", "role": "Active", "reachable": true, "synced": 1, "pending": 0, "failed": 1}]},
			{"name": "second", "ready": "Unknown", "reason": "Pending", "message": "why",
			 "targets": [{"name": "east", "role": "Active", "reachable": true, "synced": 0, "pending": 0, "failed": 1}]}],
		"objects": [
			{"group": "batch", "kind": "Job", "namespace": "shop", "name": "a", "target": "east", "placements": ["default", "second"], "state": "Failed",
			 "error": {"operation": "Update", "reason": "Invalid", "actor": "User", "message": "bad[2J field", "since": "1970-01-01T00:00:00Z"}},
			{"group": "batch", "kind": "Job", "namespace": "shop", "name": "e", "target": "east", "placements": ["default"], "state": "Synced",
			 "health": {"status": "InProgress", "reason": "ImagePullFailed", "message": "not found"}}],
		"notSynced": [{"group": "", "kind": "Namespace", "name": "lab", "reason": "NotSelected"}],
		"warnings": [], "forbidden": []}`), squeeze(got))

	got, err = YAML(assess.Status{})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "apiVersion: cli.scheduling.kcp.io/v1\nforbidden: []\nkind: PlacementReport\nnotSynced: []\nobjects: []\nplacements: []\nwarnings: []\n", got)
}

func TestVerdict(t *testing.T) {
	v := assess.Verdict{Goal: assess.GoalHealthy, Done: []assess.Item{fine}, Ignored: []assess.Remark{{Subject: job("local"), Message: "skipped"}}}
	expect(t, "1 object healthy on east\n", Style{}.Succeeded(v))
	expect(t, "\x1b[32m1 object healthy\x1b[0m on east\n", Style{Colour: true}.Succeeded(v))
	expect(t, "Not waited on\n└─ Job shop/local: skipped\nWarning: Job shop/fine has warnings. To see them: kubectl placement status -n shop\n", Style{}.Notes(v))

	v.Outstanding = []assess.Item{retrying, noImage}
	expect(t, "Waiting: 1/3 healthy; ImagePullFailed: Job shop/e: not found", Progress(v, 80))
	expect(t, "Waiting: …", Progress(v, 10))
	expect(t, `
Timed out after 1m0s: 1/3 healthy
├─ ImagePullFailed: synced, but not healthy. Check the image's name and the pull secret.
│  └─ Job shop/e on east: not found
└─ Pending
   └─ Job shop/d on east (earlier attempt: Invalid: also bad)
`, Style{}.TimedOut(v, time.Minute))

	v.Failed, v.Impossible = []assess.Item{alike}, []assess.Remark{{Subject: job("gone"), Message: "it does not exist"}}
	expect(t, `
Failed: 1/4 healthy
├─ Job shop/gone: it does not exist
└─ Invalid: you must act. Correct the fields named, and apply again.
   └─ Job shop/b on east: also bad
`, Style{}.Failed(v))
}

func TestClean(t *testing.T) {
	expect(t, "a]0;title b c31m dcba é\ufffd", Clean("a\x1b]0;title\a\rb\tc\u009b31m\u2028\u202edcba\x7f é\xff"))
}
