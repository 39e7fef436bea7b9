package hub

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestBusyPlacementsShareOneRateForCounts(t *testing.T) {
	r, now := newSimulated(0).placements, time.Unix(1e9, 0)
	waits := make([]time.Duration, 1000)
	for i := range waits {
		waits[i] = r.spreadCounts(now)
	}
	// Those that were cut short took no turn, so the rate is free again when the rest have had theirs.
	got := []time.Duration{waits[9], waits[10], waits[99], waits[999], r.spreadCounts(now.Add(2 * time.Minute))}
	if diff := cmp.Diff([]time.Duration{0, time.Second, 90 * time.Second, 115 * time.Second, 0}, got); diff != "" {
		t.Error(diff)
	}
}
