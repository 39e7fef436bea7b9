package pods

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/health"
)

func TestLinkOfTellsMadeFromAdopted(t *testing.T) {
	long := strings.Repeat("n", 63)
	for _, test := range []struct {
		generateName, group, owner string
		made                       bool
	}{
		{"db-", "apps", "db", true},
		{long[:55] + "-7-", "batch", long, true},
		{"", "apps", "db", false},
		{"agent-", "apps", "db", false},
		{"", "example.com", "db", true},
	} {
		pod := parsePod(t, fmt.Sprintf(`{metadata: {generateName: %q, ownerReferences: [{apiVersion: %s/v1, kind: K, name: %s, uid: u, controller: true}]}}`, test.generateName, test.group, test.owner))
		if made := LinkOf(health.PodKind, pod).Maker.UID == "u"; made != test.made {
			t.Errorf("%+v: got %t", test, made)
		}
	}
}

func TestConditionOfAPod(t *testing.T) {
	const ofSet = `generateName: web-, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: u, controller: true}]`
	for _, test := range []struct {
		metadata, status string
		want             Condition
		failing          bool
	}{
		{"", `containerStatuses: [{state: ` + backOff + `, lastState: ` + finished + `}]`, Crashing, true},
		{"", `initContainerStatuses: [{state: ` + crashed + `}]`, Crashing, true},
		{"", `phase: Failed`, Crashing, true},
		{ofSet, `phase: Failed`, Gone, false},
		{`deletionTimestamp: "2026-01-01T00:00:00Z"`, isReady, Gone, false},
		{"", `phase: Succeeded, initContainerStatuses: [{state: ` + crashed + `}]`, Ready, false},
		{"", isReady + `, containerStatuses: [{ready: true, state: ` + running + `, lastState: ` + crashed + `}]`, Ready, false},
		{"", `containerStatuses: [{state: ` + running + `}]`, Unready, false},
		{"", `containerStatuses: [{state: {waiting: {reason: ContainerCreating}}}]`, Waiting, false},
		{"", `containerStatuses: [{state: {waiting: {reason: ErrImagePull}}}]`, Waiting, true},
		{"", `conditions: [{type: PodScheduled, reason: Unschedulable}]`, Waiting, true},
	} {
		if pod := NewPod(parsePod(t, `{metadata: {`+test.metadata+`}, status: {`+test.status+`}}`)); pod.Condition != test.want || pod.IsFailing(nil) != test.failing {
			t.Errorf("%+v: got %d and %t", test, pod.Condition, pod.IsFailing(nil))
		}
	}
}

func TestSortForLogs(t *testing.T) {
	pod := func(condition Condition, age time.Duration, succeeded bool) Pod {
		return Pod{Condition: condition, Created: now.Add(-age), Phase: map[bool]corev1.PodPhase{true: corev1.PodSucceeded}[succeeded]}
	}
	for reason, want := range map[string][]Pod{
		"a crash, then what runs": {pod(Crashing, 5, false), pod(Crashing, 6, false), pod(Unready, 4, false), pod(Ready, 3, false), pod(Waiting, 2, false), pod(Gone, 1, false)},
		"a retry has succeeded":   {pod(Ready, 1, true), pod(Crashing, 2, false)},
		"the last run has failed": {pod(Crashing, 2, false), pod(Ready, 1, false), pod(Ready, 3, true), pod(Crashing, 4, false)},
	} {
		got := append(append([]Pod{}, want[1:]...), want[0])
		if SortForLogs(got); !cmp.Equal(want, got) {
			t.Errorf("%s (-want +got):\n%s", reason, cmp.Diff(want, got))
		}
	}
}

