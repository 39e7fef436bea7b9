// Package soak_test kills Landfall and its servers at random while tenants make
// edits, and then compares workspaces, clusters and status.
package soak_test

import (
	"context"
	"errors"
	"flag"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/landfall-project/landfall/internal/kubeconfig"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

const east, west = sandbox.East, sandbox.West

var (
	kills = flag.Int("kills", 6, "how many processes to kill; each kind is killed at least once")
	seed  = flag.Uint64("seed", 1, "seed of the edits and the kills")
)

func TestMain(m *testing.M) {
	// The periods are short, so that some outages end within them and some do not.
	h.Main(m, sandbox.Options{
		HubFlags:    []string{"--grace-period=4s", "--unknown-after=6s"},
		SyncerFlags: []string{"--heartbeat-interval=1s"},
	})
}

func random(stream int) *rand.Rand { return rand.New(rand.NewPCG(*seed, uint64(stream))) }

func TestSoak(t *testing.T) {
	t.Logf("-seed %d -kills %d", *seed, *kills)
	operator := h.Shared(t)
	clusters := map[string]*h.Cluster{east: h.On(t, east), west: h.On(t, west)}
	tenants := []*tenant{
		{habits: habits{name: "settled", home: west}},
		{habits: habits{name: "stateful", home: east, moves: true, hasVolume: true}},
		{habits: habits{name: "eastern", home: east, moves: true}},
		{habits: habits{name: "western", home: west, moves: true}},
	}
	for i, u := range tenants {
		u.moveIn(operator, random(i+1))
	}
	allTrue := func(ctx context.Context) error { return compare(ctx, tenants, clusters) }
	h.Eventually(t, "the first sync", allTrue)
	for _, u := range tenants {
		u.rememberCopies(clusters[u.home])
	}

	started := time.Now()
	editWhile(t, tenants, func() { t.Logf("Killed %v", killAtRandom(t, random(0), *kills)) })
	t.Logf("The kills took %s", time.Since(started).Round(time.Second))

	started = time.Now()
	for _, u := range tenants {
		u.finish()
		t.Logf("%s: edits stored %v, and %d not", u.name, u.stored, u.failed)
	}
	h.Eventually(t, "workspaces, clusters and status to agree", allTrue)
	t.Logf("All agreed after %s", time.Since(started).Round(time.Second))

	// They must agree at rest, and not only in passing.
	for _, u := range tenants {
		u.AwaitRest()
	}
	h.Eventually(t, "them to agree at rest", allTrue)
	deletes, err := checkDeletes(t.Context(), tenants, clusters)
	h.Check(t, err)
	t.Logf("The syncers deleted %d copies, each with a cause", deletes)

	proveThatDamageShows(t, tenants, clusters)
}

func editWhile(t *testing.T, tenants []*tenant, during func()) {
	var editors sync.WaitGroup
	defer editors.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	for _, u := range tenants {
		editors.Go(func() { u.editUntil(ctx) })
	}
	during()
}

// proveThatDamageShows breaks what the comparison is there to protect, with nothing running that would mend it.
func proveThatDamageShows(t *testing.T, tenants []*tenant, clusters map[string]*h.Cluster) {
	h.Box.Hub.Kill()
	for _, syncer := range h.Box.Syncers {
		syncer.Kill()
	}
	u := tenants[0]
	cluster := clusters[u.home]
	config, err := kubeconfig.Load(h.Box.Targets[u.home].ClusterKubeconfig)
	h.Check(t, err)
	h.As(t, &sandbox.Account{Config: config}).Delete(u.Copy(u.home, anchors[0]))
	cluster.Patch(u.Copy(u.home, anchors[1]), `{"spec":{"revisionHistoryLimit":0}}`)
	cluster.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: stray, namespace: %s}}`, u.ClusterNamespace(u.home, "default"))
	u.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: unseen}}`)

	h.Eventually(t, "the damage to show", func(ctx context.Context) error {
		_, deletesErr := checkDeletes(ctx, tenants, clusters)
		err := errors.Join(compare(ctx, tenants, clusters), deletesErr)
		if err == nil {
			return errors.New("nothing was found")
		}
		return h.Says(err.Error(),
			"ConfigMap default/anchor: its copy is lost", "Deployment default/anchor: its copy differs", "Secret default/stray: its copy is orphaned",
			"ConfigMap default/unseen: it has no record", "want the counts", "ConfigMap default/anchor: deleted without cause",
			"ConfigMap default/anchor: it has not kept its first copy")
	})
}
