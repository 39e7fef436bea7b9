package overview_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/kcp-dev/logicalcluster/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/overview"
	"github.com/landfall-project/landfall/internal/records"
)

const yes, no, unknown = metav1.ConditionTrue, metav1.ConditionFalse, metav1.ConditionUnknown

type edit = func(*scheduling.Placement)

// placed returns a Placement that is ready and healthy on east, but for the edits.
func placed(edits ...edit) *scheduling.Placement {
	p := &scheduling.Placement{ObjectMeta: metav1.ObjectMeta{Name: "default", Generation: 1}}
	p.Status.ObservedGeneration = 1
	p.Status.Conditions = []metav1.Condition{condition("Ready", yes, ""), condition("Scheduled", yes, "")}
	p.Status.Targets = []scheduling.TargetStatus{{Name: "east", UID: "east", Role: scheduling.RoleActive, Conditions: []metav1.Condition{
		condition("Reachable", yes, ""), condition("Synced", yes, ""), condition("Healthy", yes, ""),
	}}}
	for _, change := range edits {
		change(p)
	}
	return p
}

// says sets conditions of the Placement and of its target alike.
func says(status metav1.ConditionStatus, reason string, names ...string) edit {
	return func(p *scheduling.Placement) {
		for _, conditions := range [][]metav1.Condition{p.Status.Conditions, p.Status.Targets[0].Conditions} {
			for i, old := range conditions {
				if slices.Contains(names, old.Type) {
					conditions[i] = condition(old.Type, status, reason)
				}
			}
		}
	}
}

func unscheduled(reason, message string) edit {
	return func(p *scheduling.Placement) {
		says(no, reason, "Ready", "Scheduled")(p)
		p.Status.Conditions[1].Message, p.Status.Targets = message, nil
	}
}

func moving(reason string) edit {
	return func(p *scheduling.Placement) {
		p.Status.Conditions = append(p.Status.Conditions, condition("Migrating", yes, reason))
	}
}

func failing(p *scheduling.Placement) {
	says(no, "Invalid", "Ready", "Synced")(p)
	p.Status.Targets[0].Counts.Failed, p.Status.Targets[0].Errors = 1, []scheduling.ObjectError{{Actor: workload.ActorUser}}
}

func record(name string, edits ...func(*records.Record)) *records.Record {
	r := &records.Record{
		RecordSpec: workload.RecordSpec{Object: configMap(name), Target: workload.TargetReference{Name: "east", UID: "east"}},
		Status:     workload.RecordStatus{State: workload.StateSynced, ObservedRevision: "v1:uid:r1"},
	}
	for _, change := range edits {
		change(r)
	}
	return r
}

func refused(r *records.Record) {
	r.Status.State, r.Status.Error = workload.StateFailed, &workload.SyncError{Reason: "Invalid", Actor: workload.ActorUser, Since: metav1.NewTime(start)}
}

func crashing(r *records.Record) {
	r.Status.Health = &workload.Health{Status: workload.HealthInProgress, Reason: workload.HealthReasonContainerFailing}
}

func brief(found overview.Findings) (lines []string) {
	for _, p := range found.Problems {
		line := fmt.Sprint(p.Actor, " ", p.Reason, "@", p.Target, " ", p.Object.Kind)
		if p.Stale {
			line += " stale"
		}
		if !p.Since.Equal(start) {
			line += " undated"
		}
		lines = append(lines, line)
	}
	return lines
}

