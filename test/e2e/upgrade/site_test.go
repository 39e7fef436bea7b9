package upgrade_test

import (
	"os"
	"testing"

	"github.com/kcp-dev/logicalcluster/v3"
	"golang.org/x/sync/errgroup"

	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/sandbox/binaries"
	"github.com/landfall-project/landfall/internal/sandbox/process"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

const east = sandbox.East

// site is a kcp and a cluster on which a past release was installed.
type site struct {
	t        *testing.T
	release  binaries.Release
	group    *process.Group
	kcp      *sandbox.KCP
	cluster  *h.Cluster
	operator *h.Provider
	syncer   *sandbox.Daemon
}

// install starts the servers, and the release's hub and syncer. If the test fails, it keeps the logs and says where.
func install(t *testing.T, release binaries.Release) *site {
	t.Helper()
	dir, err := os.MkdirTemp("", "landfall-test-") //nolint:usetesting // It outlives a failed test.
	h.Check(t, err)
	s := &site{t: t, release: release}
	s.group, err = process.NewGroup(dir, process.Attached)
	h.Check(t, err)
	t.Cleanup(func() {
		if err := s.group.Err(); err != nil {
			t.Error(err)
		}
		if s.group.Stop(); t.Failed() {
			t.Log("The logs are in", dir)
		} else {
			_ = os.RemoveAll(dir)
		}
	})
	s.startServers()

	installed, err := sandbox.InstallRelease(t.Context(), s.group, s.kcp, provider.DefaultPath, release)
	h.Check(t, err)
	operator := h.As(t, installed.Operator)
	s.operator = &h.Provider{User: operator, Provider: installed, LogicalCluster: logicalcluster.From(operator.Get(h.Namespace("default")))}
	s.operator.Hub, err = installed.StartHubAs(t.Context(), "old-hub")
	h.Check(t, err)
	// Each Join writes a new token for the cluster, on which the syncer would start afresh. In a pod it does not.
	target, kept := s.addTarget(east), s.group.Path("old-syncer.cluster.kubeconfig")
	h.Check(t, os.Rename(target.ClusterKubeconfig, kept))
	target.ClusterKubeconfig = kept
	s.syncer, err = target.StartSyncerAs(t.Context(), "old-syncer", h.SyncerFlags...)
	h.Check(t, err)
	s.expectRelease(true, s.operator.Hub, s.syncer)
	return s
}

func (s *site) startServers() {
	var servers *sandbox.Cluster
	starts, ctx := errgroup.WithContext(s.t.Context())
	starts.Go(func() (err error) {
		s.kcp, err = sandbox.StartKCP(ctx, s.group)
		return err
	})
	starts.Go(func() (err error) {
		servers, err = sandbox.StartCluster(ctx, s.group, east, sandbox.ClusterOptions{})
		return err
	})
	h.Check(s.t, starts.Wait())
	s.cluster = &h.Cluster{User: h.As(s.t, servers.Admin), Servers: servers}
}

// addTarget joins the cluster under a name, in a Location of its own.
func (s *site) addTarget(name string, resources ...string) *sandbox.Target {
	s.t.Helper()
	labels := map[string]string{sandbox.RegionLabel: name}
	target, err := s.operator.Join(s.t.Context(), name, s.cluster.Servers, sandbox.JoinOptions{Labels: labels, Resources: resources})
	h.Check(s.t, err)
	h.Check(s.t, s.operator.CreateLocation(s.t.Context(), name, labels))
	return target
}

// joinAgain runs landfall join with no choices, and applies its output.
func (s *site) joinAgain(name string) *sandbox.Target {
	s.t.Helper()
	before := s.operator.AwaitTarget(name)
	target, err := s.operator.Join(s.t.Context(), name, s.cluster.Servers, sandbox.JoinOptions{})
	h.Check(s.t, err)
	after := s.operator.AwaitTarget(name)
	expectSame(s.t, "the SyncTarget "+name, []any{before.UID, before.Labels, before.Spec}, []any{after.UID, after.Labels, after.Spec})
	return target
}

func (s *site) replaceHub() {
	s.t.Helper()
	s.operator.Hub.Stop()
	hub, err := s.operator.StartHubAs(s.t.Context(), "new-hub")
	h.Check(s.t, err)
	s.operator.Hub = hub
	s.expectRelease(false, hub)
}

func (s *site) replaceSyncer(target *sandbox.Target) {
	s.t.Helper()
	s.syncer.Stop()
	syncer, err := target.StartSyncerAs(s.t.Context(), "new-syncer", h.SyncerFlags...)
	h.Check(s.t, err)
	s.syncer = syncer
	s.expectRelease(false, syncer)
}

// expectRelease makes sure that the test does not compare a version with itself.
func (s *site) expectRelease(want bool, daemons ...*sandbox.Daemon) {
	s.t.Helper()
	for _, daemon := range daemons {
		logged, err := os.ReadFile(daemon.LogFile())
		h.Check(s.t, err)
		if got := h.Says(string(logged), s.release.Version()) == nil; got != want {
			s.t.Fatalf("%s logs the version %s: %t, want %t", daemon.Name(), s.release.Version(), got, want)
		}
	}
}

// bind returns a tenant who has bound a new workspace to a target with the release's plugin.
func (s *site) bind(path, target string) *h.Tenant {
	s.t.Helper()
	workspace, err := s.kcp.CreateWorkspace(s.t.Context(), path, sandbox.User)
	h.Check(s.t, err)
	tenant := &h.Tenant{User: h.As(s.t, workspace.Account), Workspace: workspace, Provider: s.operator}
	s.plugin(tenant, s.release, 0, "bind", s.operator.Path, "--location-selector", sandbox.RegionLabel+"="+target, "--timeout", h.Patience.String())
	tenant.AwaitPlacement(h.Ready)
	return tenant
}
