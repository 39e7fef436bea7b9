package outages_test

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

// replica is a second hub or syncer, whose requests to the provider workspace are observed.
type replica struct {
	*sandbox.Daemon
	kcp *h.Proxy
	// campaigns counts its requests about the lease, and works its other watches and writes.
	campaigns, works atomic.Int32
}

func startReplica(t *testing.T, kubeconfig string, start func(context.Context, string, ...string) (*sandbox.Daemon, error), flags ...string) *replica {
	t.Helper()
	content, err := os.ReadFile(kubeconfig)
	h.Check(t, err)
	own := filepath.Join(t.TempDir(), "kubeconfig")
	h.Check(t, os.WriteFile(own, content, 0o600))
	r := &replica{kcp: h.Intercept(t, own)}
	r.kcp.Inject(func(_ http.ResponseWriter, request *http.Request) bool {
		if strings.Contains(request.URL.Path, "/leases") {
			r.campaigns.Add(1)
		} else if request.Method != http.MethodGet || request.URL.Query().Has("watch") {
			r.works.Add(1)
		}
		return false
	})
	// It returns when the replica is ready, which one that stands by must be.
	r.Daemon, err = start(t.Context(), h.Name(t), append(flags, "--leader-elect", "--kubeconfig", own)...)
	h.Check(t, err)
	t.Cleanup(r.Stop)
	return r
}

func awaitCount(t *testing.T, what string, count *atomic.Int32, least int32) {
	t.Helper()
	h.Eventually(t, what, func(context.Context) error {
		if count.Load() < least {
			return errors.New("too few requests")
		}
		return nil
	})
}

func TestLeaderElection(t *testing.T) {
	t.Parallel()
	operator := h.NewProvider(t, endlessGrace, "--leader-elect")
	target := join(operator, east).Start("--leader-elect")
	tenant := greenTenant(operator, target.Name)
	replicas := []*replica{
		startReplica(t, operator.HubKubeconfig, operator.StartHubAs, endlessGrace),
		startReplica(t, target.Kubeconfig, target.StartSyncerAs, h.SyncerFlags...),
	}

	t.Log("Only the first replicas work")
	editAndAwait(tenant, target.Name)
	for _, r := range replicas {
		awaitCount(t, r.Name()+" to try for the lease", &r.campaigns, 2)
		if r.works.Load() > 0 {
			t.Fatalf("%s works without the lease", r.Name())
		}
	}

	t.Log("The second ones take over, and no user can tell")
	history := tenant.Watch(sandbox.DefaultPlacement)
	operator.Hub.Kill()
	target.Syncer.Kill()
	for _, r := range replicas {
		awaitCount(t, r.Name()+" to take over", &r.works, 1)
	}
	awaitHeartbeats(operator, target.Name)
	wantUpdates(t, history)
	editAndAwait(tenant, target.Name)
	status, err := operator.Operator.Landfall(t.Context(), "status", "--output", "json")
	h.Check(t, errors.Join(err, h.Says(status, `"hubLease": true`)))

	t.Log("They lose kcp, and so the lease, and carry on when it is back")
	for _, r := range replicas {
		r.kcp.Cut()
	}
	for _, r := range replicas {
		awaitLog(t, r.Process, "Lost the lease")
	}
	for _, r := range replicas {
		r.kcp.Inject(nil)
	}
	editAndAwait(tenant, target.Name)
	for _, r := range replicas {
		h.Check(t, r.Err())
	}
}
