package placement_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/placement"
)

func pick[T any](random *rand.Rand, values ...T) T { return values[random.IntN(len(values))] }

func randomRecord(random *rand.Rand) *workload.RecordStatus {
	n := 1 + random.IntN(2)
	record := pick(random, nil, synced(n), synced(n), failed(n, workload.Reason(fmt.Sprint("Reason", random.IntN(6))), func(r *workload.RecordStatus) {
		r.State = pick(random, workload.StateFailed, workload.StateFailed, workload.StateFailed, workload.StatePending, workload.StateUnknown)
		r.Error.Operation = pick(random, workload.OperationCreate, workload.OperationUpdate, workload.OperationDelete)
		r.Error.Actor = pick(random, workload.ActorUser, workload.ActorNone)
		r.Error.Since = metav1.NewTime(start.Add(time.Duration(random.IntN(3)) * time.Second))
		r.Health = pick(random, nil, &workload.Health{Status: workload.HealthInProgress}, &workload.Health{Status: workload.HealthFailed})
	}))
	if record != nil {
		record.Warnings = pick(random, nil, nil, []string{"old field"}, []string{"old field", "DNS: no such name"})
	}
	return record
}

// The expected totals are counted one record at a time, which is what the ledger exists to avoid.
func TestSummaryIsExactAndIndependentOfOrder(t *testing.T) {
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 1))
		var (
			detours, changes []func(*world)
			counts           = workload.Counts{Total: 3, Synced: 3}
			byReason         = map[workload.Reason]int32{}
			warned           int
		)
		for i := range random.IntN(80) {
			o := object(pick(random, "ConfigMap", "Deployment"), pick(random, "a", "b", "c"), fmt.Sprint("o", i))
			current, record := pick(random, "", revision(2), revision(2), revision(2)), randomRecord(random)
			earlier, earlierRecord := pick(random, "", revision(1)), randomRecord(random)
			detours = append(detours, func(w *world) { w.ledger.SetObject(o, earlier) }, func(w *world) { w.ledger.SetRecord(o, "east", earlierRecord) })
			changes = append(changes, func(w *world) { w.ledger.SetObject(o, current) }, func(w *world) { w.ledger.SetRecord(o, "east", record) })
			if current == "" && record == nil {
				continue
			}
			counts.Total++
			if current != "" && record != nil && len(record.Warnings) > 0 {
				warned++
			}
			switch outcome := placement.Judge(placement.Attempt{Revision: current}, record); outcome {
			case placement.OutcomeSynced:
				counts.Synced++
			case placement.OutcomeFailed:
				counts.Failed++
				byReason[record.Error.Reason]++
			case placement.OutcomeStale:
				counts.Pending++
				byReason[record.Error.Reason]++
			default:
				counts.Pending++
			}
		}
		for _, name := range []string{"a", "b", "c"} {
			changes = append(changes, func(w *world) { w.namespace(name, "east") })
		}

		statusAfter := func(phases ...[]func(*world)) scheduling.PlacementStatus {
			w := newWorld("east")
			p := w.place("default")
			w.plan()
			for _, phase := range phases {
				random.Shuffle(len(phase), func(i, j int) { phase[i], phase[j] = phase[j], phase[i] })
				for _, change := range phase {
					change(w)
				}
			}
			w.plan()
			return p.Status
		}
		status := statusAfter(changes)
		if diff := cmp.Diff(status, statusAfter(detours, changes)); diff != "" {
			t.Fatalf("seed %d: the status depends on the order of changes:\n%s", seed, diff)
		}
		if diff := cmp.Diff(&counts, status.Counts); diff != "" {
			t.Fatalf("seed %d: %s", seed, diff)
		}
		if got := warningOf(status); (got != "") != (warned > 0) || warned > 1 && !strings.Contains(got, fmt.Sprintf("(%d other", warned-1)) {
			t.Fatalf("seed %d: %d objects have warnings, and the status says %q", seed, warned, got)
		}
		checkErrors(t, seed, status.Targets[0], byReason)
	}
}

