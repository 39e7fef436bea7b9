package sandbox

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/landfall-project/landfall/internal/sandbox/process"
)

// Depth says how much of a cluster runs.
type Depth int

const (
	// WithPods is a whole cluster: pods become ready and have logs, Jobs complete and claims bind.
	WithPods Depth = iota
	// WithControllers has no scheduler and no node, so pods stay pending.
	WithControllers
	// APIOnly is etcd and the API server. A deleted namespace never goes away.
	APIOnly
)

// ClusterOptions are the choices of StartCluster.
type ClusterOptions struct {
	Depth Depth
	// APIServerFlags are added to kube-apiserver's.
	APIServerFlags []string
}

// Cluster is a running physical cluster.
type Cluster struct {
	Name string
	// Admin is the cluster's administrator, and Client is its client.
	Admin  *Account
	Client kubernetes.Interface
	// The processes that Depth leaves out are nil.
	Etcd, APIServer, ControllerManager, Scheduler, Kwok, LogServer *process.Process

	group *process.Group
}

// StartCluster starts the processes etcd-NAME, apiserver-NAME and so on, and
// writes NAME.kubeconfig.
func StartCluster(ctx context.Context, group *process.Group, name string, options ClusterOptions) (*Cluster, error) {
	c := &Cluster{Name: name, group: group}
	if err := c.start(ctx, options); err != nil {
		return nil, fmt.Errorf("starting the cluster %s: %w", name, err)
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context, options ClusterOptions) error {
	if err := linkKubectl(ctx, c.group); err != nil {
		return err
	}
	if err := c.startEtcd(ctx); err != nil {
		return err
	}
	if err := c.startAPIServer(ctx, options.APIServerFlags); err != nil || options.Depth == APIOnly {
		return err
	}
	if err := c.startControllerManager(ctx); err != nil || options.Depth == WithControllers {
		return err
	}
	if err := c.startScheduler(ctx); err != nil {
		return err
	}
	var steps errgroup.Group
	steps.Go(func() error { return c.createVolumes(ctx) })
	steps.Go(func() error { return c.startLogServer(ctx) })
	if err := steps.Wait(); err != nil {
		return err
	}
	return c.startNode(ctx)
}

// ServiceAccount mints a token for an existing ServiceAccount, and writes a
// kubeconfig with it at path. The token outlasts any sandbox.
func (c *Cluster) ServiceAccount(ctx context.Context, namespace, name, path string) (*Account, error) {
	const lifetime = 365 * 24 * time.Hour
	request := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(lifetime / time.Second))},
	}
	minted, err := c.Client.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, name, request, metav1.CreateOptions{})
	if err != nil {
		return nil, fmt.Errorf("minting a token for %s/%s on %s: %w", namespace, name, c.Name, err)
	}
	return newAccount(c.group, path, restConfig(c.Admin.Config.Host, c.Admin.Config.CAData, minted.Status.Token))
}

// path returns a path in the cluster's own folder.
func (c *Cluster) path(name string) string { return c.group.Path("cluster-"+c.Name, name) }
