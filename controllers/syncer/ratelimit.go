package syncer

import (
	"maps"
	"sync"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"golang.org/x/time/rate"
)

// workspaceRateLimiter is a rate limit that each workspace has to itself.
type workspaceRateLimiter struct {
	perSecond rate.Limit
	burst     int

	mu       sync.Mutex
	limiters map[logicalcluster.Name]*rate.Limiter
}

func newWorkspaceRateLimiter(perSecond rate.Limit, burst int) *workspaceRateLimiter {
	return &workspaceRateLimiter{perSecond: perSecond, burst: burst, limiters: map[logicalcluster.Name]*rate.Limiter{}}
}

func (w *workspaceRateLimiter) of(workspace logicalcluster.Name, now time.Time) *rate.Limiter {
	w.mu.Lock()
	defer w.mu.Unlock()
	limiter := w.limiters[workspace]
	if limiter == nil {
		// A full bucket is as good as none.
		maps.DeleteFunc(w.limiters, func(_ logicalcluster.Name, l *rate.Limiter) bool { return l.TokensAt(now) >= float64(w.burst) })
		limiter = rate.NewLimiter(w.perSecond, w.burst)
		w.limiters[workspace] = limiter
	}
	return limiter
}
