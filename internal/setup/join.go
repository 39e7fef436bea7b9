package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/openapi"
	"github.com/landfall-project/landfall/internal/provider"
)

const podSecurityLabel = "pod-security.kubernetes.io/enforce"

// JoinOptions says which cluster joins, and how.
type JoinOptions struct {
	Name    string
	Cluster *rest.Config
	// ReplaceCluster gives the target this cluster, even if it has another.
	ReplaceCluster bool
	// Resources changes the target's own list or, for a new target, the default one.
	Resources       ResourceChanges
	Labels          LabelChanges
	NamespaceLabels LabelChanges
	// NamespaceNaming is empty to leave it as it is.
	NamespaceNaming workload.NamespaceNaming
	// Server is kcp's URL as the cluster sees it, if that differs.
	Server string
}

// ParseNaming reads a naming in any case. An empty text gives none.
func ParseNaming(text string) (workload.NamespaceNaming, error) {
	for _, naming := range []workload.NamespaceNaming{"", workload.NamingHashed, workload.NamingOriginal} {
		if strings.EqualFold(text, string(naming)) {
			return naming, nil
		}
	}
	return "", fmt.Errorf("%q is neither %s nor %s", text, workload.NamingHashed, workload.NamingOriginal)
}

// Syncer is what a cluster needs to run a target's syncer.
type Syncer struct {
	Target     string
	Resources  []schema.GroupResource
	Kubeconfig []byte
}

// Join registers a cluster as a SyncTarget, or updates one that has joined.
func (w *Workspace) Join(ctx context.Context, options JoinOptions) (*Syncer, error) {
	cluster, err := openapi.Discover(options.Cluster)
	if err != nil {
		return nil, fmt.Errorf("%w; check --cluster-kubeconfig", err)
	}
	if _, isKCP := cluster.Catalog.Get(exports, ""); isKCP {
		return nil, errors.New("--cluster-kubeconfig points at kcp: give it the kubeconfig of the physical cluster")
	}
	found, err := findCluster(ctx, options.Cluster)
	if err != nil {
		return nil, err
	}
	present, err := w.presentTarget(ctx, options, found)
	if err != nil {
		return nil, err
	}
	resources, err := w.chooseResources(ctx, cluster, present, options.Resources)
	if err != nil {
		return nil, err
	}
	if err := w.importKinds(ctx, cluster, resources); err != nil {
		return nil, err
	}
	if err := w.ensureKindPolicies(ctx); err != nil {
		return nil, err
	}
	if err := w.ensureWebhooks(ctx); err != nil {
		return nil, err
	}
	target, err := w.ensureTarget(ctx, options, resources)
	if err != nil {
		return nil, err
	}
	if err := w.ensureCluster(ctx, options, found); err != nil {
		return nil, err
	}
	token, err := w.admit(ctx, target)
	if err != nil {
		return nil, err
	}
	kubeconfig, err := w.kubeconfig("syncer", token, options.Server)
	return &Syncer{Target: target.Name, Resources: resources, Kubeconfig: kubeconfig}, err
}

func findCluster(ctx context.Context, config *rest.Config) (provider.Cluster, error) {
	finder, err := provider.NewClusterFinder(config)
	if err != nil {
		return provider.Cluster{}, err
	}
	found, err := finder.Find(ctx)
	if err != nil {
		return found, fmt.Errorf("reading which cluster --cluster-kubeconfig points at: %w", err)
	}
	return found, nil
}

// presentTarget returns the SyncTarget, which is empty if it is new, or the reason why this cluster cannot join as it.
func (w *Workspace) presentTarget(ctx context.Context, options JoinOptions, found provider.Cluster) (*workload.SyncTarget, error) {
	target := &workload.SyncTarget{}
	if err := w.Get(ctx, client.ObjectKey{Name: options.Name}, target); err != nil && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("reading the SyncTarget %s: %w", options.Name, err)
	}
	if target.DeletionTimestamp != nil {
		return nil, fmt.Errorf("the SyncTarget %s is being deleted: join again once it is gone", options.Name)
	}
	if options.ReplaceCluster {
		return target, nil
	}
	return target, provider.CheckCluster(target, found)
}

// ensureCluster checks again, since a syncer or another join may have recorded a cluster meanwhile.
func (w *Workspace) ensureCluster(ctx context.Context, options JoinOptions, found provider.Cluster) error {
	return w.write("Cluster of the SyncTarget "+options.Name, func() (controllerutil.OperationResult, error) {
		target, err := w.presentTarget(ctx, options, found)
		if err != nil || target.Status.ClusterUID == found.UID {
			return controllerutil.OperationResultNone, err
		}
		return "recorded as " + controllerutil.OperationResult(found.UID), provider.RecordCluster(ctx, w, target, found)
	})
}

// chooseResources finds every mistake in the list before anything is written.
func (w *Workspace) chooseResources(ctx context.Context, cluster *openapi.Server, target *workload.SyncTarget, changes ResourceChanges) ([]schema.GroupResource, error) {
	var present []string
	for _, resource := range target.Spec.Resources {
		present = append(present, schema.GroupResource(resource).String())
	}
	if len(present) == 0 {
		present = DefaultResources()
	}
	own, err := openapi.Discover(w.Config())
	if err != nil {
		return nil, err
	}
	imported, err := w.importedKinds(ctx)
	if err != nil {
		return nil, err
	}
	resources, err := resolver{cluster: cluster.Catalog, kcp: own.Catalog, imported: imported}.apply(changes, present)
	if err != nil {
		return nil, errors.Join(err, cluster.Incomplete)
	}
	return resources, nil
}

func (w *Workspace) ensureTarget(ctx context.Context, options JoinOptions, resources []schema.GroupResource) (*workload.SyncTarget, error) {
	target := &workload.SyncTarget{ObjectMeta: metav1.ObjectMeta{Name: options.Name}}
	err := w.ensure(ctx, target, func() {
		if target.UID == "" {
			target.Spec.Namespaces.Labels = map[string]string{podSecurityLabel: "baseline"}
		}
		target.Labels = options.Labels.applyTo(target.Labels)
		target.Spec.Namespaces.Labels = options.NamespaceLabels.applyTo(target.Spec.Namespaces.Labels)
		target.Spec.Namespaces.Naming = cmp.Or(options.NamespaceNaming, target.Spec.Namespaces.Naming)
		target.Spec.Resources = nil
		for _, resource := range resources {
			target.Spec.Resources = append(target.Spec.Resources, workload.GroupResource(resource))
		}
	})
	if err != nil {
		return nil, err
	}
	if target.Spec.Namespaces.Labels[podSecurityLabel] == "" {
		w.Progress("Warning: tenants' pods get no PodSecurity level; set one with --namespace-labels %s=baseline", podSecurityLabel)
	}
	if target.Spec.Unschedulable {
		w.Progress("Warning: the SyncTarget has spec.unschedulable set, so it takes no new Placements")
	}
	return target, nil
}

// admit gives a target its export and its syncer's account, and returns the token.
func (w *Workspace) admit(ctx context.Context, target *workload.SyncTarget) (string, error) {
	syncer, err := w.ensureTargetAccess(ctx, target)
	if err != nil {
		return "", err
	}
	if err := w.ensureTargetExport(ctx, target); err != nil {
		return "", err
	}
	if err := w.adoptIdentity(ctx, target); err != nil {
		return "", err
	}
	// This visits the new export too: a concurrent join may have looked for it too early.
	if err := w.forJoinedTargets(ctx, w.ensureTargetExport); err != nil {
		return "", err
	}
	return w.ensureToken(ctx, syncer, provider.TargetName(target.Name, target.UID))
}
