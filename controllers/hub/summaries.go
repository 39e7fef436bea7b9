package hub

import (
	"sync"
	"time"
)

const (
	// summaryDelay gathers changes to a SyncTarget's numbers into one write.
	summaryDelay = 2 * time.Second
	// summaryGap is the least time between two writes of its numbers alone. The delay
	// does not ensure one, since each write queues the target again, as does a heartbeat.
	summaryGap = 5 * time.Second
)

// summaries holds when each SyncTarget's numbers were last written for their own sake.
type summaries struct {
	mu      sync.Mutex
	written map[string]time.Time
}

// wait returns how long a change to a target's numbers alone is held back. It is zero or less if it is not.
func (s *summaries) wait(target string, now time.Time) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.written[target].Add(summaryGap).Sub(now)
}

func (s *summaries) wrote(target string, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.written == nil {
		s.written = map[string]time.Time{}
	}
	s.written[target] = now
}

func (s *summaries) forget(target string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.written, target)
}
