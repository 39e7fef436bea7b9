package syncer

import (
	"maps"
	"sync"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"golang.org/x/time/rate"
)

// allowance is a rate limit that each workspace has to itself.
type allowance struct {
	perSecond rate.Limit
	burst     int

	mu       sync.Mutex
	limiters map[logicalcluster.Name]*rate.Limiter
}

func newAllowance(perSecond rate.Limit, burst int) *allowance {
	return &allowance{perSecond: perSecond, burst: burst, limiters: map[logicalcluster.Name]*rate.Limiter{}}
}

// reserve takes the workspace's next turn, and returns how far off it is.
func (a *allowance) reserve(workspace logicalcluster.Name, now time.Time) time.Duration {
	return a.limiter(workspace, now).ReserveN(now, 1).DelayFrom(now)
}

// allow takes a turn if one is free now.
func (a *allowance) allow(workspace logicalcluster.Name, now time.Time) bool {
	return a.limiter(workspace, now).AllowN(now, 1)
}

func (a *allowance) limiter(workspace logicalcluster.Name, now time.Time) *rate.Limiter {
	a.mu.Lock()
	defer a.mu.Unlock()
	limiter := a.limiters[workspace]
	if limiter == nil {
		// A full bucket is as good as none.
		maps.DeleteFunc(a.limiters, func(_ logicalcluster.Name, l *rate.Limiter) bool { return l.TokensAt(now) >= float64(a.burst) })
		limiter = rate.NewLimiter(a.perSecond, a.burst)
		a.limiters[workspace] = limiter
	}
	return limiter
}
