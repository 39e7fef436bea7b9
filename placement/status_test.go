package placement_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/placement"
)

func TestStatusOfOneObject(t *testing.T) {
	type record = workload.RecordStatus
	app := object("Deployment", "a", "app")
	green := brief{Roles: "east=Active", Counts: "2 synced, 0 pending, 0 failed", Ready: "True", Scheduled: "True", Healthy: "True", Stalled: "False", Reconciling: "False"}
	pending := func(b *brief) {
		b.Counts, b.Ready, b.Reconciling = "1 synced, 1 pending, 0 failed", "Unknown/Pending", "True/Pending"
	}
	stale := func(b *brief) { pending(b); b.Errors = []string{"east: Invalid app (stale)"} }
	stalled := func(b *brief) {
		b.Counts, b.Ready, b.Stalled, b.Errors = "1 synced, 0 pending, 1 failed", "False/Invalid", "True/Invalid", []string{"east: Invalid app"}
	}
	silent := func(b *brief) { b.Ready, b.Healthy = "Unknown/TargetSilent", "Unknown/TargetSilent" }
	with := func(r *record, edit func(*record)) *record { edit(r); return r }
	unreachable := func(w *world) { w.targets["east"].Reachable = false }
	retry := func(w *world) { w.placements[0].Annotations = map[string]string{scheduling.RetryAnnotation: "again"} }
	held := func(w *world) { w.access["east"] = placement.Access{State: placement.AccessGranted, Held: true} }
	deleted := func(w *world) { w.ledger.SetObject(app, "") }

	for name, c := range map[string]struct {
		record *record // the object is at revision 2
		change func(*world)
		want   func(*brief)
	}{
		"synced":                {record: synced(2), want: func(*brief) {}},
		"no record":             {want: pending},
		"old revision synced":   {record: synced(1), want: pending},
		"unknown state":         {record: with(synced(2), func(r *record) { r.State = "Pondering" }), want: pending},
		"failed":                {record: failed(2, "Invalid"), want: stalled},
		"old revision failed":   {record: failed(1, "Invalid"), want: stale},
		"retry asked":           {record: failed(2, "Invalid"), change: retry, want: stale},
		"retry answered":        {record: failed(2, "Invalid", func(r *record) { r.RetryToken = "again" }), change: retry, want: stalled},
		"retry of a synced one": {record: synced(2), change: retry, want: func(*brief) {}},
		"held failure":          {record: failed(2, "Forbidden", func(r *record) { r.State = workload.StatePending }), want: pending},
		"predecessor failed":    {record: failed(2, "Invalid", func(r *record) { r.ObservedRevision = "v1:earlier:r2" }), want: pending},
		"deleted, copy left":    {record: synced(2), change: deleted, want: pending},
		"deleted while failing": {record: failed(2, "Invalid"), change: deleted, want: stale},
		"delete refused": {
			record: failed(2, "Invalid", func(r *record) { r.Error.Operation = workload.OperationDelete }), change: deleted, want: stalled,
		},
		"nobody need act": {
			record: failed(2, "Invalid", func(r *record) { r.Error.Actor = workload.ActorNone }),
			want:   func(b *brief) { stalled(b); b.Stalled = "False" },
		},
		"starting": {
			record: with(synced(2), func(r *record) { r.Health.Status = workload.HealthInProgress }),
			want:   func(b *brief) { b.Healthy = "Unknown/Progressing" },
		},
		"not running, yet Ready": {
			record: with(synced(2), func(r *record) { r.Health.Status, r.Health.Reason = workload.HealthInProgress, "PodsRefused" }),
			want:   func(b *brief) { b.Healthy = "False/PodsRefused" },
		},
		"silent":                 {record: synced(2), change: unreachable, want: silent},
		"silent, marked Unknown": {record: with(synced(2), func(r *record) { r.State = workload.StateUnknown }), change: unreachable, want: silent},
		"back, still Unknown":    {record: with(synced(2), func(r *record) { r.State = workload.StateUnknown }), want: pending},
		"silent, edited":         {record: synced(1), change: unreachable, want: func(b *brief) { pending(b); silent(b) }},
		"silent, failing": {
			record: failed(2, "Invalid"), change: unreachable,
			want: func(b *brief) { stale(b); silent(b); b.Reconciling = "False" },
		},
		"at its limit of requests": {record: synced(2), change: held, want: func(b *brief) { b.Ready = "Unknown/TooManyRequests" }},
		"at that limit, failing":   {record: failed(2, "Invalid"), change: held, want: stalled},
		"paused": {
			record: synced(1), change: func(w *world) { w.targets["east"].Paused = true },
			want: func(b *brief) { pending(b); b.Ready = "Unknown/TargetPaused" },
		},
		"claim rejected": {
			record: synced(2), change: func(w *world) { w.access["east"] = placement.Access{State: placement.AccessRejected} },
			want: func(b *brief) { b.Ready, b.Healthy = "Unknown/AccessRejected", "Unknown/AccessRejected" },
		},
		"records refused": {
			record: synced(1), change: func(w *world) {
				w.access["east"] = placement.Access{State: placement.AccessCut, Obstacle: &placement.Obstacle{Reason: scheduling.ReasonRecordsRefused}}
			},
			want: func(b *brief) { pending(b); b.Ready, b.Healthy = "Unknown/RecordsRefused", "Unknown/RecordsRefused" },
		},
		"hub cannot see": {
			record: synced(2), change: func(w *world) { w.obstacle = &placement.Obstacle{Reason: "ViewIncomplete"} },
			want: func(b *brief) { b.Ready, b.Healthy = "Unknown/ViewIncomplete", "Unknown/ViewIncomplete" },
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld("east")
			p := w.place("default")
			w.plan()
			w.namespace("a", "east")
			w.ledger.SetObject(app, revision(2))
			w.ledger.SetRecord(app, "east", c.record)
			if c.change != nil {
				c.change(w)
			}
			w.plan()
			want := green
			c.want(&want)
			if diff := cmp.Diff(want, briefOf(p)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestReadyMessage(t *testing.T) {
	w := newWorld("east")
	p := w.place("default")
	w.plan()
	w.namespace("a", "east")
	for _, name := range []string{"app", "other"} {
		w.ledger.SetObject(object("Deployment", "a", name), revision(1))
		w.ledger.SetRecord(object("Deployment", "a", name), "east", failed(1, "Forbidden", func(r *workload.RecordStatus) {
			r.Error.Operation, r.Error.Actor, r.Error.Message = workload.OperationUpdate, workload.ActorOperator, "no\x1b[2J\nrights"
		}))
	}
	w.plan()
	const want = "Forbidden: Deployment a/app on east: no [2J rights (the cluster still runs an older revision; the operator must act; other objects fail too)"
	if diff := cmp.Diff(want, meta.FindStatusCondition(p.Status.Conditions, scheduling.ConditionReady).Message); diff != "" {
		t.Error(diff)
	}
}

func TestLeavingNamespaceIsReportedByThePlacementThatPutItThere(t *testing.T) {
	w := newWorld("east")
	first, second := w.place("first"), w.place("second")
	selectTeam(first, "a")
	selectTeam(second, "b")
	w.plan()
	w.namespace("a", "east")
	w.namespace("b", "east")
	refused := func(placements ...string) *workload.RecordStatus {
		return failed(1, "AdmissionDenied", func(r *workload.RecordStatus) {
			r.Error.Operation, r.Placements = workload.OperationDelete, placements
		})
	}
	w.ledger.SetRecord(namespaceObject("of-second"), "east", refused("second"))
	w.ledger.SetRecord(namespaceObject("of-none"), "east", refused("deleted"))
	w.plan()

	want := [][]string{{"east: AdmissionDenied of-none"}, {"east: AdmissionDenied of-none", "east: AdmissionDenied of-second"}}
	if diff := cmp.Diff(want, [][]string{briefOf(first).Errors, briefOf(second).Errors}); diff != "" {
		t.Error(diff)
	}
	totals := w.ledger.Totals(placement.NewRoutes(w.placements), "east", true)
	if diff := cmp.Diff(workload.Counts{Total: 4, Synced: 2, Failed: 2}, totals.Counts); diff != "" {
		t.Errorf("each object counts once on the target:\n%s", diff)
	}
}
