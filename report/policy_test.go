package report_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/report"
)

var epoch = time.Date(2026, 1, 1, 10, 0, 0, 0, time.UTC)

func TestNext(t *testing.T) {
	type attempt struct {
		at       int // seconds
		revision workload.Revision
		token    string
		reason   workload.Reason
		message  string
		// firstMet is when the caller first met the failure, if it says.
		firstMet int
	}
	type outcome struct {
		State   workload.State
		Reason  workload.Reason
		Actor   workload.Actor
		Message string
		Since   int
	}
	const denied, away, forbidden = workload.ReasonAdmissionDenied, workload.ReasonTargetUnavailable, workload.ReasonForbidden
	for name, c := range map[string]struct {
		attempts []attempt
		want     outcome
	}{
		"success clears":           {[]attempt{{reason: denied}, {at: 1}}, outcome{State: "Synced"}},
		"refusal counts at once":   {[]attempt{{reason: denied, message: "a"}}, outcome{"Failed", denied, "User", "a", 0}},
		"repeat keeps its text":    {[]attempt{{reason: denied, message: "id 1"}, {at: 9, reason: denied, message: "id 2"}}, outcome{"Failed", denied, "User", "id 1", 0}},
		"edit has its own text":    {[]attempt{{reason: denied, message: "a"}, {at: 9, revision: "2", reason: denied, message: "b"}}, outcome{"Failed", denied, "User", "b", 0}},
		"retry has its own text":   {[]attempt{{reason: denied, message: "a"}, {at: 9, token: "t", reason: denied, message: "b"}}, outcome{"Failed", denied, "User", "b", 0}},
		"new reason starts afresh": {[]attempt{{reason: denied}, {at: 9, reason: "Invalid"}}, outcome{"Failed", "Invalid", "User", "", 9}},
		"held":                     {[]attempt{{reason: forbidden}, {at: 30, reason: forbidden}}, outcome{"Pending", forbidden, "Operator", "", 0}},
		"hold ends":                {[]attempt{{reason: forbidden}, {at: 31, reason: forbidden}}, outcome{"Failed", forbidden, "Operator", "", 0}},
		"turns do not extend it":   {[]attempt{{reason: away}, {at: 20, reason: forbidden}, {at: 31, reason: away}}, outcome{"Failed", away, "None", "", 0}},
		"escalates":                {[]attempt{{reason: away}, {at: 300, reason: away}}, outcome{"Failed", away, "Operator", "", 0}},
		"hiccup keeps a refusal":   {[]attempt{{reason: denied, message: "a"}, {at: 70, reason: away, firstMet: 60}}, outcome{"Failed", denied, "User", "a", 0}},
		"lasting hiccup shows":     {[]attempt{{reason: denied}, {at: 99, reason: away, firstMet: 60}}, outcome{"Failed", away, "None", "", 60}},
		"hiccup on a fix":          {[]attempt{{reason: denied}, {at: 70, revision: "2", reason: away, firstMet: 70}}, outcome{"Pending", away, "None", "", 70}},
	} {
		t.Run(name, func(t *testing.T) {
			var status *workload.RecordStatus
			for _, a := range c.attempts {
				result := report.Result{Revision: a.revision, RetryToken: a.token}
				if a.reason != "" {
					result.Error = report.NewError(workload.OperationCreate, a.reason, a.message)
					result.Error.Message = a.message
				}
				if a.firstMet != 0 {
					result.Error.Since = metav1.NewTime(epoch.Add(time.Duration(a.firstMet) * time.Second))
				}
				status = new(report.Policy{}.Next(status, result, epoch.Add(time.Duration(a.at)*time.Second)))
			}
			got := outcome{State: status.State}
			if e := status.Error; e != nil {
				got = outcome{status.State, e.Reason, e.Actor, e.Message, int(e.Since.Sub(epoch).Seconds())}
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestRetryAfter(t *testing.T) {
	for _, c := range []struct {
		reason      workload.Reason
		failures    int
		age         time.Duration
		least, most time.Duration
	}{
		{workload.ReasonInvalid, 1, 0, 9 * time.Minute, 11 * time.Minute},
		{workload.ReasonConflict, 1, 0, 375 * time.Millisecond, 500 * time.Millisecond},
		{workload.ReasonConflict, 4, 0, 3 * time.Second, 4 * time.Second},
		{workload.ReasonConflict, 1 << 30, 0, 45 * time.Second, time.Minute},
		{workload.ReasonForbidden, 9, 29 * time.Second, 2 * time.Second, 2 * time.Second},
	} {
		failure := report.NewError(workload.OperationCreate, c.reason, "")
		failure.Since = metav1.NewTime(epoch)
		for range 100 {
			if got := (report.Policy{}).RetryAfter(failure, c.failures, epoch.Add(c.age)); got < c.least || got > c.most {
				t.Fatalf("%+v: got %s", c, got)
			}
		}
	}
}

func TestRecordName(t *testing.T) {
	east := workload.TargetReference{Name: "east", UID: "1"}
	app := workload.ObjectReference{Group: "apps", Kind: "Deployment", Namespace: "default", Name: "my-app", UID: "a"}
	// Names are stored, so this value must never change.
	if got, want := report.RecordName(app, east), "deployment-my-app-18o83220kqaon"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	valid, seen := regexp.MustCompile(`^[a-z][-a-z0-9]{0,61}[a-z0-9]$`), map[string]bool{}
	for _, name := range []string{"a.b", "a-b", "a:b", "A_B", strings.Repeat("x", 253), strings.Repeat("x", 252) + "y", strings.Repeat("é.", 80)} {
		for _, target := range []workload.TargetReference{east, {Name: "east", UID: "2"}} {
			app.Name = name
			got := report.RecordName(app, target)
			if !valid.MatchString(got) || seen[got] {
				t.Errorf("%q on %s: %q is invalid or taken", name, target.UID, got)
			}
			seen[got] = true
		}
	}
}
