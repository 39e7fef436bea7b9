package retire

import (
	"context"
	"fmt"
	"slices"

	"github.com/kcp-dev/logicalcluster/v3"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	core "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/setup"
)

// Orphan is a namespace on the cluster that nothing in kcp accounts for.
type Orphan struct {
	Name   string
	UID    types.UID
	Origin copies.Origin
	// Path is that of its workspace, or the logical cluster if kcp does not tell.
	Path   logicalcluster.Path
	Reason Reason
	// Volumes counts the claims whose data would go with it.
	Volumes int
	// Unreleased is true if its tenant's Placements still go by these volumes.
	Unreleased bool
}

// Survey is what has been found out about a target's namespaces on a cluster.
type Survey struct {
	Orphans []Orphan
	// Doubts has the cause for each namespace that could not be judged.
	Doubts []error
}

// FindOrphans judges a target's namespaces. It returns an error if a read fails that they all depend on.
func FindOrphans(ctx context.Context, w *setup.Workspace, cluster core.CoreV1Interface, name string) (Survey, error) {
	// The cluster is read first, so that no namespace is newer than the evidence on it.
	owner := copies.OwnerOf(w.Cluster, name)
	namespaces, err := cluster.Namespaces().List(ctx, metav1.ListOptions{LabelSelector: copies.OwnerLabel + "=" + string(owner)})
	if err != nil {
		return Survey{}, fmt.Errorf("listing the cluster's namespaces: %w", err)
	}
	var seen findings
	paths := newPathFinder(w)
	switch target, err := FindTarget(ctx, w, name); {
	case err != nil:
		return Survey{}, err
	case target == nil && len(namespaces.Items) == 0:
		return Survey{}, CheckLeft(ctx, w, name)
	case target == nil:
	case len(namespaces.Items) == 0 && isAnotherCluster(ctx, cluster, target):
		return Survey{}, fmt.Errorf("this is not the cluster of the SyncTarget %s, and has none of its namespaces", name)
	case target.Spec.Paused:
		return Survey{}, fmt.Errorf("the SyncTarget %s is paused, and during a restore live namespaces look orphaned: unset its spec.paused first", name)
	default:
		if seen, err = gatherEvidence(ctx, w, target, originsOf(owner, namespaces.Items), paths); err != nil {
			return Survey{}, err
		}
	}
	orphans, err := orphansAmong(ctx, cluster, owner, namespaces.Items, seen)
	for i := 0; i < len(orphans) && err == nil; i++ {
		orphans[i].Path = paths.find(ctx, orphans[i].Origin.Workspace)
		orphans[i].Unreleased, err = isUnreleased(ctx, w, name, orphans[i])
	}
	return Survey{Orphans: orphans, Doubts: seen.doubts}, err
}

// isAnotherCluster is false if that cannot be told.
func isAnotherCluster(ctx context.Context, cluster core.CoreV1Interface, target *workload.SyncTarget) bool {
	found, err := provider.ClusterFinderOn(cluster).Find(ctx)
	return err == nil && provider.CheckCluster(target, found) != nil
}

func isUnreleased(ctx context.Context, w client.Reader, target string, orphan Orphan) (bool, error) {
	if orphan.Volumes == 0 {
		return false, nil
	}
	index, err := provider.ReadVolumeIndex(ctx, w, orphan.Origin.Workspace)
	return err == nil && slices.ContainsFunc(index.Entries, func(entry provider.VolumeEntry) bool {
		return entry.Target.Name == target && entry.Object.Name == orphan.Origin.Namespace
	}), err
}

func originsOf(owner copies.Owner, namespaces []corev1.Namespace) []copies.Origin {
	var origins []copies.Origin
	for i := range namespaces {
		if stamp, ours := owner.StampOf(&namespaces[i]); ours {
			origins = append(origins, stamp.Origin)
		}
	}
	return origins
}

func orphansAmong(ctx context.Context, cluster core.CoreV1Interface, owner copies.Owner, namespaces []corev1.Namespace, seen findings) ([]Orphan, error) {
	var orphans []Orphan
	for i := range namespaces {
		namespace := &namespaces[i]
		stamp, ours := owner.StampOf(namespace)
		reason := seen.orphaned(stamp.Origin)
		if !ours || reason == "" || namespace.DeletionTimestamp != nil {
			continue
		}
		claims, err := cluster.PersistentVolumeClaims(namespace.Name).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, fmt.Errorf("looking for volumes in %s: %w", namespace.Name, err)
		}
		orphan := Orphan{Name: namespace.Name, UID: namespace.UID, Origin: stamp.Origin, Reason: reason}
		for i := range claims.Items {
			if copies.HoldsData(&claims.Items[i]) {
				orphan.Volumes++
			}
		}
		orphans = append(orphans, orphan)
	}
	return orphans, nil
}

// Delete deletes the namespace, unless another has taken its name since it was judged.
func (o Orphan) Delete(ctx context.Context, cluster core.CoreV1Interface) error {
	err := cluster.Namespaces().Delete(ctx, o.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &o.UID}})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("deleting the namespace %s: %w", o.Name, err)
	}
	return nil
}
