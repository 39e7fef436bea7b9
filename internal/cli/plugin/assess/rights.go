package assess

import (
	"fmt"
	"slices"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
)

// RightsWarning starts the plugin's own warning. No record can have it, since syncers cannot read bindings.
const RightsWarning = "RBAC: "

// withRights adds a warning for each binding that names the account of an item's pods.
func (v *view) withRights(item Item) Item {
	account, known := v.Accounts[item.Object]
	if !known || item.Deleting || item.State == workload.StateRetained {
		return item
	}
	item.Warnings = slices.Concat(item.Warnings, rightsWarnings(account, v.Bindings))
	return item
}

func rightsWarnings(account snapshot.Account, bindings []*snapshot.Binding) (warnings []string) {
	for _, b := range bindings {
		if !b.Skipped && b.Names(account) {
			warnings = append(warnings, fmt.Sprintf(RightsWarning+
				"%s gives %s to its ServiceAccount %s, but is not synced, so its pods will not have those rights on the cluster: "+
				"ask the operator to grant them there, and then annotate the binding %s=true", b.Ref, b.Role, account.Name, workload.SkipAnnotation))
		}
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}
