package decide_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/report"
)

// refusals is an object that the cluster keeps refusing, while an obstacle changes at some times.
type refusals struct {
	kind     schema.GroupKind
	reason   workload.Reason
	obstacle decide.Obstacle
	changes  []time.Duration
	// earlier is how many attempts have failed before, the last of them at the time zero.
	earlier int
	// answer is how long the cluster takes.
	answer time.Duration
}

// attempts returns when the object is tried, up to a time.
func (r refusals) attempts(until time.Duration) (tried []time.Duration) {
	const tick = 50 * time.Millisecond
	s, refusal := inOrder(), decide.Outcome{Error: report.NewError(workload.OperationUpdate, r.reason, "no")}
	edited(s)
	var retry decide.Retry
	for i := r.earlier - 1; i >= 0; i-- {
		at := now.Add(-time.Duration(i) * time.Hour)
		retry = s.decide(retry, at).After(refusal, at).Retry
	}
	for elapsed := tick; elapsed <= until; elapsed += tick {
		changes := func(obstacle decide.Obstacle) (last time.Time) {
			if past, _ := slices.BinarySearch(r.changes, elapsed+1); past > 0 && obstacle == r.obstacle {
				last = now.Add(r.changes[past-1] - time.Millisecond)
			}
			return last
		}
		d := s.decide(retry.Woken(r.kind, changes, now.Add(elapsed)), now.Add(elapsed))
		if d.Action == decide.Apply {
			tried, elapsed = append(tried, elapsed), elapsed+r.answer
			d = d.After(refusal, now.Add(elapsed))
		}
		retry = d.Retry
	}
	return tried
}

func millis(times ...time.Duration) []time.Duration {
	for i := range times {
		times[i] *= time.Millisecond
	}
	return times
}

