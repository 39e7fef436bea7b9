package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/landfall-project/landfall/internal/sandbox/binaries"
	"github.com/landfall-project/landfall/internal/sandbox/process"
)

const syncerServiceAccount = "syncer"

// JoinOptions are the choices of Join.
type JoinOptions struct {
	// Labels go on the SyncTarget.
	Labels map[string]string
	// Resources is the value of --resources, with names like deployments.apps.
	Resources []string
	// Flags are added to those of landfall join.
	Flags []string
}

// Target is a SyncTarget and what its syncer needs.
type Target struct {
	Name    string
	Cluster *Cluster
	// Kubeconfig and ClusterKubeconfig are the paths of the syncer's credentials
	// for kcp and for the cluster. EditKubeconfig can change them before it starts.
	Kubeconfig, ClusterKubeconfig string
	// ClusterUser is the syncer's name in the cluster's Writes.
	ClusterUser string
	// Manifests is what join printed.
	Manifests string

	group *process.Group
	// release has joined the target, and runs as its syncer.
	release binaries.Release
}

// Join runs landfall join and applies its output, less the Deployment, to the
// cluster. Targets that share a cluster need different names, even across providers.
func (p *Provider) Join(ctx context.Context, name string, cluster *Cluster, options JoinOptions) (*Target, error) {
	namespace := "landfall-" + name
	t := &Target{
		Name:              name,
		Cluster:           cluster,
		Kubeconfig:        p.group.Path("syncer-" + name + ".kubeconfig"),
		ClusterKubeconfig: p.group.Path("syncer-" + name + ".cluster.kubeconfig"),
		ClusterUser:       "system:serviceaccount:" + namespace + ":" + syncerServiceAccount,
		group:             p.group,
		release:           p.release,
	}
	args := []string{"join", name, "--cluster-kubeconfig", cluster.Admin.Kubeconfig, "--syncer-kubeconfig", t.Kubeconfig}
	if len(options.Labels) > 0 {
		args = append(args, "--labels", labels.Set(options.Labels).String())
	}
	if len(options.Resources) > 0 {
		args = append(args, "--resources", strings.Join(options.Resources, ","))
	}
	var err error
	if t.Manifests, err = p.Operator.Run(ctx, p.release, binaries.Landfall, append(args, options.Flags...)...); err != nil {
		return nil, err
	}
	manifests, err := withoutDeployments(t.Manifests)
	if err != nil {
		return nil, fmt.Errorf("reading the output of landfall join: %w", err)
	}
	if err := cluster.Admin.Apply(ctx, manifests); err != nil {
		return nil, err
	}
	if _, err := cluster.ServiceAccount(ctx, namespace, syncerServiceAccount, t.ClusterKubeconfig); err != nil {
		return nil, err
	}
	return t, nil
}

// StartSyncer starts the process syncer-NAME, with any extra flags, and waits
// until it is ready.
func (t *Target) StartSyncer(ctx context.Context, flags ...string) (*Daemon, error) {
	return t.StartSyncerAs(ctx, "syncer-"+t.Name, flags...)
}

// StartSyncerAs is StartSyncer under another process name, for a second replica.
func (t *Target) StartSyncerAs(ctx context.Context, name string, flags ...string) (*Daemon, error) {
	args := []string{"syncer", "--kubeconfig", t.Kubeconfig, "--target", t.Name, "--cluster-kubeconfig", t.ClusterKubeconfig}
	return startDaemon(ctx, t.group, t.release, name, args, flags)
}

// withoutDeployments drops the syncer's pod, which kwok would only pretend to run.
func withoutDeployments(manifests string) (string, error) {
	var kept strings.Builder
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests)); ; {
		var object unstructured.Unstructured
		if err := decoder.Decode(&object.Object); errors.Is(err, io.EOF) {
			return kept.String(), nil
		} else if err != nil {
			return "", err
		}
		if len(object.Object) == 0 || object.GetKind() == "Deployment" {
			continue
		}
		if err := unstructured.UnstructuredJSONScheme.Encode(&object, &kept); err != nil {
			return "", err
		}
	}
}
