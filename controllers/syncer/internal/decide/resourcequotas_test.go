package decide_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/cached"
	"github.com/landfall-project/landfall/internal/records"
	"github.com/landfall-project/landfall/report"
)

func TestQuotaOf(t *testing.T) {
	type resources = []workload.QuotaResource
	var (
		many   []string
		listed resources
	)
	for i := range 101 {
		name := fmt.Sprintf("count/r%03d", i)
		many, listed = append(many, name+": 1"), append(listed, workload.QuotaResource{Name: name, Hard: "1"})
	}
	for reason, test := range map[string]struct {
		manifest string
		want     workload.Quota
	}{
		"not counted yet": {
			`{metadata: {name: q, labels: {a: b}}, spec: {hard: {pods: 5}}}`, workload.Quota{Name: "q", Resources: resources{{Name: "pods", Hard: "5"}}},
		},
		"use is compared as a quantity, and only for what is still limited": {
			`{spec: {hard: {pods: 2, cpu: 1, memory: 1Gi}}, status: {used: {pods: 3, cpu: 900m, memory: 1024Mi, secrets: 1}}}`,
			workload.Quota{Resources: resources{
				{Name: "cpu", Hard: "1", Used: "900m"}, {Name: "memory", Hard: "1Gi", Used: "1Gi", Full: true}, {Name: "pods", Hard: "2", Used: "3", Full: true},
			}},
		},
		"scopes": {
			`{spec: {scopes: [BestEffort], scopeSelector: {matchExpressions: [
				{scopeName: Terminating, operator: Exists}, {scopeName: PriorityClass, operator: NotIn, values: [a, b]}]}}}`,
			workload.Quota{Scopes: []string{"BestEffort", "Terminating", "PriorityClass NotIn (a, b)"}},
		},
		"more than a record takes": {`{spec: {hard: {` + strings.Join(many, ", ") + `}}}`, workload.Quota{Resources: listed[:100]}},
	} {
		var stored corev1.ResourceQuota
		if err := yaml.UnmarshalStrict([]byte(test.manifest), &stored); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(&test.want, decide.QuotaOf(&stored)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", reason, diff)
		}
	}
}

func TestQuotasAreGathered(t *testing.T) {
	type quotas = cached.Value[[]workload.Quota]
	// step is a look at the namespace, at a second, and whether its source has changed by then.
	type step struct {
		second int
		quotas quotas
		edited bool
	}
	using := func(pods string) quotas {
		return cached.Known([]workload.Quota{{Name: "q", Resources: []workload.QuotaResource{{Name: "pods", Hard: "9", Used: pods}}}})
	}
	for reason, test := range map[string]struct {
		turn  time.Duration
		steps []step
		// want has each write, reserved turn and requeue.
		want []string
	}{
		"at rest, or after a restart": {0, []step{{0, using("1"), false}, {60, using("1"), false}}, nil},
		"while the watch is away":     {0, []step{{0, quotas{}, false}, {60, quotas{}, true}}, []string{"60: write 1"}},
		"a burst is one write": {
			0, []step{{0, using("2"), false}, {1, using("3"), false}, {2, using("4"), false}, {3, using("5"), false}},
			[]string{"0: turn", "0: wait 2s", "1: wait 1s", "2: write 4", "3: turn", "3: wait 2s"},
		},
		"a busy workspace waits longer": {
			time.Minute, []step{{0, using("2"), false}, {30, using("3"), false}, {60, using("3"), false}},
			[]string{"0: turn", "0: wait 1m0s", "30: wait 30s", "60: write 3"},
		},
		"a change that is undone is no write, and keeps its turn": {
			4 * time.Second, []step{{0, using("2"), false}, {1, using("1"), false}, {2, using("2"), false}, {4, using("1"), false}},
			[]string{"0: turn", "0: wait 4s", "1: wait 3s", "2: wait 2s"},
		},
		"another write takes it along": {0, []step{{0, using("2"), true}}, []string{"0: write 2"}},
		"a quota that is gone": {
			0, []step{{0, cached.Known[[]workload.Quota](nil), false}, {2, cached.Known[[]workload.Quota](nil), false}},
			[]string{"0: turn", "0: wait 2s", "2: write none"},
		},
	} {
		d := decide.Decision{
			Record: decide.WriteRecord, State: workload.StateSynced, Stored: &records.Record{},
			Result: report.Result{Revision: older, Health: &workload.Health{Status: workload.HealthCurrent}},
		}
		d.Stored.Status, _ = d.WithQuotas(using("1"), now, nil).Status(now)
		var got []string
		for _, step := range test.steps {
			note := func(what string) { got = append(got, fmt.Sprintf("%d: %s", step.second, what)) }
			if step.edited {
				d.Result.Revision = current
			}
			at := now.Add(time.Duration(step.second) * time.Second)
			next := d.WithQuotas(step.quotas, at, func() time.Duration { note("turn"); return test.turn })
			status, changed := next.Status(at)
			if changed && status.OnCluster == nil {
				note("write none")
			} else if changed {
				note("write " + status.OnCluster.Quotas[0].Resources[0].Used)
			}
			if next.RequeueAfter > 0 {
				note("wait " + next.RequeueAfter.String())
			}
			// The reconciler forgets a state that is idle.
			if d.Stored.Status, d.Retry = status, next.Retry; d.Retry.Idle() {
				d.Retry = decide.Retry{}
			}
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", reason, diff)
		}
	}
}
