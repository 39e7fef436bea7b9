package outage

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestTracker(t *testing.T) {
	const patience = 30 * time.Second
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	var tracker Tracker[string]
	for _, step := range []struct {
		reason            string
		from, now         int64
		reported, failing []string
		want              []string
	}{
		{reason: "a short outage", now: 10, failing: []string{"b", "a"}},
		{reason: "one recovers", now: 20, failing: []string{"b"}},
		{reason: "and begins anew", now: 40, failing: []string{"b", "a"}, want: []string{"b"}},
		{reason: "earlier time does not count", from: 60, now: 80, failing: []string{"b", "a"}},
		{reason: "a report stands", from: 80, now: 81, reported: []string{"a"}, failing: []string{"b", "a"}, want: []string{"a"}},
		{reason: "until recovery", now: 82, failing: []string{"b"}, want: []string{"b"}},
	} {
		tracker.Reported(step.reported)
		tracker.Update(step.failing, at(step.now))
		if diff := cmp.Diff(step.want, tracker.Lasting(patience, at(step.from), at(step.now)), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", step.reason, diff)
		}
	}
}
