package setup

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kcp-dev/logicalcluster/v3"

	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
)

func TestWhereLandfallMayBeInstalled(t *testing.T) {
	at := func(cluster logicalcluster.Name, name string, bindings ...*kcp.Binding) site {
		return site{kcp.WorkspaceInfo{Cluster: cluster, Path: logicalcluster.NewPath("root:" + name)}, bindings}
	}
	to := func(s site, export string) *kcp.Binding {
		return &kcp.Binding{ExportCluster: s.Cluster, ExportPath: s.Path, ExportName: export}
	}
	home, rival, unborn := at("h", "home"), at("r", "rival"), at("", "unborn")
	const fine = "<nil>"
	for name, c := range map[string]struct {
		got  error
		want string
	}{
		"a new workspace":               {unborn.checkAsProvider(), fine},
		"one with other APIs":           {at("h", "home", to(rival, "widgets")).checkAsProvider(), fine},
		"a provider and its own tenant": {at("h", "home", to(home, provider.OperatorExport), to(home, provider.PlacementExport)).checkAsProvider(), fine},
		"a provider and a tenant":       {at("h", "home", to(home, provider.OperatorExport), to(rival, provider.PlacementExport)).checkAsProvider(), fine},
		"a tenant":                      {at("h", "home", to(rival, provider.PlacementExport)).checkAsProvider(), "tenant of the Landfall in root:rival"},
		"a tenant that is binding":      {at("h", "home", to(unborn, provider.WorkloadExport)).checkAsProvider(), "tenant of the Landfall in root:unborn"},
		"a location workspace":          {at("h", "home", to(rival, provider.OperatorExport)).checkAsProvider(), "belongs to the provider workspace root:rival"},

		"Locations in a new workspace": {at("", "premium").checkAsLocationsOf(unborn), fine},
		"Locations again":              {at("p", "premium", to(home, provider.OperatorExport)).checkAsLocationsOf(home), fine},
		"Locations in a tenant's":      {at("t", "shop", to(home, provider.PlacementExport)).checkAsLocationsOf(home), "tenant of the Landfall in root:home"},
		"Locations in the provider":    {unborn.checkAsLocationsOf(unborn), "is the provider workspace"},
		"another provider's Locations": {at("p", "premium", to(rival, provider.OperatorExport)).checkAsLocationsOf(unborn), "belongs to the provider workspace root:rival"},
	} {
		if !strings.Contains(fmt.Sprint(c.got), c.want) {
			t.Errorf("%s: got %v, want %q", name, c.got, c.want)
		}
	}
}
