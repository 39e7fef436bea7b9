package decide

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cached"
	"github.com/landfall-project/landfall/internal/health"
)

const (
	// quotaDelay gathers the changes of a rollout, in which each pod changes a quota's use.
	quotaDelay = 2 * time.Second
	// These are the limits of a record's schema. kcp would refuse the whole record past one.
	mostQuotas, mostQuotaScopes, longestQuotaScope, mostQuotaResources = 16, 16, 256, 100
)

// QuotaOf returns what a tenant may know of one of the operator's ResourceQuotas.
func QuotaOf(stored *corev1.ResourceQuota) *workload.Quota {
	quota := &workload.Quota{Name: stored.Name, Scopes: scopesOf(&stored.Spec)}
	for _, name := range atMost(slices.Sorted(maps.Keys(stored.Spec.Hard)), mostQuotaResources) {
		hard := stored.Spec.Hard[name]
		resource := workload.QuotaResource{Name: string(name), Hard: hard.String()}
		if used, counted := stored.Status.Used[name]; counted {
			resource.Used, resource.Full = used.String(), used.Cmp(hard) >= 0
		}
		quota.Resources = append(quota.Resources, resource)
	}
	return quota
}

func scopesOf(spec *corev1.ResourceQuotaSpec) (scopes []string) {
	for _, scope := range spec.Scopes {
		scopes = append(scopes, string(scope))
	}
	for _, term := range cmp.Or(spec.ScopeSelector, &corev1.ScopeSelector{}).MatchExpressions {
		text := string(term.ScopeName)
		if term.Operator != corev1.ScopeSelectorOpExists {
			text += " " + string(term.Operator)
		}
		if len(term.Values) > 0 {
			text += " (" + strings.Join(term.Values, ", ") + ")"
		}
		scopes = append(scopes, fmt.Sprintf("%.*s", longestQuotaScope, text))
	}
	return atMost(scopes, mostQuotaScopes)
}

func atMost[T any](list []T, limit int) []T { return list[:min(len(list), limit)] }

// WithQuotas completes a namespace's final decision with its quotas. They go into any write of the record.
// A change to them alone waits for quotaDelay, and for the turn that reserveTurn gives the workspace.
// While they are not known, the record keeps those that it has.
func (d Decision) WithQuotas(current cached.Value[[]workload.Quota], now time.Time, reserveTurn func() time.Duration) Decision {
	// A turn is kept until it comes, even if the change is undone, so a namespace never holds two.
	hasTurn := !d.Retry.quotasDue.IsZero()
	isDue := hasTurn && !now.Before(d.Retry.quotasDue)
	if isDue {
		d.Retry.quotasDue = time.Time{}
	}
	if next, differs := d.showing(current); differs {
		if _, writesAnyway := d.Status(now); writesAnyway || isDue {
			d = next
		} else if !hasTurn {
			d.Retry.quotasDue = now.Add(max(quotaDelay, reserveTurn()))
		}
	}
	if d.Retry.quotasDue.IsZero() {
		return d
	}
	return d.Requeue(d.Retry.quotasDue.Sub(now))
}

// showing returns the decision with those quotas in its record, if that is to have other ones than now.
func (d Decision) showing(current cached.Value[[]workload.Quota]) (_ Decision, differs bool) {
	quotas, known := current.Get()
	if !known || d.Record != WriteRecord || d.Result.Health == nil {
		return d, false
	}
	report := health.Report{Health: *d.Result.Health}
	if len(quotas) > 0 {
		byName := slices.SortedFunc(slices.Values(quotas), func(a, b workload.Quota) int { return cmp.Compare(a.Name, b.Name) })
		report.OnCluster = &workload.OnCluster{Quotas: atMost(byName, mostQuotas)}
	}
	return d.WithReport(report), !equality.Semantic.DeepEqual(report.OnCluster, d.Previous().OnCluster)
}
