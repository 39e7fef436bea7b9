package setup

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kcp-dev/logicalcluster/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
)

// site is a workspace that an install would write in. Its Cluster is empty if it has yet to be created.
type site struct {
	kcp.WorkspaceInfo
	bindings []*kcp.Binding
}

// CheckInstall finds every mistake in an install's workspaces, and changes nothing.
// If path is empty, the provider workspace is the one that config points at.
func CheckInstall(ctx context.Context, config *rest.Config, path logicalcluster.Path, locationWorkspaces []logicalcluster.Path) error {
	home, err := findSite(ctx, config, path, nil)
	if err != nil {
		return err
	}
	if err := home.checkAsProvider(); err != nil {
		return err
	}
	earlier := []logicalcluster.Path{home.Path}
	for _, path := range locationWorkspaces {
		other, err := findSite(ctx, config, path, earlier)
		if err != nil {
			return err
		}
		if err := other.checkAsLocationsOf(home); err != nil {
			return err
		}
		earlier = append(earlier, path)
	}
	return nil
}

// findSite reads a workspace, or makes sure that it has a parent to be created in, which can be one of earlier.
func findSite(ctx context.Context, config *rest.Config, path logicalcluster.Path, earlier []logicalcluster.Path) (site, error) {
	if !path.Empty() {
		config = kcp.ConfigFor(config, path)
	}
	w, err := Open(ctx, config, nil)
	if err != nil {
		if parent, _ := path.Split(); isHidden(err) && slices.Contains(earlier, parent) {
			err = nil
		} else {
			_, err = openParent(ctx, config, path, err)
		}
		return site{WorkspaceInfo: kcp.WorkspaceInfo{Path: path}}, err
	}
	list, err := w.Bindings().List(ctx, metav1.ListOptions{})
	if err != nil {
		return site{}, fmt.Errorf("listing the APIBindings of %s: %w", w.Path, err)
	}
	found := site{WorkspaceInfo: w.WorkspaceInfo}
	for i := range list.Items {
		found.bindings = append(found.bindings, kcp.BindingFrom(&list.Items[i]))
	}
	return found, nil
}

func (s site) checkAsProvider() error {
	if err := s.checkBelongsTo(s); err != nil {
		return err
	}
	return s.checkIsNoTenant("name the provider workspace with --workspace")
}

func (s site) checkIsNoTenant(advice string) error {
	// Whatever else it has bound, a workspace that Landfall is installed in must stay open to upgrades.
	if slices.ContainsFunc(s.bindings, func(b *kcp.Binding) bool { return b.ExportName == provider.OperatorExport }) {
		return nil
	}
	if binding := s.boundBeyond(s, provider.PlacementExport, provider.WorkloadExport); binding != nil {
		return fmt.Errorf("the workspace %s is a tenant of the Landfall in %s: %s", s.Path, binding.ExportPath, advice)
	}
	return nil
}

func (s site) checkAsLocationsOf(home site) error {
	if s.Path == home.Path {
		return fmt.Errorf("%s is the provider workspace, which holds Locations already: drop it from --location-workspace", s.Path)
	}
	return cmp.Or(s.checkBelongsTo(home), s.checkIsNoTenant("its admin could change Locations there, so choose another"))
}

func (s site) checkBelongsTo(home site) error {
	if binding := s.boundBeyond(home, provider.OperatorExport); binding != nil {
		return fmt.Errorf("the workspace %s belongs to the provider workspace %s: choose another", s.Path, binding.ExportPath)
	}
	return nil
}

// boundBeyond returns a binding to one of some exports of any workspace but home, or nil.
func (s site) boundBeyond(home site, exports ...string) *kcp.Binding {
	for _, binding := range s.bindings {
		ofHome := binding.ExportCluster == home.Cluster
		if binding.ExportCluster == "" { // kcp has not found the export yet.
			ofHome = binding.ExportPath == home.Path
		}
		if !ofHome && slices.Contains(exports, binding.ExportName) {
			return binding
		}
	}
	return nil
}
