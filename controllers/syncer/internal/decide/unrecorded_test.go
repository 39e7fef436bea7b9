package decide_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/report"
)

// applied is the cluster's answer to any apply of the scene's object.
func applied() decide.Outcome {
	copied := inOrder().copy
	return decide.Outcome{Copy: copied, Digest: decide.Variant{}.Digest(copied), Warnings: []string{"deprecated"}}
}

func TestWhichRecordsArePutOff(t *testing.T) {
	custom := func(s *scene) { s.Kind = provider.Kind{Group: "example.com", Kind: "Database"} }
	refused := decide.Outcome{Error: report.NewError(workload.OperationCreate, workload.ReasonInvalid, "no")}
	for name, c := range map[string]struct {
		changes []func(*scene)
		outcome decide.Outcome
		// want is the record, and empty if it is put off.
		want string
	}{
		"a first copy":                 {[]func(*scene){uncopied}, applied(), ""},
		"a refusal":                    {[]func(*scene){uncopied}, refused, "Failed Invalid"},
		"a dry run":                    {[]func(*scene){uncopied}, decide.Outcome{}, "Synced"},
		"an edit":                      {[]func(*scene){edited}, applied(), "Synced"},
		"a copy that is made again":    {[]func(*scene){vanished, foundLive}, applied(), "Synced"},
		"a Job":                        {[]func(*scene){job, uncopied, others()}, applied(), "Synced"},
		"a CronJob":                    {[]func(*scene){cronJob, uncopied, others()}, applied(), "Synced"},
		"a claim":                      {[]func(*scene){claim, uncopied, others()}, applied(), "Synced"},
		"a StatefulSet":                {[]func(*scene){statefulSet, uncopied, others()}, applied(), "Synced"},
		"a kind that may make volumes": {[]func(*scene){custom, uncopied, others()}, applied(), "Synced"},
	} {
		s := inOrder()
		for _, change := range c.changes {
			change(s)
		}
		d := s.decide(s.retry, now)
		if d.Action != decide.Apply {
			t.Fatalf("%s: the action is %q", name, d.Action)
		}
		if d = d.After(c.outcome, now); briefOf(d).Record != c.want || d.PutsOffRecord() != (c.want == "") {
			t.Errorf("%s: the record is %q, want %q; put off: %v", name, briefOf(d).Record, c.want, d.PutsOffRecord())
		}
	}
}

func TestRecordThatWasPutOffSaysWhatHoldsNow(t *testing.T) {
	again := brief{Action: decide.Apply, Record: "Synced"}
	for name, c := range map[string]struct {
		meanwhile func(*scene)
		want      brief
	}{
		"nothing happens":       {func(*scene) {}, brief{Record: "Synced"}},
		"the target is paused":  {paused, brief{Record: "Synced"}},
		"the source is edited":  {func(s *scene) { s.source.Revision = "v1:u:g3-a" }, again},
		"the copy drifts":       {func(s *scene) { s.copy.Fields = "others" }, again},
		"the copy is deleted":   {vanished, again},
		"its stamp is damaged":  {damaged, again},
		"the syncer restarts":   {func(s *scene) { s.retry = decide.Retry{} }, again},
		"the source is deleted": {missing, brief{Action: decide.DeleteIfGone}},
	} {
		s, outcome := inOrder(), applied()
		uncopied(s)
		if s.retry = s.decide(s.retry, now).After(outcome, now).Retry; s.retry.Idle() {
			t.Fatal("the outcome would not be kept")
		}
		s.copy = applied().Copy
		c.meanwhile(s)

		d := s.decide(s.retry, now)
		if diff := cmp.Diff(c.want, briefOf(d)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
		if d.Action == decide.Apply {
			d = d.After(outcome, now)
		}
		if d.PutsOffRecord() {
			t.Errorf("%s: the record is put off again", name)
		}
		if status, _ := d.Status(now); d.Record == decide.WriteRecord && (status.AppliedDigest != outcome.Digest || !cmp.Equal(status.Warnings, outcome.Warnings)) {
			t.Errorf("%s: the record has the digest %q and the warnings %q", name, status.AppliedDigest, status.Warnings)
		}
	}
}
