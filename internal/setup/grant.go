package setup

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kcp-dev/logicalcluster/v3"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landfall-project/landfall/internal/provider"
)

// grantedInAnnotation lists the location workspaces in which a grant was made,
// so that Revoke finds them.
const grantedInAnnotation = "workload.kcp.io/location-workspaces"

func grantBinding(name string) *rbacv1.ClusterRoleBinding {
	return &rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: "landfall:grant:" + name}}
}

func grantPolicyBinding(name string) *rbacv1.ClusterRoleBinding {
	return &rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: "landfall:policy:grant:" + name}}
}

func grantLocationsBinding(name string) *rbacv1.ClusterRoleBinding {
	return &rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: "landfall:locations:grant:" + name}}
}

// Grant lets a tenant use Landfall. The tenant's members replace those of an
// earlier grant of that name; location workspaces add to the earlier ones.
func (w *Workspace) Grant(ctx context.Context, name string, tenant Tenant, locationWorkspaces []logicalcluster.Path) error {
	binders, writers, err := w.subjectsOf(ctx, tenant)
	if err != nil {
		return err
	}
	earlier, _, err := w.grantedIn(ctx, name)
	if err != nil {
		return err
	}
	var (
		others []*Workspace
		paths  []string
	)
	for _, path := range slices.Concat(earlier, locationWorkspaces) {
		other, err := w.openLocationWorkspace(ctx, path)
		if isHidden(err) && !slices.Contains(locationWorkspaces, path) {
			w.warnOfHidden(path, name)
			paths = append(paths, path.String())
			continue
		}
		if err != nil {
			return err
		}
		if !slices.Contains(paths, other.Path.String()) {
			others, paths = append(others, other), append(paths, other.Path.String())
		}
	}

	meta := grantBinding(name).ObjectMeta
	meta.Annotations = map[string]string{grantedInAnnotation: strings.Join(paths, " ")}
	if err := w.bindRole(ctx, meta, bindRole, binders); err != nil {
		return err
	}
	for _, other := range others {
		if err := other.bindRole(ctx, grantLocationsBinding(name).ObjectMeta, bindLocationsRole, binders); err != nil {
			return err
		}
	}
	if err := w.bindRole(ctx, grantPolicyBinding(name).ObjectMeta, tenantPolicyRole, writers); err != nil {
		return err
	}
	for _, writer := range writers {
		if err := w.awaitPolicy(ctx, writer); err != nil {
			return err
		}
	}
	return nil
}

// Revoke removes a grant wherever it was made. A name that no grant has had is an error.
func (w *Workspace) Revoke(ctx context.Context, name string) error {
	paths, found, err := w.grantedIn(ctx, name)
	if err != nil {
		return err
	}
	if found {
		err = w.NoteRemoval(ctx, revokedGrants, name)
	} else {
		err = w.checkRevoked(ctx, name)
	}
	if err != nil {
		return err
	}
	if err := w.remove(ctx, grantPolicyBinding(name)); err != nil {
		return err
	}
	for _, path := range paths {
		other, err := w.other(ctx, path)
		if isHidden(err) {
			w.warnOfHidden(path, name)
			continue
		}
		if err == nil {
			err = other.remove(ctx, grantLocationsBinding(name))
		}
		if err != nil {
			return err
		}
	}
	// This one goes last, since it lists the others.
	return w.remove(ctx, grantBinding(name))
}

func (w *Workspace) checkRevoked(ctx context.Context, name string) error {
	if revoked, err := w.WasRemoved(ctx, revokedGrants, name); revoked || err != nil {
		return err
	}
	return fmt.Errorf(`there is no grant %s: "kubectl get clusterrolebindings" in %s lists them as landfall:grant:NAME`, name, w.Path)
}

// warnOfHidden keeps a deleted location workspace from blocking changes to its grants.
func (w *Workspace) warnOfHidden(path logicalcluster.Path, grant string) {
	w.Progress("Warning: %s is gone or closed to you; if it exists, its %s is as it was", path, describe(grantLocationsBinding(grant)))
}

// grantedIn returns the location workspaces of a grant, and whether the grant exists.
func (w *Workspace) grantedIn(ctx context.Context, name string) ([]logicalcluster.Path, bool, error) {
	binding := grantBinding(name)
	if err := w.Get(ctx, client.ObjectKeyFromObject(binding), binding); apierrors.IsNotFound(err) {
		return nil, false, nil
	} else if err != nil {
		return nil, false, fmt.Errorf("reading the grant %s: %w", name, err)
	}
	var paths []logicalcluster.Path
	for path := range strings.FieldsSeq(binding.Annotations[grantedInAnnotation]) {
		paths = append(paths, logicalcluster.NewPath(path))
	}
	return paths, true, nil
}

func (w *Workspace) openLocationWorkspace(ctx context.Context, path logicalcluster.Path) (*Workspace, error) {
	other, err := w.other(ctx, path)
	if err != nil {
		return nil, err
	}
	if other.Cluster == w.Cluster {
		return nil, fmt.Errorf("%s is the provider workspace, whose Locations every tenant may use: drop it from --location-workspace", path)
	}
	if _, err = other.GetExport(ctx, provider.LocationsExport); apierrors.IsNotFound(err) {
		return nil, fmt.Errorf(`%s is not a location workspace: run "landfall install --location-workspace %[1]s" first`, path)
	}
	return other, err
}
