package endpoint

import (
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"

	"github.com/landfall-project/landfall/internal/check"
	"github.com/landfall-project/landfall/internal/copies"
)

const (
	// checksPerWorkspace is how many of one workspace's dry runs can be under way.
	checksPerWorkspace = 16
	// silenceKept spares each further object of a command the wait for a target that has just gone silent.
	silenceKept = 10 * time.Second
)

var errBusy = fmt.Errorf("this workspace has %d other dry runs under way", checksPerWorkspace)

// checkGate keeps each workspace's dry runs within bounds. The zero checkGate is empty.
type checkGate struct {
	mu          sync.Mutex
	underWay    map[logicalcluster.Name]int
	silentUntil map[copies.Origin]time.Time
}

// enter is followed by leave, unless it fails.
func (g *checkGate) enter(namespace copies.Origin, now time.Time) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	maps.DeleteFunc(g.silentUntil, func(_ copies.Origin, until time.Time) bool { return !now.Before(until) })
	switch _, silent := g.silentUntil[namespace]; {
	case silent:
		return check.ErrSilent
	case g.underWay[namespace.Workspace] >= checksPerWorkspace:
		return errBusy
	}
	if g.underWay == nil {
		g.underWay, g.silentUntil = map[logicalcluster.Name]int{}, map[copies.Origin]time.Time{}
	}
	g.underWay[namespace.Workspace]++
	return nil
}

func (g *checkGate) leave(namespace copies.Origin, silent bool, now time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.underWay[namespace.Workspace]--; g.underWay[namespace.Workspace] == 0 {
		delete(g.underWay, namespace.Workspace)
	}
	if silent {
		g.silentUntil[namespace] = now.Add(silenceKept)
	}
}
