// Package sandbox runs Landfall on real servers on the loopback interface, for
// make up, the demo, the end-to-end tests and the benchmark.
//
// Start composes the whole sandbox. Its steps can also be taken one by one in a
// process.Group: StartKCP, StartCluster, InstallProvider, Provider.StartHub,
// Provider.Join, Target.StartSyncer and Provider.CreateTenant. What a step starts
// runs until it or its group is stopped; a context bounds only the start.
package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/sandbox/binaries"
	"github.com/landfall-project/landfall/internal/sandbox/process"
)

// The default clusters.
const (
	East = "east"
	West = "west"
)

const (
	// RegionLabel has a cluster's name as its value, on its target and its Location.
	RegionLabel = "region"
	// TenantPath is the workspace of the sandbox's tenant.
	TenantPath = "root:tenant"
)

// Options are the choices of Start. The zero value gives the sandbox of make up,
// attached to this process.
type Options struct {
	Mode process.Mode
	// Sharded starts kcp as StartShardedKCP does.
	Sharded bool
	// Clusters replaces East and West. The tenant is placed on the first.
	Clusters []string
	// Cluster applies to each of them.
	Cluster ClusterOptions
	// Resources replaces the kinds that each of them syncs. Every kind makes a workspace cost more.
	Resources []string
	// HubFlags and SyncerFlags are added to those that the sandbox sets.
	HubFlags, SyncerFlags []string
	// TenantTimeout bounds the wait for the tenant's Placement. By default it suits a loaded machine.
	TenantTimeout time.Duration
	// Progress, if set, gets a line for each step.
	Progress io.Writer
}

// Sandbox is kcp, a hub, clusters with their syncers, and one tenant.
type Sandbox struct {
	*process.Group
	KCP      *KCP
	Provider *Provider
	Hub      *Daemon
	// Clusters, Targets and Syncers are keyed by the cluster's name.
	Clusters map[string]*Cluster
	Targets  map[string]*Target
	Syncers  map[string]*Daemon
	// Tenant belongs to User, and has the Placement DefaultPlacement.
	Tenant *Workspace

	options Options
}

// Start starts a sandbox in dir, and returns when the tenant's Placement is Ready.
// On failure it leaves the logs, and no process.
func Start(ctx context.Context, dir string, options Options) (*Sandbox, error) {
	if len(options.Clusters) == 0 {
		options.Clusters = []string{East, West}
	}
	group, err := process.NewGroup(dir, options.Mode)
	if err != nil {
		return nil, err
	}
	s := &Sandbox{
		Group:    group,
		Clusters: map[string]*Cluster{},
		Targets:  map[string]*Target{},
		Syncers:  map[string]*Daemon{},
		options:  options,
	}
	for _, step := range []func(context.Context) error{s.startServers, s.startHub, s.startSyncers, s.createTenant} {
		if err := group.Guard(ctx, step); err != nil {
			group.Stop()
			return nil, err
		}
	}
	return s, nil
}

func (s *Sandbox) startServers(ctx context.Context) error {
	if err := binaries.Prepare(ctx, binaries.Servers()...); err != nil {
		return err
	}
	s.say("Starting kcp and the clusters")
	starts, ctx := errgroup.WithContext(ctx)
	starts.Go(func() (err error) {
		if s.options.Sharded {
			s.KCP, err = StartShardedKCP(ctx, s.Group)
		} else {
			s.KCP, err = StartKCP(ctx, s.Group)
		}
		return err
	})
	clusters := make([]*Cluster, len(s.options.Clusters))
	for i, name := range s.options.Clusters {
		starts.Go(func() (err error) {
			clusters[i], err = StartCluster(ctx, s.Group, name, s.options.Cluster)
			return err
		})
	}
	if err := starts.Wait(); err != nil {
		return err
	}
	for _, cluster := range clusters {
		s.Clusters[cluster.Name] = cluster
	}
	return nil
}

func (s *Sandbox) startHub(ctx context.Context) (err error) {
	s.say("Installing Landfall in " + provider.DefaultPath + " and starting the hub")
	if s.Provider, err = InstallWithAdmission(ctx, s.Group, s.KCP, provider.DefaultPath); err != nil {
		return err
	}
	s.Hub, err = s.Provider.StartHub(ctx, s.options.HubFlags...)
	return err
}

// startSyncers joins every cluster first, so that no syncer starts on APIs that
// are about to change.
func (s *Sandbox) startSyncers(ctx context.Context) (err error) {
	for _, name := range s.options.Clusters {
		s.say("Joining " + name)
		labels := map[string]string{RegionLabel: name}
		if s.Targets[name], err = s.Provider.Join(ctx, name, s.Clusters[name], JoinOptions{Labels: labels, Resources: s.options.Resources}); err != nil {
			return err
		}
		if err := s.Provider.CreateLocation(ctx, name, labels); err != nil {
			return err
		}
	}
	s.say("Starting the syncers")
	for _, name := range s.options.Clusters {
		if s.Syncers[name], err = s.Targets[name].StartSyncer(ctx, s.options.SyncerFlags...); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sandbox) createTenant(ctx context.Context) (err error) {
	s.say("Binding " + TenantPath + " and waiting for its Placement")
	if s.Tenant, err = s.KCP.CreateWorkspace(ctx, TenantPath, User); err != nil {
		return err
	}
	if s.Tenant.Account, err = s.Tenant.SaveAs(s.Path("user.kubeconfig")); err != nil {
		return err
	}
	timeout := cmp.Or(s.options.TenantTimeout, patience)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err = s.Provider.bind(ctx, s.Tenant, "--timeout", timeout.String(), "--location-selector", RegionLabel+"="+s.options.Clusters[0]); err == nil {
		err = s.Tenant.AwaitPlacement(ctx, DefaultPlacement, Ready)
	}
	if err != nil {
		return fmt.Errorf("%w\nThe status of the Placement %s:\n%s", err, DefaultPlacement, s.Tenant.describePlacement(ctx, DefaultPlacement))
	}
	return nil
}

func (s *Sandbox) say(step string) {
	if s.options.Progress != nil {
		fmt.Fprintln(s.options.Progress, step)
	}
}
