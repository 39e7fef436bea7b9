package forecast

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/check"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/health"
	"github.com/landfall-project/landfall/report"
)

// Trial is what the dry runs of one object have shown.
type Trial struct {
	check.Result
	// Source is the object. Change is nil unless the cluster has taken it by itself.
	Source *unstructured.Unstructured
	Change *Change
	// Made are as the cluster has taken them, or have a Refusal.
	Made []Made
}

// Together says what the cluster would make of each object after those before it: a dry run
// takes no port and uses up no quota, and frees neither. pods and quotas are the namespace's.
func Together(trials []Trial, quotas []corev1.ResourceQuota, pods []unstructured.Unstructured) []check.Result {
	var (
		room    = room{quotas: quotas, added: usage{}}
		results = make([]check.Result, len(trials))
		own     = make([]usage, len(trials))
		demands = make([][]demand, len(trials))
	)
	// What is refused is tried again, and so finds the room that a later object makes.
	for i, trial := range trials {
		if results[i] = trial.Result; trial.Change != nil {
			own[i] = trial.Change.usage()
			room.added.add(takeFreed(own[i]), 1)
		}
		for _, made := range trial.Made {
			demands[i] = append(demands[i], made.demand(pods))
			room.added.add(takeFreed(demands[i][len(demands[i])-1].lasting), 1)
		}
	}
	ports := map[int32]string{}
	for i, trial := range trials {
		if trial.Change == nil {
			results[i] = awaitingPort(trial, trials)
		} else if failure := room.admit(*trial.Change, own[i], ports); failure != nil {
			results[i].Error, results[i].Health, demands[i] = failure, nil, nil
		}
		for j, demand := range demands[i] {
			if message := room.refuses(trial.Made[j], demand.lasting); message == "" {
				room.added.add(demand.lasting, 1)
			} else {
				results[i].Health = cmp.Or(results[i].Health, health.PodsRefused(message))
			}
		}
	}
	// A rollout may have to wait for all the others.
	for i, trial := range trials {
		for j, demand := range demands[i] {
			for _, peak := range demand.peaks {
				if takeFreed(peak); results[i].Health == nil && room.refuses(trial.Made[j], peak) != "" {
					results[i].Health = health.PodsRefused("its rollout must start a pod before it stops one: " + room.refuses(trial.Made[j], peak))
				}
			}
		}
	}
	return results
}

// awaitingPort takes back the refusal of a node port that another Service gives up. The cluster has looked no further.
func awaitingPort(trial Trial, trials []Trial) check.Result {
	if trial.Error == nil || trial.Error.Reason != workload.ReasonConflict || trial.Source == nil || trial.Source.GroupVersionKind().GroupKind() != copies.ServiceKind {
		return trial.Result
	}
	for _, other := range trials {
		for _, port := range nodePortsOf(trial.Source) {
			if other.Change != nil && other.Change.frees(port.number) && strings.Contains(trial.Error.Message, port.field) {
				return check.Result{Unchecked: fmt.Sprintf("it cannot be tried until the Service %s has given up the port %d", other.Change.Applied.GetName(), port.number)}
			}
		}
	}
	return trial.Result
}

// room is a namespace's quotas, and what the objects so far have added to their usage.
type room struct {
	quotas []corev1.ResourceQuota
	added  usage
}

// admit enters a copy itself, or says why the cluster would refuse it.
func (r room) admit(c Change, more usage, ports map[int32]string) (failure *workload.SyncError) {
	operation := Operation(c.IsNew)
	if cause := c.takePorts(ports); cause != nil {
		failure = report.NewError(operation, workload.ReasonConflict, cause.Field+": "+cause.Message)
		failure.Causes = []workload.Cause{*cause}
	} else if quota, message := r.exceeded(more, ""); quota != "" {
		failure = report.NewError(operation, workload.ReasonQuotaExceeded, message)
		failure.Refuser = quota
	} else {
		r.added.add(more, 1)
	}
	return failure
}

// Operation returns what an apply is to an object.
func Operation(isNew bool) workload.Operation {
	if isNew {
		return workload.OperationCreate
	}
	return workload.OperationUpdate
}

// refuses says why pods or claims would find no room. A dry run's refusal stands unless its sum can be done again.
func (r room) refuses(made Made, more usage) (message string) {
	var refuser string
	if made.Refusal != nil {
		refuser = made.Refusal.Refuser
		if len(requestedIn(made.Refusal.Message)) == 0 || !slices.ContainsFunc(r.quotas, func(q corev1.ResourceQuota) bool { return q.Name == refuser }) {
			return made.Refusal.Message
		}
	}
	_, message = r.exceeded(more, refuser)
	return message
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

// exceeded returns the first quota that has no room for more, and words like a cluster's.
// One with scopes counts only if it is the refuser, and so is known to apply.
func (r room) exceeded(more usage, refuser string) (quota, message string) {
	for _, q := range r.quotas {
		if q.Name != refuser && (len(q.Spec.Scopes) > 0 || q.Spec.ScopeSelector != nil) {
			continue
		}
		used, after := usage{}, usage{}
		used.add(usage(q.Status.Used), 1)
		used.add(r.added, 1)
		after.add(used, 1)
		after.add(more, 1)
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(more)), func(name corev1.ResourceName) bool {
			limit, limited := q.Spec.Hard[name]
			return !limited || limit.Cmp(after[name]) >= 0
		})
		if len(names) > 0 {
			return q.Name, fmt.Sprintf("quota %q is exceeded: requested: %s, used with the other objects: %s, limited: %s",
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
