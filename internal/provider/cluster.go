package provider

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	core "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// Cluster is a physical cluster as it was found at an address.
type Cluster struct {
	Host string
	// UID is that of the namespace kube-system, which cannot be deleted and which a restore of etcd keeps.
	UID types.UID
}

// ClusterFinder reads which cluster answers at an address.
type ClusterFinder struct {
	host string
	core rest.Interface
}

// NewClusterFinder returns a ClusterFinder. It needs the right to get namespaces.
func NewClusterFinder(config *rest.Config) (ClusterFinder, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // Each of its requests stands before one of the caller's own.
	c, err := core.NewForConfig(config)
	if err != nil {
		return ClusterFinder{}, fmt.Errorf("making a client for the cluster: %w", err)
	}
	return ClusterFinder{host: config.Host, core: c.RESTClient()}, nil
}

// ClusterFinderOn returns a ClusterFinder that shares a client. The Cluster that it finds has no Host.
func ClusterFinderOn(c core.CoreV1Interface) ClusterFinder {
	return ClusterFinder{core: c.RESTClient()}
}

// Find returns client-go's error as it is.
func (f ClusterFinder) Find(ctx context.Context) (Cluster, error) { return f.find(ctx, f.core.Get()) }

// FindOnce is Find without client-go's retries, for use within a request that has its own.
func (f ClusterFinder) FindOnce(ctx context.Context) (Cluster, error) {
	return f.find(ctx, f.core.Get().MaxRetries(0))
}

func (f ClusterFinder) find(ctx context.Context, get *rest.Request) (Cluster, error) {
	var namespace corev1.Namespace
	if err := get.Resource(Namespaces.Resource).Name(metav1.NamespaceSystem).Do(ctx).Into(&namespace); err != nil {
		return Cluster{}, err
	}
	return Cluster{Host: f.host, UID: namespace.UID}, nil
}

type wrongClusterError struct {
	target   string
	recorded types.UID
	found    Cluster
}

func (e wrongClusterError) Error() string {
	return fmt.Sprintf(`the SyncTarget %[1]s belongs to the cluster %[2]s, and the cluster at %[3]s is %[4]s (by the UID of kube-system): `+
		`correct --cluster-kubeconfig or, if this cluster replaces that one, run "landfall join %[1]s --replace-cluster" with it`,
		e.target, e.recorded, e.found.Host, e.found.UID)
}

// CheckCluster returns an error if a target has recorded another cluster.
func CheckCluster(target *workload.SyncTarget, found Cluster) error {
	if recorded := target.Status.ClusterUID; recorded != "" && recorded != found.UID {
		return wrongClusterError{target: target.Name, recorded: recorded, found: found}
	}
	return nil
}

// IsWrongCluster reports whether an error is from CheckCluster.
func IsWrongCluster(err error) bool { return errors.As(err, new(wrongClusterError)) }

// RecordCluster gives a target its cluster. It fails with a conflict if the target has changed since it was read.
func RecordCluster(ctx context.Context, c client.StatusClient, target *workload.SyncTarget, found Cluster) error {
	patch := client.MergeFromWithOptions(target.DeepCopy(), client.MergeFromWithOptimisticLock{})
	target.Status.ClusterUID = found.UID
	if err := c.Status().Patch(ctx, target, patch); err != nil {
		return fmt.Errorf("recording the cluster of the SyncTarget %s: %w", target.Name, err)
	}
	return nil
}