func TestFindInAWorkspace(t *testing.T) {
	silent := []edit{says(no, "TargetSilent", "Reachable"), says(unknown, "TargetSilent", "Ready", "Synced", "Healthy")}
	for name, test := range map[string]struct {
		edits  []edit
		record *records.Record
		want   []string
	}{
		"all is well":                           {record: record("a")},
		"a failure is told once, by its record": {[]edit{failing}, record("a", refused), []string{"User Invalid@east ConfigMap"}},
		"a failure whose record is not seen":    {[]edit{failing}, nil, []string{"User Invalid@east Placement"}},
		"an actor of a later release": {[]edit{failing}, record("a", refused, func(r *records.Record) { r.Status.Error.Actor = "Vendor" }),
			[]string{"Operator Invalid@east ConfigMap"}},
		"a refused delete of what crashes": {[]edit{failing}, record("a", refused, crashing, func(r *records.Record) { r.Status.Error.Operation = workload.OperationDelete }),
			[]string{"User Invalid@east ConfigMap"}},
		"a fix that waits for a paused target": {[]edit{says(unknown, "TargetPaused", "Ready", "Synced")}, record("a", refused),
			[]string{"User Invalid@east ConfigMap stale", "Operator TargetPaused@east Placement"}},
		"an error that is still held": {[]edit{says(unknown, "Pending", "Ready", "Synced")}, record("a", refused, func(r *records.Record) { r.Status.State = workload.StatePending }),
			[]string{"None Pending@east Placement"}},
		"a record of a target that was left": {nil, record("a", refused, func(r *records.Record) { r.Target.UID = "earlier" }), nil},
		"a crash":                            {[]edit{says(no, "ContainerFailing", "Healthy")}, record("a", crashing), []string{"User ContainerFailing@east ConfigMap"}},
		"a crash whose record is not seen":   {[]edit{says(no, "ContainerFailing", "Healthy")}, nil, []string{"User ContainerFailing@east Placement"}},
		"a refused edit of what crashes": {[]edit{failing, says(no, "ContainerFailing", "Healthy")}, record("a", refused, crashing),
			[]string{"User Invalid@east ConfigMap", "User ContainerFailing@east ConfigMap"}},
		"a rollout":                        {[]edit{says(unknown, "Progressing", "Healthy")}, nil, []string{"None Progressing@east Placement"}},
		"a silent target, with no failure": {silent, nil, []string{"Operator TargetSilent@east Placement"}},
		"a silent target, with a crash": {silent, record("a", crashing),
			[]string{"User ContainerFailing@east ConfigMap stale undated", "Operator TargetSilent@east Placement"}},
		"access on its way":            {[]edit{says(unknown, "AccessPending", "Ready", "Reachable")}, nil, []string{"None AccessPending@east Placement"}},
		"access refused":               {[]edit{says(no, "AccessPending", "Ready", "Reachable")}, nil, []string{"User AccessPending@east Placement"}},
		"a hub that cannot read":       {[]edit{says(unknown, "ViewIncomplete", "Ready", "Scheduled", "Synced")}, nil, []string{"Operator ViewIncomplete@east Placement"}},
		"no namespace selected":        {[]edit{says(no, "NamespaceNoMatch", "Ready")}, nil, []string{"User NamespaceNoMatch@ Placement"}},
		"no Location matches":          {[]edit{unscheduled("LocationNoMatch", "")}, nil, []string{"User LocationNoMatch@ Placement"}},
		"no target is open":            {[]edit{unscheduled("NoValidTarget", "")}, nil, []string{"Operator NoValidTarget@ Placement"}},
		"the provider has no Location": {[]edit{unscheduled("LocationNotFound", "")}, nil, []string{"Operator LocationNotFound@ Placement"}},
		"Locations that are not bound": {[]edit{unscheduled("LocationNotFound", ""), func(p *scheduling.Placement) { p.Spec.LocationWorkspace = "root:edge" }}, nil,
			[]string{"User LocationNotFound@ Placement"}},
		"the tenant's bad selector":             {[]edit{unscheduled("LocationInvalid", "spec.locationSelectors[0] is invalid")}, nil, []string{"User LocationInvalid@ Placement"}},
		"a Location's bad selector":             {[]edit{unscheduled("LocationInvalid", "The selector of each")}, nil, []string{"Operator LocationInvalid@ Placement"}},
		"a reason of a later release":           {[]edit{unscheduled("Novel", "")}, nil, []string{"Operator Novel@ Placement"}},
		"a move that volumes hold":              {[]edit{moving("VolumesHeld")}, nil, []string{"User VolumesHeld@ Placement"}},
		"a move to a target with no controller": {[]edit{moving("NewTargetUnhealthy")}, nil, []string{"Operator NewTargetUnhealthy@east Placement"}},
		"a move that a crash holds": {[]edit{moving("NewTargetUnhealthy"), says(no, "ContainerFailing", "Healthy")}, record("a", crashing),
			[]string{"User ContainerFailing@east ConfigMap", "None NewTargetUnhealthy@ Placement"}},
		"green on an earlier spec": {[]edit{func(p *scheduling.Placement) { p.Generation++ }}, nil, []string{"Operator Unanswered@ Placement undated"}},
		"never answered": {[]edit{func(p *scheduling.Placement) {
			p.CreationTimestamp, p.Status = metav1.NewTime(start), scheduling.PlacementStatus{}
		}}, nil,
			[]string{"Operator Unanswered@ Placement"}},
	} {
		t.Run(name, func(t *testing.T) {
			workspace := overview.Workspace{Placements: []*scheduling.Placement{placed(test.edits...)}}
			if test.record != nil && overview.Troubled(&test.record.Status) {
				workspace.Records = append(workspace.Records, test.record)
			}
			found := overview.Find(overview.Snapshot{Workspaces: map[logicalcluster.Name]overview.Workspace{"shop": workspace}}, now)
			if diff := cmp.Diff(test.want, brief(found)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestFindOnATarget(t *testing.T) {
	alive := []metav1.Condition{condition("Ready", yes, ""), condition("HeartbeatHealthy", yes, "")}
	recently, long := new(metav1.NewTime(now.Add(-time.Minute))), new(metav1.NewTime(start))
	silent := metav1.Condition{Type: "Ready", Status: no, Reason: "TargetSilent", LastTransitionTime: *recently}
	for name, test := range map[string]struct {
		status workload.SyncTargetStatus
		paused bool
		want   []string
	}{
		"alive":      {status: workload.SyncTargetStatus{Conditions: alive, LastSyncerHeartbeatTime: recently}},
		"paused":     {workload.SyncTargetStatus{Conditions: alive, LastSyncerHeartbeatTime: recently}, true, []string{"Operator TargetPaused@east SyncTarget undated"}},
		"not judged": {want: []string{"Operator Unanswered@east SyncTarget"}},
		"not joined": {workload.SyncTargetStatus{Conditions: []metav1.Condition{condition("Ready", no, "NotJoined")}}, false, []string{"Operator NotJoined@east SyncTarget"}},
		"silent since its last heartbeat": {workload.SyncTargetStatus{Conditions: []metav1.Condition{silent}, LastSyncerHeartbeatTime: long, SilentSince: long}, false,
			[]string{"Operator TargetSilent@east SyncTarget"}},
		"silent while the hub is down": {workload.SyncTargetStatus{Conditions: alive, LastSyncerHeartbeatTime: long}, false, []string{"Operator HeartbeatOverdue@east SyncTarget"}},
	} {
		t.Run(name, func(t *testing.T) {
			target := &workload.SyncTarget{ObjectMeta: metav1.ObjectMeta{Name: "east", CreationTimestamp: *long}, Spec: workload.SyncTargetSpec{Paused: test.paused}, Status: test.status}
			if diff := cmp.Diff(test.want, brief(overview.Find(overview.Snapshot{Targets: []*workload.SyncTarget{target}}, now))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestNothingIsWrongOnlyWhileAHubRuns(t *testing.T) {
	for says, renewed := range map[string]time.Time{
		"Nothing is wrong": now.Add(-time.Minute), "it may be that none runs": {}, "no hub has renewed the lease since 2026-03-02T09:00:00Z": start,
	} {
		report := overview.NewReport(overview.Find(overview.Snapshot{HubRenewed: renewed}, now), overview.Filter{Actors: []string{"user"}})
		if text := report.Text(false); !strings.Contains(text, says) || report.Complete == renewed.Equal(start) {
			t.Errorf("want %q; complete: %v\n%s", says, report.Complete, text)
		}
	}
}

func TestAMistypedTargetIsRefused(t *testing.T) {
	found := overview.Findings{Targets: []string{"east"}, Problems: spread(invalid, 1, 1)}
	for name, refused := range map[string]bool{"east": false, invalid.Target: false, "eats": true} {
		if err := (overview.Filter{Targets: []string{name}}).Check(found); (err != nil) != refused {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// tenThousandFailures has 1,000 workspaces. Half of their failures have one cause, and the rest 50.
func tenThousandFailures() overview.Snapshot {
	snapshot := overview.Snapshot{Workspaces: map[logicalcluster.Name]overview.Workspace{}}
	for i := range 1000 {
		workspace := overview.Workspace{Placements: []*scheduling.Placement{placed(failing)}}
		for j := range 10 {
			workspace.Records = append(workspace.Records, record(fmt.Sprint("app-", j), refused, func(r *records.Record) {
				if r.Status.Error.Message = strings.Repeat("refused ", 20); j < 5 {
					r.Status.Error.Refuser = fmt.Sprint("policy-", i%50)
				}
			}))
		}
		snapshot.Workspaces[logicalcluster.Name(fmt.Sprint("team-", i))] = workspace
	}
	return snapshot
}

func TestTenThousandFailuresFitAFewScreens(t *testing.T) {
	report := overview.NewReport(overview.Find(tenThousandFailures(), now), overview.Filter{})
	const causes, frame = 51, 3 // A heading, a blank line and the conclusion.
	if lines := strings.Count(report.Text(false), "\n"); len(report.Causes) != causes || lines > causes+100+frame+1 {
		t.Errorf("%d causes take %d lines", len(report.Causes), lines)
	}
	if diff := cmp.Diff(10000+causes+frame, strings.Count(report.Text(true), "\n")); diff != "" {
		t.Errorf("opened, each has a line:\n%s", diff)
	}
}

func BenchmarkTenThousandFailures(b *testing.B) {
	snapshot := tenThousandFailures()
	for b.Loop() {
		overview.NewReport(overview.Find(snapshot, now), overview.Filter{}).Text(false)
	}
}
