package soak_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

// census follows every claim on the clusters by its UID. A copy that comes and
// goes between two looks is left to checkDeletes, which reads the audit logs.
type census struct {
	tenants  []*tenant
	clusters map[string]*h.Cluster
	seen     map[types.UID]*claimCopy
}

// claimCopy is the life of one copy of a claim.
type claimCopy struct {
	uid                      types.UID
	cluster, namespace, name string
	created                  time.Time
	// ready is when its Placement was first seen Ready on its cluster, and gone when it was first missed.
	ready, gone time.Time
}

func (c *census) run(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		for name, cluster := range c.clusters {
			// A server that is down shows nothing now, and the next look makes up for it.
			_ = errors.Join(c.look(ctx, name), addSpareVolume(ctx, cluster))
		}
	}, 500*time.Millisecond)
}

func (c *census) look(ctx context.Context, cluster string) error {
	var claims corev1.PersistentVolumeClaimList
	if err := c.clusters[cluster].Client.List(ctx, &claims); err != nil {
		return err
	}
	live := map[types.UID]bool{}
	for _, claim := range claims.Items {
		live[claim.UID] = claim.DeletionTimestamp == nil
		if c.seen[claim.UID] == nil {
			c.seen[claim.UID] = &claimCopy{uid: claim.UID, cluster: cluster, namespace: claim.Namespace, name: claim.Name, created: claim.CreationTimestamp.Time}
		}
	}
	for uid, copied := range c.seen {
		switch {
		case copied.cluster != cluster || !copied.gone.IsZero():
		case !live[uid]:
			copied.gone = time.Now()
		case copied.ready.IsZero():
			if u, _ := c.originOf(copied); u != nil && u.isReadyOn(ctx, cluster) {
				copied.ready = time.Now()
			}
		}
	}
	return nil
}

func (c *census) originOf(copied *claimCopy) (*tenant, h.Object) {
	return originOf(c.tenants, copied.cluster, sandbox.Write{Resource: "persistentvolumeclaims", Namespace: copied.namespace, Name: copied.name})
}

func (u *tenant) isReadyOn(ctx context.Context, cluster string) bool {
	p, err := u.placement(ctx)
	return err == nil && h.Ready(p) == nil && slices.ContainsFunc(p.Status.Targets, func(target scheduling.TargetStatus) bool {
		return target.Name == cluster && target.Role == scheduling.RoleActive
	})
}

// account takes a last look, and returns each volume that was destroyed or
// replaced against its tenant's will. Neither run nor any edit may be under way.
func (c *census) account(ctx context.Context) error {
	var errs []error
	for name := range c.clusters {
		errs = append(errs, c.look(ctx, name))
	}
	for _, copied := range c.seen {
		u, claim := c.originOf(copied)
		if u == nil {
			errs = append(errs, fmt.Errorf("a claim that no tenant made: %+v", copied))
			continue
		}
		if !copied.gone.IsZero() && !u.gaveUp(claim, copied.gone) {
			errs = append(errs, u.about(claim, fmt.Errorf("its volume is destroyed on %s: %s, by %s", copied.cluster, copied.uid, copied.gone)))
		}
		if own := c.firstCopy(u, claim); !copied.ready.IsZero() && copied.created.After(own.created) && !u.releasedBy(copied.ready) {
			errs = append(errs, u.about(claim, fmt.Errorf("it ran on another volume, on %s at %s: its own is %s on %s", copied.cluster, copied.ready, own.uid, own.cluster)))
		}
	}
	return errors.Join(errs...)
}

func (c *census) firstCopy(u *tenant, claim h.Object) (first *claimCopy) {
	for _, copied := range c.seen {
		if h.Named("v1", claim.Kind, copied.name).In(copied.namespace) == u.Copy(copied.cluster, claim) && (first == nil || copied.created.Before(first.created)) {
			first = copied
		}
	}
	return first
}

func (c *census) String() string {
	var gone int
	for _, copied := range c.seen {
		if !copied.gone.IsZero() {
			gone++
		}
	}
	return fmt.Sprintf("%d volumes, of which %d are gone", len(c.seen), gone)
}

// addSpareVolume stands in for a provisioner, since a volume is never used twice.
func addSpareVolume(ctx context.Context, cluster *h.Cluster) error {
	const spares = 4
	var volumes corev1.PersistentVolumeList
	if err := cluster.Client.List(ctx, &volumes); err != nil {
		return err
	}
	if free := slices.DeleteFunc(volumes.Items, func(v corev1.PersistentVolume) bool { return v.Spec.ClaimRef != nil }); len(free) >= spares {
		return nil
	}
	return cluster.Client.Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "spare-"},
		Spec: corev1.PersistentVolumeSpec{
			StorageClassName:       sandbox.StorageClass,
			Capacity:               corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")},
			AccessModes:            []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: h.Box.Path("spare")}},
		},
	})
}
