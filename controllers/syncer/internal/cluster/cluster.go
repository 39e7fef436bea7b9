// Package cluster makes the few calls that change a cluster. The checks that guard
// them are inside them: no call touches an object that is not the copy it was given,
// and none destroys a volume unless it is told to.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	authenticationclient "k8s.io/client-go/kubernetes/typed/authentication/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
)

// outdatedWait is how soon to decide again after a request that was built on an outdated cache.
const outdatedWait = 50 * time.Millisecond

// The kinds that the syncer handles whatever its target lists.
var (
	NamespaceKind = provider.Kind{Version: "v1", Resource: "namespaces", Kind: "Namespace"}
	VolumeClaims  = schema.GroupVersionResource{Version: "v1", Resource: "persistentvolumeclaims"}
)

// Client reaches one target's cluster.
type Client struct {
	Owner          copies.Owner
	Host           string
	Dynamic        dynamic.Interface
	Metadata       metadata.Interface
	Core           corev1client.CoreV1Interface
	Authentication authenticationclient.AuthenticationV1Interface
}

// New returns a Client.
func New(config *rest.Config, owner copies.Owner) (*Client, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // Workers bound the load, and the server has its own limits.
	config.WarningHandlerWithContext = warningCollector{}
	url, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, fmt.Errorf("reading the cluster's address: %w", err)
	}
	c := &Client{Owner: owner, Host: url.Hostname()}
	var errs [4]error
	c.Dynamic, errs[0] = dynamic.NewForConfig(config)
	c.Metadata, errs[1] = metadata.NewForConfig(config)
	c.Core, errs[2] = corev1client.NewForConfig(config)
	c.Authentication, errs[3] = authenticationclient.NewForConfig(config)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, fmt.Errorf("making a client for the cluster: %w", err)
	}
	return c, nil
}

// Refusal is a failure that the syncer has classified itself.
type Refusal struct {
	Reason  workload.Reason
	Message string
}

func (r Refusal) Error() string { return r.Message }

// ErrNameTaken is for a namespace. It does not say who has the name.
var ErrNameTaken = Refusal{workload.ReasonConflict, "the target keeps namespaces' names, and this one is taken there: use another name, or another target"}

// Object is the place of one copy on the cluster.
type Object struct {
	client   *Client
	resource dynamic.ResourceInterface
	kind     provider.Kind
	name     string
	place    copies.Place
	proof    Proof
}

// Object returns the place of an object's copy.
func (c *Client) Object(kind provider.Kind, place copies.Place, name string) Object {
	return Object{client: c, resource: c.Dynamic.Resource(kind.GroupVersionResource()).Namespace(place.Name), kind: kind, name: name, place: place}
}

// Namespace returns the place of a namespace's copy.
func (c *Client) Namespace(place copies.Place, proof Proof) Object {
	return Object{client: c, resource: c.Dynamic.Resource(NamespaceKind.GroupVersionResource()), kind: NamespaceKind, name: place.Name, place: place, proof: proof}
}

// Proof shows that the syncer has made a namespace which has lost its labels and annotations, and so all that it was.
type Proof struct {
	// HoldsCopies counts for a hashed name, which nobody else wants.
	HoldsCopies bool
	// UID counts for an original name, which another workspace or target may have taken since.
	UID types.UID
}

// isDefaultAccount reports whether this is the ServiceAccount that the cluster itself
// makes in each namespace. It is the one object that the syncer applies to without having created it.
func (o Object) isDefaultAccount() bool {
	return o.kind.GroupKind() == copies.ServiceAccountKind && o.name == "default"
}

// Find reads the copy live.
func (o Object) Find(ctx context.Context) (decide.Outcome, error) {
	live, err := o.resource.Get(ctx, o.name, metav1.GetOptions{})
	found := decide.Outcome{Postponed: time.Millisecond, Found: &decide.Found{}}
	switch {
	case err == nil:
		found.Found.Copy = o.copyOf(live)
	case !apierrors.IsNotFound(err):
		return decide.Outcome{}, err
	}
	return found, nil
}

// copyOf returns nil if the object is not this target's copy. What the syncer has applied is one, whatever has become of its stamp.
func (o Object) copyOf(live *unstructured.Unstructured) *decide.Copy {
	stamp, ours := o.client.Owner.StampOf(live)
	switch {
	case ours && stamp.Origin == o.place.Origin:
	case o.kind == NamespaceKind && o.place.IsOriginal():
		stamp, ours = copies.Stamp{Origin: o.place.Origin}, live.GetUID() == o.proof.UID
	default:
		stamp, ours = copies.Stamp{Origin: o.place.Origin}, copies.AppliedFields(live, copies.FieldManager) != nil || o.proof.HoldsCopies
	}
	if !ours || live.GetLabels()[copies.GuardrailLabel] != "" {
		return nil
	}
	return decide.NewCopy(live, stamp)
}

// explain finds out whether a request failed because the name holds something other
// than the decision's copy. If not, it returns the request's error.
func (o Object) explain(ctx context.Context, d decide.Decision, err error) (decide.Outcome, error) {
	found := func(copied *decide.Copy) (decide.Outcome, error) {
		return decide.Outcome{Postponed: outdatedWait, Found: &decide.Found{Copy: copied}}, nil
	}
	if !apierrors.IsConflict(err) && !slices.Contains(causeFields(err), "metadata.uid") {
		return decide.Outcome{}, err
	}
	live, getErr := o.resource.Get(ctx, o.name, metav1.GetOptions{})
	switch {
	case kcp.IsMissing(getErr, o.name) && d.Copy != nil:
		return found(nil)
	case getErr != nil, d.Copy != nil && live.GetResourceVersion() == d.Copy.Version:
		return decide.Outcome{}, err
	}

	switch copied := o.copyOf(live); {
	case copied != nil, d.Copy != nil:
		return found(copied)
	case o.kind == NamespaceKind && o.place.IsOriginal():
		return decide.Outcome{}, ErrNameTaken
	case o.kind == NamespaceKind:
		return decide.Outcome{}, Refusal{workload.ReasonNamespaceUnavailable, "its name on the cluster belongs to a namespace that Landfall did not create"}
	default:
		return decide.Outcome{}, Refusal{workload.ReasonConflict, "the name belongs to an object on the cluster that is not a copy from this workspace"}
	}
}

// causeFields returns the fields that an API server's error names.
func causeFields(err error) (fields []string) {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && status.ErrStatus.Details != nil {
		for _, cause := range status.ErrStatus.Details.Causes {
			if cause.Field != "" {
				fields = append(fields, cause.Field)
			}
		}
	}
	return fields
}

func forceApply(ctx context.Context, resource dynamic.ResourceInterface, desired *unstructured.Unstructured, manager string, dryRun ...string) (*unstructured.Unstructured, error) {
	body, err := copies.ApplyBody(desired)
	if err != nil {
		return nil, err
	}
	return resource.Patch(ctx, desired.GetName(), types.ApplyPatchType, body, metav1.PatchOptions{FieldManager: manager, Force: new(true), DryRun: dryRun})
}
