package assess

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
)

// Quota is one that a target imposes on a namespace.
type Quota struct {
	workload.Quota
	Namespace string
	// Stale is true if it may no longer be kept up to date.
	Stale bool
}

// quotas returns those of the namespaces that a target's items are in, by namespace.
func (v *view) quotas(target Target, uid types.UID) (quotas []Quota) {
	namespaces := make([]string, len(target.Items))
	for i, item := range target.Items {
		namespaces[i] = item.Object.Home()
	}
	slices.Sort(namespaces)
	for _, namespace := range slices.Compact(namespaces) {
		record := v.record(snapshot.NamespaceRef(namespace), uid)
		if record == nil || record.OnCluster == nil {
			continue
		}
		for _, quota := range record.OnCluster.Quotas {
			quotas = append(quotas, Quota{quota, namespace, target.Unreachable != nil || record.State != workload.StateSynced})
		}
	}
	return quotas
}