func TestAChangeWakesWhatItMayHaveRefused(t *testing.T) {
	web, once, twice := copies.DeploymentKind, millis(5000), millis(5000, 6250)
	for name, c := range map[string]struct {
		refusals
		want []time.Duration
	}{
		"no change":                 {refusals{kind: web, reason: workload.ReasonAdmissionDenied}, nil},
		"a policy":                  {refusals{kind: web, reason: workload.ReasonAdmissionDenied, obstacle: decide.Admission, changes: once}, twice},
		"a quota that needs limits": {refusals{kind: web, reason: workload.ReasonAdmissionDenied, obstacle: decide.QuotaLimits, changes: once}, twice},
		"a webhook":                 {refusals{kind: web, reason: workload.ReasonAdmissionUnavailable, obstacle: decide.Admission, changes: once}, twice},
		"a quota":                   {refusals{kind: web, reason: workload.ReasonQuotaExceeded, obstacle: decide.QuotaUse, changes: once}, twice},
		"a right":                   {refusals{kind: web, reason: workload.ReasonForbidden, obstacle: decide.Rights, changes: once}, twice},
		"a port":                    {refusals{kind: copies.ServiceKind, reason: workload.ReasonConflict, obstacle: decide.Addresses, changes: once}, twice},
		"a namespace's name":        {refusals{kind: copies.NamespaceKind, reason: workload.ReasonConflict, obstacle: decide.Names, changes: once}, twice},
		"a namespace's refusal":     {refusals{kind: copies.NamespaceKind, reason: workload.ReasonNamespaceUnavailable, obstacle: decide.Rights, changes: once}, twice},
		"room for a namespace":      {refusals{kind: copies.NamespaceKind, reason: workload.ReasonQuotaExceeded, obstacle: decide.Names, changes: once}, twice},
		"pods beside a denial":      {refusals{kind: web, reason: workload.ReasonAdmissionDenied, obstacle: decide.QuotaUse, changes: once}, nil},
		"another cause":             {refusals{kind: web, reason: workload.ReasonQuotaExceeded, obstacle: decide.Rights, changes: once}, nil},
		"another kind's conflict":   {refusals{kind: web, reason: workload.ReasonConflict, obstacle: decide.Addresses, changes: once}, nil},
		"a paused failure":          {refusals{kind: web, reason: workload.ReasonInvalid, obstacle: decide.Admission, changes: once}, nil},
		"long before the attempt":   {refusals{kind: web, reason: workload.ReasonAdmissionDenied, changes: millis(-2000)}, nil},
		"just before the attempt":   {refusals{kind: web, reason: workload.ReasonAdmissionDenied, changes: millis(-250)}, millis(1000)},
		"several in one command":    {refusals{kind: web, reason: workload.ReasonAdmissionDenied, changes: millis(5000, 5100, 5200, 5300)}, millis(5000, 5500, 6550)},
		"while a request hangs": {
			refusals{kind: web, reason: workload.ReasonAdmissionUnavailable, changes: millis(5000, 9000), answer: 10 * time.Second}, millis(5000, 15050),
		},
	} {
		c.earlier = 10
		if diff := cmp.Diff(c.want, c.attempts(40*time.Second)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestEarlyAttemptsDoNotLengthenTheBackoff(t *testing.T) {
	// The fourth failure waits 3 to 4 s, and a sixth would wait at least 12.
	tried := refusals{reason: workload.ReasonAdmissionDenied, earlier: 4, changes: millis(1000)}.attempts(7 * time.Second)
	if len(tried) != 3 || tried[2]-tried[1] < 3*time.Second {
		t.Errorf("want two early attempts, and one more after the same back-off: %v", tried)
	}
}

func TestEndlessChangesCostBoundedAttemptsAndNoneIsMissed(t *testing.T) {
	const period = 3 * time.Minute
	for seed := range uint64(20) {
		random, r := rand.New(rand.NewPCG(seed, 0)), refusals{reason: workload.ReasonAdmissionDenied, earlier: 10}
		for range 1 + random.IntN(400) {
			r.changes = append(r.changes, time.Duration(random.Int64N(int64(period))))
		}
		slices.Sort(r.changes)
		tried := r.attempts(period + 15*time.Second)
		if most := 8 + int(period/(10*time.Second)) + 2; len(tried) > most {
			t.Errorf("seed %d: %d attempts, want at most %d", seed, len(tried), most)
		}
		for _, change := range r.changes {
			if !slices.ContainsFunc(tried, func(at time.Duration) bool { return at >= change && at <= change+11*time.Second }) {
				t.Errorf("seed %d: no attempt follows the change at %v: %v", seed, change, tried)
			}
		}
	}
}

func TestAnEarlyAttemptWaitsItsWorkspacesTurn(t *testing.T) {
	s := inOrder()
	edited(s)
	failed := s.decide(decide.Retry{}, start).After(decide.Outcome{Error: report.NewError(workload.OperationUpdate, workload.ReasonAdmissionDenied, "no")}, now)
	justNow := func(decide.Obstacle) time.Time { return now }
	early := s.decide(failed.Retry.Woken(copies.DeploymentKind, justNow, now), now)
	if !early.IsRetry {
		t.Fatalf("it needs no turn: %+v", briefOf(early))
	}
	if at, wakes := early.Throttled(now.Add(time.Minute), now).Retry.WakesAt(copies.DeploymentKind, justNow, now); wakes {
		t.Errorf("it goes ahead of its turn, at %v", at)
	}
}

func TestAnAttemptThatIsDueNeedsNoWaking(t *testing.T) {
	s := inOrder()
	edited(s)
	failed := s.decide(decide.Retry{}, start).After(decide.Outcome{Error: report.NewError(workload.OperationUpdate, workload.ReasonAdmissionDenied, "no")}, now)
	// If something else keeps it from being made, waking it would never end.
	if at, wakes := failed.Retry.WakesAt(copies.DeploymentKind, func(decide.Obstacle) time.Time { return now }, now.Add(time.Second)); wakes {
		t.Errorf("it wakes at %v", at)
	}
}

func TestOneObstaclesChangesLeaveAnothersAttempts(t *testing.T) {
	s, refusal := inOrder(), decide.Outcome{Error: report.NewError(workload.OperationUpdate, workload.ReasonQuotaExceeded, "full")}
	edited(s)
	var retry decide.Retry
	for hours := range time.Duration(10) {
		at := now.Add((hours - 9) * time.Hour)
		retry = s.decide(retry, at).After(refusal, at).Retry
	}
	at := now
	triesAfter := func(changed decide.Obstacle) bool {
		at = at.Add(time.Second)
		changes := map[decide.Obstacle]time.Time{changed: at}
		d := s.decide(retry.Woken(copies.DeploymentKind, func(o decide.Obstacle) time.Time { return changes[o] }, at), at)
		if d.Action == decide.Apply {
			retry = d.After(refusal, at).Retry
		}
		return d.Action == decide.Apply
	}
	for range 8 {
		triesAfter(decide.QuotaUse)
	}
	if diff := cmp.Diff([]bool{false, true}, []bool{triesAfter(decide.QuotaUse), triesAfter(decide.QuotaLimits)}); diff != "" {
		t.Error(diff)
	}
}
