package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox/binaries"
	"github.com/landfall-project/landfall/internal/sandbox/process"
)

// Provider is a workspace with Landfall installed.
type Provider struct {
	// Path is like root:landfall.
	Path string
	// Operator is kcp's administrator, in this workspace.
	Operator *Account
	// HubKubeconfig is the path of the credentials that install gave the hub.
	HubKubeconfig string
	// HubFlags make one hub serve the admission endpoint. They are empty unless InstallWithAdmission has set that up.
	HubFlags []string

	kcp   *KCP
	group *process.Group
	// release was the last to be installed. Its commands join, and run as hub and syncers.
	release binaries.Release
}

// Daemon is a running hub or syncer.
type Daemon struct {
	*process.Process
	// URL serves /healthz, /readyz and /metrics.
	URL string
}

// InstallProvider runs landfall install, and grants User and TenantGroup. The
// provider's hub, syncers and files go in group, which holds one provider at most:
// a test that wants its own on a shared kcp gives it a new group.
func InstallProvider(ctx context.Context, group *process.Group, kcp *KCP, path string) (*Provider, error) {
	return InstallRelease(ctx, group, kcp, path, binaries.Checkout)
}

// InstallWithAdmission is InstallProvider with the hub's admission endpoint on.
func InstallWithAdmission(ctx context.Context, group *process.Group, kcp *KCP, path string) (*Provider, error) {
	ports, err := process.FreePorts(1)
	if err != nil {
		return nil, err
	}
	address := process.Address(ports[0])
	p, err := InstallRelease(ctx, group, kcp, path, binaries.Checkout, "--admission-url", "https://"+address)
	if err != nil {
		return nil, err
	}
	p.HubFlags = []string{"--admission-address", address}
	return p, nil
}

// InstallRelease is InstallProvider with the landfall command of any release, and any further flags.
func InstallRelease(ctx context.Context, group *process.Group, kcp *KCP, path string, release binaries.Release, flags ...string) (*Provider, error) {
	plugin, err := binaries.Command(ctx, binaries.Plugin)
	if err != nil {
		return nil, err
	}
	if err := link(kcp.group, binaries.Plugin, plugin); err != nil {
		return nil, err
	}
	operator, err := kcp.Account(Admin, path)
	if err != nil {
		return nil, err
	}
	p := &Provider{Path: path, HubKubeconfig: group.Path("hub.kubeconfig"), kcp: kcp, group: group, release: release}
	if p.Operator, err = operator.SaveAs(group.Path("operator.kubeconfig")); err != nil {
		return nil, err
	}
	install := append([]string{"install", "--workspace", path, "--hub-kubeconfig", p.HubKubeconfig}, flags...)
	if _, err := kcp.Admin.Run(ctx, release, binaries.Landfall, install...); err != nil {
		return nil, err
	}
	if _, err := p.Operator.Run(ctx, release, binaries.Landfall, "grant", TenantGroup, "--user", User, "--group", TenantGroup); err != nil {
		return nil, err
	}
	return p, nil
}

// Upgrade runs the checkout's landfall install. Later hubs and joins are the
// checkout's too; what is running, and the Targets so far, stay as they are.
func (p *Provider) Upgrade(ctx context.Context) error {
	p.release = binaries.Checkout
	_, err := p.Operator.Landfall(ctx, "install")
	return err
}

// StartHub starts the process hub, with any extra flags, and waits until it is ready.
func (p *Provider) StartHub(ctx context.Context, flags ...string) (*Daemon, error) {
	return p.StartHubAs(ctx, "hub", slices.Concat(p.HubFlags, flags)...)
}

// StartHubAs is StartHub under another process name, for a second replica. It serves no admission endpoint.
func (p *Provider) StartHubAs(ctx context.Context, name string, flags ...string) (*Daemon, error) {
	return startDaemon(ctx, p.group, p.release, name, []string{"hub", "--kubeconfig", p.HubKubeconfig}, flags)
}

// CreateLocation creates a Location that has the given labels, and holds the
// targets that have them.
func (p *Provider) CreateLocation(ctx context.Context, name string, labels map[string]string) error {
	manifest, err := json.Marshal(scheduling.Location{
		TypeMeta:   metav1.TypeMeta{APIVersion: scheduling.GroupVersion.String(), Kind: "Location"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Spec:       scheduling.LocationSpec{InstanceSelector: &metav1.LabelSelector{MatchLabels: labels}},
	})
	if err != nil {
		return fmt.Errorf("encoding the Location %s: %w", name, err)
	}
	return p.Operator.Apply(ctx, string(manifest))
}

func startDaemon(ctx context.Context, group *process.Group, release binaries.Release, name string, args, flags []string) (*Daemon, error) {
	path, err := release.Command(ctx, binaries.Landfall)
	if err != nil {
		return nil, err
	}
	daemon, err := group.Launch(ctx, process.Spec{
		Name:  name,
		Path:  path,
		Ports: 1,
		Args: func(ports []int) []string {
			return slices.Concat(args, []string{"--listen-address", process.Address(ports[0])}, flags)
		},
		Ready: func(ctx context.Context, ports []int) error {
			return probe(ctx, &rest.Config{Host: httpURL(ports[0])}, "/readyz")
		},
	})
	if err != nil {
		return nil, err
	}
	return &Daemon{Process: daemon, URL: httpURL(daemon.Ports()[0])}, nil
}
