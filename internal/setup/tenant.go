package setup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kcp-dev/logicalcluster/v3"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/landfall-project/landfall/internal/provider"
)

// Tenant is who a grant is for.
type Tenant struct {
	Users  []string
	Groups []string
	// ServiceAccounts are each WORKSPACE/NAMESPACE/NAME.
	ServiceAccounts []string
}

// validate refuses members that would include the hub or a syncer: with a
// tenant's rights, a syncer could rewrite the workloads placed on it.
func (t Tenant) validate(providerCluster logicalcluster.Name) error {
	if len(t.Users)+len(t.Groups)+len(t.ServiceAccounts) == 0 {
		return errors.New("the grant is for no one: pass --user, --group or --service-account")
	}
	if slices.Contains(t.Users, "") || slices.Contains(t.Groups, "") {
		return errors.New("--user and --group each need a name")
	}
	for _, name := range t.Users {
		if strings.HasPrefix(name, "system:serviceaccount:") || strings.HasPrefix(name, "system:kcp:serviceaccount:") {
			return fmt.Errorf("%s is a ServiceAccount, and releases of kcp name those differently: pass --service-account WORKSPACE/NAMESPACE/NAME", name)
		}
		if name == "system:anonymous" {
			return fmt.Errorf("kcp gives the name %s to other workspaces' ServiceAccounts: name the tenant's own users", name)
		}
	}
	for _, name := range t.Groups {
		namespace, ofAccounts := strings.CutPrefix(name, "system:serviceaccounts:")
		if name == authenticated || name == "system:serviceaccounts" || name == "system:cluster:"+providerCluster.String() ||
			ofAccounts && isOwnNamespace(namespace) {
			return fmt.Errorf("the group %s includes Landfall's own accounts, so a syncer could change tenants' workloads: name the tenant's own users or groups", name)
		}
	}
	return nil
}

func isOwnNamespace(name string) bool {
	return name == provider.HubNamespace || strings.HasPrefix(name, provider.TargetPrefix)
}

func parseAccount(text string) (logicalcluster.Path, account, error) {
	parts := strings.Split(text, "/")
	if len(parts) != 3 || !logicalcluster.NewPath(parts[0]).IsValid() ||
		len(validation.IsDNS1123Label(parts[1])) > 0 || len(validation.IsDNS1123Subdomain(parts[2])) > 0 {
		return logicalcluster.Path{}, account{}, fmt.Errorf("%q names no ServiceAccount: write WORKSPACE/NAMESPACE/NAME, such as root:shop/ci/deployer", text)
	}
	if isOwnNamespace(parts[1]) {
		return logicalcluster.Path{}, account{}, fmt.Errorf("the namespace %s is for Landfall's own accounts: name one of the tenant's", parts[1])
	}
	return logicalcluster.NewPath(parts[0]), account{namespace: parts[1], name: parts[2]}, nil
}

// subjectsOf returns who may bind the exports, and who may write under their
// policy. ServiceAccounts only write: older kcp lets none bind another workspace's export.
func (w *Workspace) subjectsOf(ctx context.Context, tenant Tenant) (binders, writers []rbacv1.Subject, err error) {
	if err := tenant.validate(w.Cluster); err != nil {
		return nil, nil, err
	}
	for _, name := range tenant.Users {
		binders = append(binders, user(name))
	}
	for _, name := range tenant.Groups {
		binders = append(binders, group(name))
	}
	for _, binder := range binders {
		writers = append(writers, inPolicy(binder))
	}
	for _, text := range tenant.ServiceAccounts {
		path, a, err := parseAccount(text)
		if err != nil {
			return nil, nil, err
		}
		home, err := w.ClusterOf(ctx, path)
		if err != nil {
			return nil, nil, err
		}
		writers = append(writers, accountInPolicy(home, a)...)
	}
	return binders, writers, nil
}

// ClusterOf returns the logical cluster of a tenant's workspace. An operator
// who may not look into that workspace can give the name in place of the path.
func (w *Workspace) ClusterOf(ctx context.Context, path logicalcluster.Path) (logicalcluster.Name, error) {
	if name, isName := path.Name(); isName {
		return name, nil
	}
	other, err := w.other(ctx, path)
	if err != nil {
		return "", fmt.Errorf("%w; or give the Workspace's spec.cluster in place of its path, which needs no rights there", err)
	}
	return other.Cluster, nil
}
