package syncer

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/cached"
)

const (
	resourceQuotaKind = "ResourceQuota"
	// These bound the writes of a workspace's records that tell only of quotas.
	quotaWritesPerSecond, quotaWritesAtOnce = 1, 20
)

// quotaOf returns nil for a guardrail of another kind.
func quotaOf(object client.Object) *workload.Quota {
	var stored corev1.ResourceQuota
	whole, isWhole := object.(*unstructured.Unstructured)
	if !isWhole || whole.GetKind() != resourceQuotaKind || runtime.DefaultUnstructuredConverter.FromUnstructured(whole.Object, &stored) != nil {
		return nil
	}
	return decide.QuotaOf(&stored)
}

// withQuotas has a namespace's record show the operator's ResourceQuotas in it.
func withQuotas(limit *workspaceRateLimiter, s subject, d decide.Decision) decide.Decision {
	now, guardrails := time.Now(), s.caches.cluster.guardrails[resourceQuotaKind].ReadAll("", s.clusterNamespace)
	current := cached.Map(guardrails, func(byName map[string]*guardrail) (quotas []workload.Quota) {
		for _, g := range byName {
			if g.quota != nil {
				quotas = append(quotas, *g.quota)
			}
		}
		return quotas
	})
	return d.WithQuotas(current, now, func() time.Duration { return limit.of(s.workspace, now).ReserveN(now, 1).DelayFrom(now) })
}
