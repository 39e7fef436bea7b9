package kcp

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/mirror"
)

// A virtual workspace shows a claimed object only while it has the claim's label,
// and gives the 404 of a deleted object otherwise. The reads here tell the two apart.

var errShardUpgraded = errors.New("the shard runs a newer kcp than the provider workspace did at the last look")

// BindingSource lists and watches a virtual workspace's APIBindings. A mirror of
// it is current only while their seals can be judged.
func (c *Client) BindingSource() mirror.Source {
	return mirror.FromResource(c.Bindings()).Checked(c.checkShardVersion)
}

// GetBindingAsEvidence is GetBinding for a caller that is about to trust a 404 or a
// list which it has just had from the same virtual workspace.
func (c *Client) GetBindingAsEvidence(ctx context.Context, name string) (*Binding, error) {
	binding, err := c.GetBinding(ctx, name)
	if err != nil {
		return nil, err
	}
	return binding, c.checkShardVersion(ctx)
}

// checkShardVersion fails if the Client reads v1alpha1 from a shard that has
// v1alpha2. That shard may be relabelling, and only v1alpha2 shows it in the seal.
func (c *Client) checkShardVersion(ctx context.Context) error {
	if c.Features.V1alpha2 {
		return nil
	}
	upgraded, err := servesV1alpha2(ctx, c.discovery)
	if err != nil {
		return fmt.Errorf("reading the shard's API versions: %w", err)
	}
	if upgraded {
		return errShardUpgraded
	}
	return nil
}

// NamespaceIsDeleted reports whether a namespace is terminating or gone. It tries a
// dry run of a record there, which kcp's admission judges whatever the namespace's labels.
func (c *Client) NamespaceIsDeleted(ctx context.Context, name string) (bool, error) {
	probe := &workload.SyncRecord{ObjectMeta: metav1.ObjectMeta{Namespace: name, GenerateName: "probe-"}}
	switch err := c.Create(ctx, probe, client.DryRunAll); {
	case IsMissing(err, name), apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return true, nil
	case err == nil, apierrors.IsInvalid(err): // Validation comes after the check of the namespace.
		return false, nil
	default:
		return false, fmt.Errorf("checking that the namespace %s is deleted: %w", name, err)
	}
}

// IsMissing tells the 404 of one object from that of a resource, a workspace or a route.
func IsMissing(err error, name string) bool {
	var status *apierrors.StatusError
	return errors.As(err, &status) && status.ErrStatus.Reason == metav1.StatusReasonNotFound &&
		status.ErrStatus.Details != nil && status.ErrStatus.Details.Name == name &&
		strings.HasSuffix(status.ErrStatus.Message, strconv.Quote(name)+" not found")
}

// ListServed is List, but for giving a 404 where the resource is not served yet.
func (c *Client) ListServed(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if err := c.List(ctx, list, options...); err != nil {
		return err
	}
	return mirror.CheckServed(list)
}
