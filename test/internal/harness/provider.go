package harness

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/kcp-dev/logicalcluster/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/sandbox/process"
)

// Provider is a provider workspace in the hands of one test, as its operator.
type Provider struct {
	*User
	*sandbox.Provider
	LogicalCluster logicalcluster.Name
	Hub            *sandbox.Daemon
}

// Shared returns the sandbox's provider. A test may add targets to it, and must leave east, west and the hub alone.
func Shared(t testing.TB) *Provider {
	t.Helper()
	return newProvider(t, Box.Provider, Box.Hub)
}

// NewProvider installs Landfall once more in the sandbox's kcp, for a test that
// needs a hub to itself. It has no target.
func NewProvider(t testing.TB, hubFlags ...string) *Provider {
	t.Helper()
	return installProvider(t, sandbox.InstallProvider, hubFlags)
}

// NewProviderWithAdmission is NewProvider with the hub's admission endpoint on, as it is for the shared one.
func NewProviderWithAdmission(t testing.TB) *Provider {
	t.Helper()
	return installProvider(t, sandbox.InstallWithAdmission, nil)
}

func installProvider(t testing.TB, install func(context.Context, *process.Group, *sandbox.KCP, string) (*sandbox.Provider, error), hubFlags []string) *Provider {
	t.Helper()
	name := Name(t)
	group, err := process.NewGroup(Box.Path(name), process.Attached)
	Check(t, err)
	t.Cleanup(func() {
		if err := group.Err(); err != nil {
			t.Error(err)
		}
		group.Stop()
	})
	installed, err := install(t.Context(), group, Box.KCP, "root:"+name)
	Check(t, err)
	hub, err := installed.StartHub(t.Context(), hubFlags...)
	Check(t, err)
	return newProvider(t, installed, hub)
}

func newProvider(t testing.TB, installed *sandbox.Provider, hub *sandbox.Daemon) *Provider {
	t.Helper()
	operator := As(t, installed.Operator)
	return &Provider{operator, installed, logicalcluster.From(operator.Get(Namespace("default"))), hub}
}

// Target is a SyncTarget of one test. It is in the Location region=<its name>.
type Target struct {
	*sandbox.Target
	// Syncer is nil until Start.
	Syncer   *sandbox.Daemon
	provider *Provider
}

// SyncTarget names one.
func SyncTarget(name string) Object {
	return Named(workload.GroupVersion.String(), "SyncTarget", name).In("")
}

// Placement names one.
func Placement(name string) Object {
	return Named(scheduling.GroupVersion.String(), "Placement", name).In("")
}

// AddTarget joins one of the sandbox's clusters once more, and starts its syncer.
// With no resources it syncs the default kinds; each costs the servers watches.
func (p *Provider) AddTarget(cluster string, resources ...string) *Target {
	p.T.Helper()
	return p.JoinTarget(cluster, sandbox.JoinOptions{Resources: resources}).Start()
}

// JoinTarget is AddTarget short of starting the syncer.
func (p *Provider) JoinTarget(cluster string, options sandbox.JoinOptions) *Target {
	p.T.Helper()
	return p.JoinCluster(Box.Clusters[cluster], options)
}

// JoinCluster is JoinTarget for any cluster.
func (p *Provider) JoinCluster(cluster *sandbox.Cluster, options sandbox.JoinOptions) *Target {
	p.T.Helper()
	name := Name(p.T)
	if options.Labels == nil {
		options.Labels = map[string]string{}
	}
	options.Labels[sandbox.RegionLabel] = name
	joined, err := p.Join(p.T.Context(), name, cluster, options)
	Check(p.T, err)
	Check(p.T, p.CreateLocation(p.T.Context(), name, map[string]string{sandbox.RegionLabel: name}))
	return &Target{Target: joined, provider: p}
}

// Start starts the syncer, for as long as the test runs, and waits until the target is Ready.
func (t *Target) Start(flags ...string) *Target {
	test := t.provider.T
	test.Helper()
	syncer, err := t.StartSyncer(test.Context(), slices.Concat(SyncerFlags, flags)...)
	Check(test, err)
	test.Cleanup(syncer.Stop)
	t.Syncer = syncer
	t.provider.AwaitTarget(t.Name, func(stored *workload.SyncTarget) error {
		return HasCondition(stored.Status.Conditions, workload.SyncTargetReady, metav1.ConditionTrue, "")
	})
	return t
}

// AwaitTarget waits until a SyncTarget passes the checks.
func (p *Provider) AwaitTarget(name string, checks ...func(*workload.SyncTarget) error) (stored *workload.SyncTarget) {
	p.T.Helper()
	Eventually(p.T, "the SyncTarget "+name, func(ctx context.Context) error {
		stored = &workload.SyncTarget{}
		if err := p.Client.Get(ctx, client.ObjectKey{Name: name}, stored); err != nil {
			return err
		}
		if err := all(stored, checks); err != nil {
			status, _ := yaml.Marshal(stored.Status)
			return fmt.Errorf("%w\n%s", err, status)
		}
		return nil
	})
	return stored
}
