package soak_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/landfall-project/landfall/internal/sandbox/process"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

// victims returns the processes to kill, in order. Servers are slow to start, so they get few of the kills.
func victims(r *rand.Rand, count int) []*process.Process {
	apiServers := []*process.Process{h.Box.Clusters[east].APIServer, h.Box.Clusters[west].APIServer}
	daemons := []*process.Process{h.Box.Hub.Process, h.Box.Syncers[east].Process, h.Box.Syncers[west].Process}

	chosen := slices.Repeat([]*process.Process{h.Box.KCP.Process}, max(count/16, 1))
	for i := range max(count/10, 1) {
		chosen = append(chosen, apiServers[i%len(apiServers)])
	}
	for i := range max(count-len(chosen), len(daemons)) {
		chosen = append(chosen, daemons[i%len(daemons)])
	}
	r.Shuffle(len(chosen), func(i, j int) { chosen[i], chosen[j] = chosen[j], chosen[i] })
	return chosen
}

// killAtRandom kills up to three processes at a time, and starts them again
// together, so that some start while what they need is down.
func killAtRandom(t *testing.T, r *rand.Rand, count int) map[string]int {
	upTo := func(longest time.Duration) { time.Sleep(time.Duration(r.Int64N(int64(longest)))) }
	killed := map[string]int{}
	for queue := victims(r, count); len(queue) > 0; {
		upTo(4 * time.Second)
		var down []*process.Process
		for size := 1 + r.IntN(3); len(down) < size && len(queue) > 0 && !slices.Contains(down, queue[0]); queue = queue[1:] {
			queue[0].Kill()
			killed[queue[0].Name()]++
			down = append(down, queue[0])
			t.Logf("%s Killed %s", time.Now().Format(time.TimeOnly), queue[0].Name())
			upTo(time.Second)
		}
		if r.IntN(5) == 0 {
			upTo(10 * time.Second)
		}
		for _, p := range down {
			h.Check(t, p.Start())
		}
		for _, p := range down {
			h.Check(t, p.WaitReady(t.Context()))
		}
		h.Check(t, h.Box.Err())
	}
	return killed
}
