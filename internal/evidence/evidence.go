// Package evidence is the one live proof for a delete, for the syncer and for prune.
//
// A cache can be behind, and kcp hides a claimed object that lacks the claim's
// label. So every reason to delete is read live, under a binding that says all
// objects are labelled, and an error proves nothing. What can destroy a volume, or
// a whole namespace's copies, also needs a witness that does not depend on labels.
package evidence

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/placement"
)

// Verdict is what is proved of a namespace on one target.
type Verdict string

// The verdicts.
const (
	// Unknown means that nothing is proved. Nothing may be touched.
	Unknown Verdict = ""
	// Placed means that its objects belong on the target.
	Placed Verdict = "Placed"
	// Unplaced means that they do not. Copies go, and volumes stay.
	Unplaced Verdict = "Unplaced"
	// Deleted means that its tenant has deleted it. Its copy goes with all that is in it.
	Deleted Verdict = "Deleted"
)

// Workspace is a workspace as one target's export shows it. Each request needs kcp.In.
type Workspace struct {
	Client *kcp.Client
	// Binding is the target's, as it was before any read.
	Binding *kcp.Binding
	// Claims are those of the target's export.
	Claims []kcp.Claim
}

// Shows reports whether the binding shows every object of the resources.
func (w Workspace) Shows(resources ...schema.GroupResource) bool {
	return w.Binding.Sealed && !w.Binding.Deleting && !slices.ContainsFunc(resources, func(resource schema.GroupResource) bool {
		i := slices.IndexFunc(w.Claims, func(claim kcp.Claim) bool { return claim.GroupResource == resource })
		return i < 0 || !w.Binding.Grants(w.Claims[i])
	})
}

// ObjectIsGone reports whether an object no longer exists. For a volume claim that
// is not enough: its record must also have records.ClaimDeletedAnnotation.
func (w Workspace) ObjectIsGone(ctx context.Context, resource schema.GroupVersionResource, namespace, name string) (bool, error) {
	_, err := w.Client.Metadata.Resource(resource).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
	if err == nil {
		return false, nil
	}
	if !kcp.IsMissing(err, name) {
		return false, fmt.Errorf("checking that the object is gone: %w", err)
	}
	binding, err := w.bindingInForce(ctx, resource.GroupResource())
	return binding != nil, err
}

// Namespace returns the verdict on a namespace. departed is true if the hub has
// said that the workspace has left the target.
func (w Workspace) Namespace(ctx context.Context, target types.UID, name string, departed bool) (Verdict, error) {
	var placements scheduling.PlacementList
	if err := w.Client.ListServed(ctx, &placements); err != nil {
		return Unknown, fmt.Errorf("checking that the namespace is not placed: %w", err)
	}
	read := namespaceReads{departed: departed}
	for i := range placements.Items {
		read.placements = append(read.placements, &placements.Items[i])
	}

	var err error
	read.namespace, err = w.Client.Metadata.Resource(provider.Namespaces.WithVersion("v1")).Get(ctx, name, metav1.GetOptions{})
	if kcp.IsMissing(err, name) {
		read.namespace = nil
		read.deleted, err = w.Client.NamespaceIsDeleted(ctx, name)
	}
	if err != nil {
		return Unknown, fmt.Errorf("checking that the namespace is gone: %w", err)
	}
	read.binding, err = w.bindingInForce(ctx, provider.Placements, provider.Namespaces)
	return read.verdict(target), err
}

// namespaceReads is what live reads have found out about a namespace.
type namespaceReads struct {
	// binding is nil unless it was in force throughout.
	binding    *kcp.Binding
	placements []*scheduling.Placement
	// namespace is nil after a 404. deleted is then true if kcp's admission agrees.
	namespace *metav1.PartialObjectMetadata
	deleted   bool
	departed  bool
}

func (r namespaceReads) verdict(target types.UID) Verdict {
	switch {
	case r.binding == nil, r.namespace == nil && !r.deleted:
		return Unknown
	case r.namespace == nil, r.namespace.DeletionTimestamp != nil:
		return Deleted
	case placement.NewRoutes(r.placements).Assign(target, r.namespace.Labels).Placed():
		return Placed
	case r.departed, r.binding.Placements == "", r.binding.Placements == provider.DigestOfPlacements(r.placements, target):
		return Unplaced
	default:
		return Unknown // The hub knows of a Placement that the list lacks, or has yet to catch up.
	}
}

// bindingInForce reads the binding after a read of the workspace. If its spec is the
// one that was in force before that read, it was in force throughout. If not, it returns nil.
func (w Workspace) bindingInForce(ctx context.Context, resources ...schema.GroupResource) (*kcp.Binding, error) {
	after := w
	var err error
	if after.Binding, err = w.Client.GetBindingAsEvidence(ctx, w.Binding.Name); err != nil {
		return nil, err
	}
	if after.Binding.UID != w.Binding.UID || after.Binding.Generation != w.Binding.Generation || !w.Shows(resources...) || !after.Shows(resources...) {
		return nil, nil
	}
	return after.Binding, nil
}

// ClaimWasDeleted reports whether a PersistentVolumeClaim that is gone was deleted by its tenant. kcp also
// deletes every claim when the binding that serves them goes. binding is that one, as read after the claim
// was found gone, or nil. created is from the claim's record.
func ClaimWasDeleted(created *metav1.Time, binding *kcp.Binding) bool {
	return created != nil && binding != nil && !binding.Deleting && !binding.BoundSince.IsZero() && !created.Time.Before(binding.BoundSince)
}
