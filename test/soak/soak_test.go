// Package soak_test kills Landfall and its servers at random while tenants make
// edits, and then compares workspaces, clusters and status.
package soak_test

import (
	"context"
	"errors"
	"flag"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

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
	_, err := operator.Join(t.Context(), east, clusters[east].Servers, sandbox.JoinOptions{Resources: []string{"+" + clusters[east].DefineNests()}})
	h.Check(t, err)
	hostile := &tenant{habits: habits{name: "hostile", home: east, hostile: true, extras: hostileEdits}}
	others := []*tenant{
		{habits: habits{name: "settled", home: west, hasVolume: true, extras: stampEdits}},
		{habits: habits{name: "stateful", home: east, moves: true, hasVolume: true, extras: slices.Concat([]edit{moveEdit}, claimEdits, stampEdits)}},
		{habits: habits{name: "stateless", home: east, moves: true}},
		{habits: habits{name: "nomad", home: west, moves: true, hasVolume: true, releases: true, extras: slices.Concat([]edit{moveEdit}, releaseEdits)}},
		{habits: habits{name: "returning", home: west, moves: true, hasVolume: true, leaves: true, extras: slices.Concat([]edit{moveEdit}, leavingEdits)}},
	}
	tenants := append(slices.Clone(others), hostile)
	for i, u := range tenants {
		u.moveIn(operator, clusters[u.home], random(i+1))
	}
	allTrue := func(ctx context.Context) error { return compare(ctx, tenants, clusters) }
	h.Eventually(t, "the first sync", allTrue)
	for _, u := range tenants {
		u.rememberCopies()
	}
	volumes := &census{tenants: tenants, clusters: clusters, seen: map[types.UID]*claimCopy{}}
	stopCensus := inBackground(t, volumes.run)

	started, stopEdits := time.Now(), editInBackground(t, tenants)
	t.Logf("Killed %v", killAtRandom(t, random(0), *kills))
	stopEdits()
	t.Logf("The kills took %s", time.Since(started).Round(time.Second))

	started = time.Now()
	hostile.doEveryHarm()
	for _, u := range tenants {
		u.finish()
		t.Logf("%s: edits stored %v, and %d not", u.name, u.stored, u.failed)
	}
	h.Eventually(t, "the others to agree beside the hostile tenant", func(ctx context.Context) error { return compare(ctx, others, clusters) })
	h.Eventually(t, "the hostile tenant to calm down", hostile.calm)
	h.Eventually(t, "workspaces, clusters and status to agree", allTrue)
	t.Logf("All agreed after %s", time.Since(started).Round(time.Second))

	// They must agree at rest, and not only in passing.
	for _, u := range tenants {
		u.AwaitRest()
	}
	h.Eventually(t, "them to agree at rest", allTrue)
	deletes, err := checkDeletes(t.Context(), tenants, clusters)
	stopCensus()
	h.Check(t, errors.Join(err, volumes.account(t.Context())))
	t.Logf("The syncers deleted %d copies, each with a cause. Accounted for: %s", deletes, volumes)

	proveThatDamageShows(t, tenants, clusters, volumes)
}

// inBackground runs jobs until stop is called or the test ends. stop waits for them.
func inBackground(t *testing.T, jobs ...func(context.Context)) (stop func()) {
	var running sync.WaitGroup
	ctx, cancel := context.WithCancel(t.Context())
	for _, job := range jobs {
		running.Go(func() { job(ctx) })
	}
	t.Cleanup(running.Wait)
	return func() {
		cancel()
		running.Wait()
	}
}

func editInBackground(t *testing.T, tenants []*tenant) (stop func()) {
	var editors []func(context.Context)
	for _, u := range tenants {
		editors = append(editors, u.editUntil)
	}
	return inBackground(t, editors...)
}

// proveThatDamageShows breaks what the comparison is there to protect, with nothing running that would mend it.
func proveThatDamageShows(t *testing.T, tenants []*tenant, clusters map[string]*h.Cluster, volumes *census) {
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
	cluster.Patch(u.Copy(u.home, h.Namespace("default")), `{"metadata":{"labels":null}}`)

	// This tenant is Ready, and stays so while the hub is down.
	ready := tenants[slices.IndexFunc(tenants, func(u *tenant) bool { return u.leaves })]
	replaced := ready.Copy(ready.home, volume)
	ready.homeCluster.Delete(replaced)
	ready.homeCluster.AwaitGone(replaced)
	h.Check(t, ready.homeCluster.Client.Create(t.Context(), manifest(replaced, 1, false)))

	h.Eventually(t, "the damage to show", func(ctx context.Context) error {
		_, deletesErr := checkDeletes(ctx, tenants, clusters)
		err := errors.Join(compare(ctx, tenants, clusters), deletesErr, volumes.account(ctx))
		if err == nil {
			return errors.New("nothing was found")
		}
		return h.Says(err.Error(),
			"ConfigMap default/anchor: its copy is lost", "Deployment default/anchor: its copy differs", "Secret default/stray: its copy is orphaned",
			"ConfigMap default/unseen: it has no record", "want the counts", "ConfigMap default/anchor: deleted without cause",
			"ConfigMap default/anchor: it has not kept its first copy", "Namespace default: its stamp is damaged",
			"PersistentVolumeClaim default/data: its volume is destroyed", "PersistentVolumeClaim default/data: it ran on another volume")
	})
}