func checkErrors(t *testing.T, seed uint64, target scheduling.TargetStatus, byReason map[workload.Reason]int32) {
	t.Helper()
	var want *scheduling.ErrorSummary
	if len(byReason) > 0 {
		want = &scheduling.ErrorSummary{}
		for reason, count := range byReason {
			want.TotalCount += count
			want.ByReason = append(want.ByReason, workload.ReasonCount{Reason: reason, Count: count})
		}
		slices.SortFunc(want.ByReason, func(a, b workload.ReasonCount) int { return strings.Compare(string(a.Reason), string(b.Reason)) })
		want.ErrorCountAfterTruncation, want.Truncated = min(want.TotalCount, 10), want.TotalCount > 10
		if len(target.Errors) != int(want.ErrorCountAfterTruncation) || target.Counts.Failed > 0 && target.Errors[0].Stale {
			t.Fatalf("seed %d: of %d errors these are listed: %v", seed, want.TotalCount, target.Errors)
		}
	}
	if diff := cmp.Diff(want, target.ErrorSummary); diff != "" {
		t.Fatalf("seed %d: %s", seed, diff)
	}
}

func TestListedErrorsAreVariedAndStable(t *testing.T) {
	w := newWorld("east")
	p := w.place("default")
	w.plan()
	w.namespace("a", "east")
	fail := func(name string, reason workload.Reason, after time.Duration) {
		w.ledger.SetObject(object("ConfigMap", "a", name), revision(1))
		w.ledger.SetRecord(object("ConfigMap", "a", name), "east", failed(1, reason, func(r *workload.RecordStatus) { r.Error.Since.Time = start.Add(after) }))
	}
	for i := range 3000 {
		fail(fmt.Sprintf("m%04d", i), "Invalid", 0)
	}
	fail("rare", "TooLarge", time.Hour)
	w.plan()
	listed := briefOf(p).Errors
	if diff := cmp.Diff([]string{"east: Invalid m0000", "east: TooLarge rare", "east: Invalid m0001"}, listed[:3]); diff != "" {
		t.Error(diff)
	}
	fail("a-newcomer", "Invalid", time.Minute)
	w.plan()
	if diff := cmp.Diff(listed, briefOf(p).Errors); diff != "" {
		t.Errorf("a new failure has displaced a listed one:\n%s", diff)
	}
}

func TestStatusIsBounded(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 2))
		long := func(n int) string { return strings.Repeat(pick(random, "<", "\u2028", "\"", "é", "x"), n) }
		var names []string
		for i := range 1 + 3*int(seed%2) {
			names = append(names, fmt.Sprint(strings.Repeat("t", 252), i))
		}
		w, namespace := newWorld(names...), strings.Repeat("n", 63)
		p := w.place("default")
		p.Spec.NamespaceSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: "a", Operator: "NotIn", Values: strings.Fields(strings.Repeat("v ", 1300))},
		}}
		w.namespace(namespace)
		for _, name := range names {
			for _, other := range w.targets {
				other.LeaveAt = start
			}
			w.targets[types.UID(name)].LeaveAt = time.Time{}
			w.plan()
			for i := range 100 {
				o := workload.ObjectReference{Group: strings.Repeat("g", 253), Kind: strings.Repeat("K", 63), Namespace: namespace, Name: fmt.Sprint(strings.Repeat("o", 250), i)}
				w.ledger.SetObject(o, revision(1))
				w.ledger.SetRecord(o, types.UID(name), failed(1, workload.Reason(fmt.Sprint(strings.Repeat("R", 62), i)), func(r *workload.RecordStatus) {
					r.Error.Message, r.Health = long(1024), &workload.Health{Status: workload.HealthFailed, Message: long(1024)}
					r.Warnings = []string{long(1024)}
				}))
			}
		}
		w.plan()

		encoded, err := json.Marshal(p)
		// kcp adds labels and managed fields.
		if err != nil || len(encoded) > 60<<10 || len(p.Status.Targets) != len(names) {
			t.Fatalf("seed %d: %d bytes for %d targets (%v)", seed, len(encoded), len(p.Status.Targets), err)
		}
		for _, target := range p.Status.Targets {
			var sum int32
			for _, count := range target.ErrorSummary.ByReason {
				sum += count.Count
			}
			if sum != 100 || target.ErrorSummary.TotalCount != 100 || int(target.ErrorSummary.ErrorCountAfterTruncation) != len(target.Errors) {
				t.Fatalf("seed %d: the summary of 100 errors is %+v", seed, target.ErrorSummary)
			}
			for _, condition := range slices.Concat(p.Status.Conditions, target.Conditions) {
				if len(condition.Message) > workload.MaxMessageBytes {
					t.Fatalf("seed %d: %s has a message of %d bytes", seed, condition.Type, len(condition.Message))
				}
			}
		}
	}
}
