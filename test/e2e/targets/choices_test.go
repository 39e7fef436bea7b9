package targets_test

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/google/go-cmp/cmp"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/render"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

// wantLocations compares the Locations that a tenant is offered in one workspace.
func wantLocations(tenant *h.Tenant, workspace string, want ...render.Location) {
	tenant.T.Helper()
	var document render.LocationsDocument
	h.Check(tenant.T, json.Unmarshal([]byte(tenant.Kubectl("placement", "locations", "-o", "json", "--timeout=45s")), &document))
	got := slices.DeleteFunc(document.Locations, func(location render.Location) bool { return location.Workspace != workspace })
	if diff := cmp.Diff(want, got); diff != "" {
		tenant.T.Errorf("the Locations of %s (-want +got):\n%s", workspace, diff)
	}
}

// hasQuota checks that a namespace's record shows the quota of that name, and no other.
func hasQuota(name string, resources ...workload.QuotaResource) h.RecordCheck {
	return func(record *workload.RecordStatus) error {
		if diff := cmp.Diff(&workload.OnCluster{Quotas: []workload.Quota{{Name: name, Resources: resources}}}, record.OnCluster); diff != "" {
			return fmt.Errorf("its quotas (-want +got):\n%s", diff)
		}
		return nil
	}
}
