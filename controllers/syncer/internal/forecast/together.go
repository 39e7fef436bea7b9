package forecast

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/check"
	"github.com/landfall-project/landfall/internal/health"
	"github.com/landfall-project/landfall/report"
)

// Trial is what the dry runs of one object have shown.
type Trial struct {
	check.Result
	// Change is nil unless the cluster has taken the object by itself.
	Change *Change
	// Admitted are as the cluster has taken them. Displacing were refused only by a quota that those they replace are using.
	Admitted, Displacing []Made
}

// Together refuses what the cluster has taken by itself, and would not take after those before it: a
// dry run takes no port, and uses up no quota. pods and quotas are the namespace's.
func Together(trials []Trial, quotas []corev1.ResourceQuota, pods []unstructured.Unstructured) []check.Result {
	added, ports := usage{}, map[int32]string{}
	own, made := make([]usage, len(trials)), make([]usage, len(trials))
	for i, trial := range trials {
		if trial.Change == nil {
			continue
		}
		own[i], made[i] = trial.Change.usage(), usage{}
		for _, m := range trial.Admitted {
			made[i].add(m.usage(pods, true), 1)
		}
		for _, m := range trial.Displacing {
			made[i].add(m.usage(pods, false), 1)
		}
		// What is refused is tried again, and so finds the room that a later object makes.
		added.add(takeFreed(own[i]), 1)
		added.add(takeFreed(made[i]), 1)
	}

	results := make([]check.Result, len(trials))
	for i, trial := range trials {
		results[i] = trial.Result
		if trial.Change == nil {
			continue
		}
		operation := map[bool]workload.Operation{true: workload.OperationCreate, false: workload.OperationUpdate}[trial.Change.IsNew]
		if cause := trial.Change.takePorts(ports); cause != nil {
			results[i].Error = report.NewError(operation, workload.ReasonConflict, cause.Field+": "+cause.Message)
			results[i].Error.Causes = []workload.Cause{*cause}
		} else if quota, message := exceeded(quotas, added, own[i]); quota != "" {
			results[i].Error = report.NewError(operation, workload.ReasonQuotaExceeded, message)
			results[i].Error.Refuser = quota
		}
		if results[i].Error != nil {
			results[i].Health = nil
			continue
		}
		added.add(own[i], 1)
		if quota, message := exceeded(quotas, added, made[i]); quota == "" {
			added.add(made[i], 1)
		} else if results[i].Health == nil {
			results[i].Health = health.PodsRefused(message)
		}
	}
	return results
}

// takeFreed moves the negative amounts out of a usage, and drops those of zero.
func takeFreed(u usage) usage {
	freed := usage{}
	for name, amount := range u {
		if amount.Sign() <= 0 {
			freed[name] = amount
			delete(u, name)
		}
	}
	return freed
}

// takePorts enters a Service's new node ports by its name, unless another has one of them.
func (c Change) takePorts(taken map[int32]string) *workload.Cause {
	ports := c.newNodePorts()
	for _, port := range ports {
		if other := taken[port.number]; other != "" {
			return &workload.Cause{Field: port.field, Type: metav1.CauseTypeFieldValueInvalid, Message: fmt.Sprintf("the Service %s asks for the port %d too", other, port.number)}
		}
	}
	for _, port := range ports {
		taken[port.number] = c.Applied.GetName()
	}
	return nil
}

// exceeded returns the first quota that has no room for more, and words like a cluster's. Those with scopes are left to the dry runs.
func exceeded(quotas []corev1.ResourceQuota, added, more usage) (quota, message string) {
	for _, q := range quotas {
		if len(q.Spec.Scopes) > 0 || q.Spec.ScopeSelector != nil {
			continue
		}
		used, after := usage{}, usage{}
		used.add(usage(q.Status.Used), 1)
		used.add(added, 1)
		after.add(used, 1)
		after.add(more, 1)
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(more)), func(name corev1.ResourceName) bool {
			limit, limited := q.Spec.Hard[name]
			return !limited || limit.Cmp(after[name]) >= 0
		})
		if len(names) > 0 {
			return q.Name, fmt.Sprintf("quota %q is exceeded: requested: %s, used with the objects before it: %s, limited: %s",
				q.Name, more.format(names), used.format(names), usage(q.Spec.Hard).format(names))
		}
	}
	return "", ""
}

func (u usage) format(names []corev1.ResourceName) string {
	parts := make([]string, len(names))
	for i, name := range names {
		amount := u[name]
		parts[i] = string(name) + "=" + amount.String()
	}
	return strings.Join(parts, ",")
}