func TestChooseLogs(t *testing.T) {
	const fine = `ready: true, state: ` + running
	for reason, test := range map[string]struct {
		init, app, side string
		spec            api.LogRequestSpec
		want            string
	}{
		"the pod's default":                 {`state: ` + finished, fine, fine, api.LogRequestSpec{}, "side"},
		"the run that has crashed":          {`state: ` + finished, `state: ` + backOff + `, lastState: ` + crashed, fine, api.LogRequestSpec{}, "app previous ended"},
		"also while the next one starts":    {``, `state: ` + running + `, lastState: ` + crashed, fine, api.LogRequestSpec{}, "app previous ended"},
		"unless the user says otherwise":    {``, `state: ` + running + `, lastState: ` + crashed, fine, api.LogRequestSpec{Previous: new(false)}, "app"},
		"a crash that is still the current": {`state: ` + crashed + `, lastState: ` + crashed, ``, ``, api.LogRequestSpec{}, "init ended"},
		"the end of a run that is followed": {``, fine + `, restartCount: 1, lastState: ` + crashed, fine,
			api.LogRequestSpec{OnePod: true, Container: "app", Previous: new(false), After: []api.LogCursor{{Container: "app"}}}, "app previous ended"},
		"one that is not ready":              {``, `state: ` + running, fine, api.LogRequestSpec{}, "app"},
		"all that have started":              {`state: ` + finished, fine, ``, api.LogRequestSpec{AllContainers: true}, "app; init ended"},
		"one that has not started":           {``, ``, `state: {waiting: {reason: ErrImagePull}}`, api.LogRequestSpec{}, "side it has not started (ErrImagePull)"},
		"no previous run":                    {``, fine, fine, api.LogRequestSpec{Previous: new(true)}, "side previous ended it has had no previous run"},
		"none of what the cluster has added": {``, fine, fine, api.LogRequestSpec{Container: "proxy"}, "proxy ended there is no such container; those of the pod that its workload names are: app, side, init"},
	} {
		pod := parsePod(t, fmt.Sprintf(`{metadata: {annotations: {%s: side}}, spec: {initContainers: [{name: init}], containers: [{name: proxy}, {name: app}, {name: side}]},
			status: {initContainerStatuses: [{name: init, %s}], containerStatuses: [{name: proxy, state: %s}, {name: app, %s}, {name: side, %s}]}}`, defaultContainerAnnotation, test.init, crashed, test.app, test.side))
		var got []string
		for _, log := range ChooseLogs(pod, Template{Containers: []string{"init", "app", "side"}}, test.spec) {
			words := map[bool]string{true: "previous"}[log.Previous] + " " + map[bool]string{true: "ended"}[log.Ended]
			got = append(got, strings.Join(strings.Fields(log.Container+" "+words+" "+log.Problem), " "))
		}
		if got := strings.Join(got, "; "); got != test.want {
			t.Errorf("%s: got %q, want %q", reason, got, test.want)
		}
	}
}

func TestChooseRestarts(t *testing.T) {
	ofJob := Link{Maker: health.Reference{Kind: copies.JobKind}}
	ready, crashing, leaving := Pod{Condition: Ready}, Pod{Condition: Crashing}, Pod{Condition: Gone}
	working, failed := Pod{Link: ofJob, Condition: Waiting}, Pod{Link: ofJob, Condition: Crashing, Phase: corev1.PodFailed}
	for reason, test := range map[string]struct {
		found, want    []Pod
		named, remarks bool
	}{
		"any that is named":         {[]Pod{ready}, []Pod{ready}, true, false},
		"a Job's with a warning":    {[]Pod{working}, []Pod{working}, true, true},
		"but not once it has ended": {[]Pod{failed}, nil, true, true},
		"of several, failing ones":  {[]Pod{ready, crashing, leaving, working, failed}, []Pod{crashing}, false, false},
		"if there are any":          {[]Pod{ready, failed}, nil, false, true},
	} {
		if got, remark := ChooseRestarts(test.found, test.named); !cmp.Equal(test.want, got) || (remark != "") != test.remarks {
			t.Errorf("%s: got %v and %q", reason, got, remark)
		}
	}
}
