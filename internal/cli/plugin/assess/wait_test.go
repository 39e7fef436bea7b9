package assess

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/labels"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/placement"
)

// summary is how a wait stands, then everything in its Verdict that is not done.
func summary(v Verdict) []string {
	lines := []string{"waiting"}
	if v.Succeeded() {
		lines[0] = "won"
	} else if v.HasFailed() {
		lines[0] = "lost"
	}
	for _, items := range [][]Item{v.Failed, v.Outstanding} {
		for _, item := range items {
			lines = append(lines, describe(item))
		}
	}
	for _, remarks := range [][]Remark{v.Impossible, v.Obstacles, v.Ignored} {
		for _, remark := range remarks {
			lines = append(lines, remark.Subject.Name+": "+remark.Message)
		}
	}
	return lines
}

func on(refs ...snapshot.Ref) Query { return Query{Goal: GoalHealthy, Objects: refs} }

type waitCase struct {
	reason    string
	workspace *snapshot.Snapshot
	query     Query
	want      []string
}

func runWaits(t *testing.T, cases []waitCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.reason, func(t *testing.T) {
			if diff := cmp.Diff(c.want, summary(Wait(c.workspace, c.query))); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}

func lines(texts ...string) []string { return texts }

func TestWaitJudgesTheCurrentAttempt(t *testing.T) {
	untilSynced := Query{Goal: GoalSynced, Objects: []snapshot.Ref{web}}
	runWaits(t, []waitCase{
		{"synced and healthy", workspace(), on(web), lines("won")},
		{"no record", workspace(unrecorded(web, "east")), on(web), lines("waiting", "web@east Pending")},
		{"an earlier revision's success", workspace(edited(web)), on(web), lines("waiting", "web@east Pending")},
		{"an earlier revision's failure", workspace(recorded(web, "east", invalid("r0"))), on(web), lines("waiting", "web@east Pending Invalid stale")},
		{"an earlier revision's health", workspace(edited(web), recorded(web, "east", withHealth("r1", workload.HealthFailed))), on(web), lines("waiting", "web@east Pending")},
		{"this revision's failure", workspace(recorded(web, "east", invalid("r1"))), on(web), lines("lost", "web@east Failed Invalid")},
		{"a failure before the retry", workspace(retried, recorded(web, "east", invalid("r1"))), on(web), lines("waiting", "web@east Pending Invalid stale")},
		{"the retry's failure", workspace(retried, recorded(web, "east", answering("again", invalid("r1")))), on(web), lines("lost", "web@east Failed Invalid")},
		{"a failure that needs nobody", workspace(recorded(web, "east", failed("r1", workload.OperationUpdate, workload.ActorNone))), on(web), lines("waiting", "web@east Failed Invalid")},
		{"a passing error", workspace(recorded(web, "east", inState(workload.StatePending, invalid("r1")))), on(web), lines("waiting", "web@east Pending Invalid")},
		{"a state from a later release", workspace(recorded(web, "east", inState("Later", synced("r1")))), on(web), lines("waiting", "web@east Pending")},
		{"starting", workspace(recorded(web, "east", withHealth("r1", workload.HealthInProgress))), on(web), lines("waiting", "web@east Synced")},
		{"given up", workspace(recorded(web, "east", withHealth("r1", workload.HealthFailed))), on(web), lines("lost", "web@east Synced")},
		{"synced ignores health", workspace(recorded(web, "east", withHealth("r1", workload.HealthFailed))), untilSynced, lines("won")},
		{"a colleague's failure", workspace(recorded(settings, "east", invalid("r1"))), on(web, shop), lines("won")},
		{"a lost watch", workspace(func(s *snapshot.Snapshot) { s.Behind = "away" }), on(web), lines("waiting", ": away")},
	})
}

func TestWaitForComplete(t *testing.T) {
	job := snapshot.Ref{GroupKind: copies.JobKind, Namespace: "shop", Name: "migrate"}
	with := func(status workload.HealthStatus, reason workload.HealthReason) *snapshot.Snapshot {
		record := withHealth("r1", status)
		record.Health.Reason = reason
		return workspace(object(job, snapshot.Object{Revision: "r1"}), recorded(job, "east", record))
	}
	complete := Query{Goal: GoalComplete}
	runWaits(t, []waitCase{
		{"a Job that runs is healthy", with(workload.HealthCurrent, ""), Query{Goal: GoalHealthy}, lines("won")},
		{"but not complete", with(workload.HealthCurrent, ""), complete, lines("waiting", "migrate@east Synced")},
		{"it has succeeded", with(workload.HealthCurrent, workload.HealthReasonFinished), complete, lines("won")},
		{"it has failed", with(workload.HealthFailed, workload.HealthReasonFinished), complete, lines("lost", "migrate@east Synced")},
	})
}

func TestWaitNeedsEveryActiveTarget(t *testing.T) {
	const unanswered = "default: Pending: the hub has not answered its current spec yet"
	remade := firstPlacement(func(p *scheduling.Placement) { p.Status.Targets[0].UID = "new" })
	draining := firstPlacement(func(p *scheduling.Placement) {
		p.Status.Targets = append(p.Status.Targets, entry("west", scheduling.RoleDraining))
	})
	fresh := &scheduling.Placement{}
	fresh.Name, fresh.Generation = "new", 1
	runWaits(t, []waitCase{
		{"a second target", workspace(also(placed("second", "west"))), on(web), lines("waiting", "web@west Pending")},
		{"two Placements on one target", workspace(edited(web), also(placed("second", "east"))), on(web), lines("waiting", "web@east Pending")},
		{"a target made again", workspace(remade), on(web), lines("waiting", "web@east Pending")},
		{"a draining target does not count", workspace(draining, recorded(web, "west", invalid("r1"))), on(web), lines("won")},
		{"a silent target's success", workspace(silent), on(web), lines("waiting", "web@east Unknown", "default: TargetSilent: why")},
		{"a silent target's failure", workspace(silent, recorded(web, "east", invalid("r1"))), on(web), lines("waiting", "web@east Unknown Invalid stale", "default: TargetSilent: why")},
		{"an unanswered spec", workspace(specEdited, recorded(web, "east", invalid("r1"))), on(web), lines("waiting", unanswered)},
		{"a new Placement that will select it", workspace(also(fresh)), on(web), lines("waiting", "new: Pending: the hub has not answered its current spec yet")},
		{"no target for now", workspace(unscheduled(scheduling.ReasonNoValidTarget)), on(web), lines("waiting", "default: NoValidTarget: why")},
		{"an invalid spec", workspace(unscheduled(scheduling.ReasonLocationInvalid)), on(web), lines("lost", "default: LocationInvalid: why")},
		{"not selected", workspace(deselected), on(web), lines("lost", "web: no Placement selects the namespace")},
		{"not selected by an unanswered spec", workspace(deselected, specEdited), on(web), lines("waiting", unanswered)},
	})
}

func TestWaitOnWhatIsNotCopied(t *testing.T) {
	skipped := object(web, snapshot.Object{Revision: "r1", Skip: placement.SkippedByAnnotation})
	const annotated = "web: it has the annotation workload.kcp.io/skip"
	manifest := Query{Goal: GoalHealthy, Objects: []snapshot.Ref{web, widget, settings}, Manifest: true}
	declared := manifest
	declared.Skipped = map[snapshot.Ref]placement.SkipReason{web: placement.SkippedByAnnotation}
	runWaits(t, []waitCase{
		{"missing", workspace(deleted(web)), on(web), lines("lost", "web: it does not exist")},
		{"skipped", workspace(skipped), on(web), lines("lost", annotated)},
		{"not a synced kind", workspace(), on(widget), lines("lost", "w: its kind is not synced")},
		{"in a terminating namespace", workspace(object(shop, snapshot.Object{Terminating: true})), on(web), lines("lost", "web: the namespace is being deleted")},
		{"noted in a manifest", workspace(skipped), manifest, lines("won", annotated, "w: its kind is not synced")},
		{"missing from a manifest", workspace(deleted(web)), manifest, lines("lost", "web: it does not exist", "w: its kind is not synced")},
		{"an unreadable object's manifest says skip", workspace(unreadable(web), unrecorded(web, "east")), declared, lines("won", annotated, "w: its kind is not synced")},
		{"the live object overrules its manifest", workspace(edited(web)), declared, lines("waiting", "web@east Pending", "w: its kind is not synced")},
	})
}

func TestWaitOnManyObjects(t *testing.T) {
	labelled := func(name string) Query {
		return Query{Goal: GoalHealthy, Selector: labels.Set{"name": name}.AsSelector()}
	}
	broken := recorded(settings, "east", invalid("r1"))
	undeletable := recorded(web, "east", failed("r1", workload.OperationDelete, workload.ActorOperator))
	other := snapshot.NamespaceRef("other")
	retained := []change{
		deselected, object(other, snapshot.Object{Revision: "r1", Labels: map[string]string{"name": "other"}}), recorded(other, "east", synced("r1")),
		recorded(shop, "east", inState(workload.StateRetained, synced("r1"))), unrecorded(web, "east"), unrecorded(settings, "east"),
	}
	runWaits(t, []waitCase{
		{"everything", workspace(), on(), lines("won")},
		{"a Placement", workspace(broken), on(byDefault), lines("lost", "settings@east Failed Invalid")},
		{"the Namespace counts", workspace(unrecorded(shop, "east")), on(), lines("waiting", "shop@east Pending")},
		{"a pending delete", workspace(deleted(web)), on(), lines("waiting", "web@east Pending deleting")},
		{"a failed delete", workspace(deleted(web), undeletable), on(), lines("lost", "web@east Failed deleting Invalid")},
		{"a retained namespace is at rest", workspace(retained...), on(), lines("won")},
		{"a Placement of nothing", workspace(deselected, func(s *snapshot.Snapshot) { s.Records = nil }), on(byDefault), lines("lost", "default: it selects no namespace")},
		{"no such Placement", workspace(func(s *snapshot.Snapshot) { s.Placements = nil }), on(byDefault), lines("lost", "default: it does not exist")},
		{"labels leave others out", workspace(broken), labelled("web"), lines("won")},
		{"labels that match nothing", workspace(), labelled("typo"), lines("lost", ": no synced object matches name=typo")},
	})
}

func TestWaitWithFewRights(t *testing.T) {
	runWaits(t, []waitCase{
		{"records suffice", workspace(namespaceOnly), on(), lines("won")},
		{"a Placement means the namespace", workspace(namespaceOnly, edited(web)), on(byDefault), lines("waiting", "web@east Pending")},
		{"no record yet", workspace(namespaceOnly, unrecorded(web, "east")), on(web), lines("waiting", "web@ Pending")},
		{"every record counts", workspace(namespaceOnly, recorded(web, "west", synced("r0"))), on(web), lines("waiting", "web@west Pending")},
		{"Unknown is not green", workspace(namespaceOnly, recorded(web, "east", inState(workload.StateUnknown, synced("r1")))), on(web), lines("waiting", "web@east Unknown")},
		{"the record's own token", workspace(namespaceOnly, recorded(web, "east", answering("any", invalid("r1")))), on(web), lines("lost", "web@east Failed Invalid")},
		{"an empty namespace is not green", workspace(namespaceOnly, func(s *snapshot.Snapshot) { s.Objects, s.Records = nil, nil }), on(), lines("waiting", ": there is no record yet")},
		{"an unreadable kind is not taken for deleted", workspace(unreadable(web)), on(), lines("won")},
		{"an unreadable kind's failure", workspace(unreadable(web), recorded(web, "east", invalid("r1"))), on(), lines("lost", "web@east Failed Invalid")},
		{"an unreadable object needs a record", workspace(unreadable(web), unrecorded(web, "east")), on(web), lines("waiting", "web@east Pending")},
	})
}
