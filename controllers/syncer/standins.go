package syncer

import (
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/landfall-project/landfall/internal/check"
)

const (
	// standInIdle is longer than any check that may be using one.
	standInIdle  = 2 * check.MaxTimeout
	standInSweep = 15 * time.Second
	// standInPatience bounds the wait for the cluster to count a new quota, and the last sweep.
	standInPatience = 5 * time.Second
)

// standIns keeps an empty namespace on the cluster while checks need one: a cluster dry-runs nothing in a
// namespace that it lacks. It has the operator's labels and guardrails, and nothing of any tenant's, so all share it.
type standIns struct {
	caches *caches

	// turn guards the rest. It is held across calls to the cluster, so a check that waits for it can give up.
	turn *semaphore.Weighted
	// byPolicy has one for each policy digest that was in force lately.
	byPolicy map[string]*standIn
	// swept is true while the cluster has none but those. One can be left by a syncer that was killed.
	swept bool
}

type standIn struct {
	name    string
	used    time.Time
	guarded bool
}

func newStandIns(caches *caches) *standIns {
	return &standIns{caches: caches, turn: semaphore.NewWeighted(1), byPolicy: map[string]*standIn{}}
}

// get returns the name of one. With an error, the name is set if only the guardrails have failed.
func (p *standIns) get(ctx context.Context, s subject) (string, error) {
	if err := p.turn.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer p.turn.Release(1)
	client, current := p.caches.cluster.client, p.byPolicy[s.settings.policyDigest]
	present, err := client.StandIns(ctx)
	if err != nil {
		return "", err
	}
	if current == nil || !slices.Contains(present, current.name) {
		current, p.swept = &standIn{}, false // A create that fails may have been made.
		if current.name, err = client.CreateStandIn(ctx, s.settings.policy.Labels); err != nil {
			return "", err
		}
		p.byPolicy[s.settings.policyDigest] = current
	}
	if current.used = time.Now(); current.guarded {
		return current.name, nil
	}
	if err := sendGuardrails(ctx, s, current.name); err != nil {
		return current.name, err
	}
	// Admission ignores a quota until its controller has counted it.
	err = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, standInPatience, true, func(ctx context.Context) (bool, error) {
		quotas, err := client.Core.ResourceQuotas(current.name).List(ctx, metav1.ListOptions{})
		return err == nil && !slices.ContainsFunc(quotas.Items, func(quota corev1.ResourceQuota) bool { return len(quota.Status.Hard) < len(quota.Spec.Hard) }), err
	})
	if err != nil {
		return "", err
	}
	current.guarded = true
	return current.name, nil
}

// Run deletes those that are no longer used, and all when ctx ends.
func (p *standIns) Run(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-time.After(standInSweep):
			p.sweep(ctx, standInIdle)
		}
	}
	p.sweep(context.WithoutCancel(ctx), 0)
}

// sweep deletes those that have been idle for so long. With zero it is the last, which holds up no syncer that has made none.
func (p *standIns) sweep(ctx context.Context, idle time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, standInPatience)
	defer cancel()
	if p.turn.Acquire(ctx, 1) != nil {
		return
	}
	defer p.turn.Release(1)
	before := len(p.byPolicy)
	maps.DeleteFunc(p.byPolicy, func(_ string, s *standIn) bool { return time.Since(s.used) >= idle })
	p.swept = p.swept && len(p.byPolicy) == before
	if settings := p.caches.settings.Load(); p.swept || idle == 0 && before == 0 || settings == nil || settings.paused {
		return
	}
	var kept []string
	for _, s := range p.byPolicy {
		kept = append(kept, s.name)
	}
	err := p.caches.cluster.client.DeleteStandIns(ctx, kept)
	if p.swept = err == nil; err != nil {
		log.FromContext(ctx).V(1).Info("Cannot delete the namespaces that checks have used", "error", err.Error())
	}
}
