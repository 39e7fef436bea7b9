package decide_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/cached"
	"github.com/landfall-project/landfall/report"
)

func TestLimits(t *testing.T) {
	type changes = []func(*scene)
	type outcome struct {
		Action        decide.Action
		Error         string
		Writes, Frees bool
	}
	refusedBefore := func(s *scene) {
		s.copy, s.record.Status = nil, workload.RecordStatus{
			State: workload.StateFailed, ObservedRevision: current, Error: report.NewError(workload.OperationCreate, workload.ReasonQuotaExceeded, "full"),
		}
	}
	var (
		roomy, past = decide.Room{Used: decide.Usage{Objects: 2, Bytes: 924}}, decide.Room{Used: decide.Usage{Objects: 9, Bytes: 9000}}
		applies     = outcome{Action: decide.Apply, Writes: true}
		tooMany     = outcome{Error: "the target takes at most 3 objects of a workspace (--max-objects-per-workspace)", Writes: true}
		tooLarge    = outcome{Error: "the target takes at most 1Ki bytes of a workspace's objects (--max-bytes-per-workspace)", Writes: true}
	)
	for name, c := range map[string]struct {
		changes changes
		room    decide.Room
		want    outcome
	}{
		"the last that fits":            {changes{uncopied}, roomy, applies},
		"one object too many":           {changes{uncopied}, decide.Room{Used: decide.Usage{Objects: 3}}, tooMany},
		"one byte too many":             {changes{uncopied}, decide.Room{Used: decide.Usage{Bytes: 925}}, tooLarge},
		"an edit past both":             {changes{edited}, past, applies},
		"a repair past both":            {changes{func(s *scene) { s.copy = nil }}, past, applies},
		"a copy without a record":       {changes{func(s *scene) { s.record = nil }}, past, applies},
		"refused again":                 {changes{refusedBefore}, past, tooMany},
		"room at last":                  {changes{refusedBefore}, roomy, applies},
		"room, by a partial count":      {changes{refusedBefore}, decide.Room{Partial: true}, outcome{}},
		"a partial count, and no past":  {changes{uncopied}, decide.Room{Partial: true}, applies},
		"gone":                          {changes{uncopied, missing}, past, outcome{Frees: true}},
		"no longer placed":              {changes{uncopied, unplaced}, past, outcome{Frees: true}},
		"a Job that has ended and left": {changes{job, finished}, past, outcome{Writes: true, Frees: true}},
		"its source cannot be seen":     {changes{func(s *scene) { s.sources = cached.State{} }}, past, outcome{}},
		"nor its namespace":             {changes{func(s *scene) { s.Namespace.Phase = decide.Unknown }}, past, outcome{}},
	} {
		s := inOrder()
		s.source.Size, c.room.Limit = 100, decide.Usage{Objects: 3, Bytes: 1024}
		for _, change := range c.changes {
			change(s)
		}
		d := s.decide(decide.Retry{}, now)
		if d.IsNew() {
			d = d.Admit(c.room, now)
		}
		got := outcome{Action: d.Action, Writes: d.Record == decide.WriteRecord, Frees: decide.FreesRoom(s.ObjectInput, d)}
		if d.Result.Error != nil {
			got.Error = d.Result.Error.Message
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
