package syncer

import (
	"context"
	"crypto/hpke"
	"errors"
	"slices"
	"time"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/internal/check"
	"github.com/landfall-project/landfall/internal/requests"
)

// These bound one workspace's checks. A request counts as one, and so does each object, and each bytesPerCheck of them.
const checksPerSecond, checksAtOnce, bytesPerCheck = 50, 2500, 8 << 10

// checkAnswerer opens CheckRequests, and seals their answers.
type checkAnswerer struct {
	key      hpke.PrivateKey
	limiter  *workspaceRateLimiter
	standIns *standIns
}

func newCheckAnswerer(caches *caches) (*checkAnswerer, error) {
	key, err := requests.NewKey()
	return &checkAnswerer{key, newWorkspaceRateLimiter(checksPerSecond, checksAtOnce), newStandIns(caches)}, err
}

// answer returns the zero status while it waits for a cache. s is the namespace that the request is about.
func (a *checkAnswerer) answer(ctx context.Context, s subject, request *api.CheckRequest) api.RequestStatus {
	about, now := requests.SubjectOf(request), time.Now()
	stored, known := s.home.namespace(s.namespace).Get()
	limiter := a.limiter.of(s.workspace, now)
	switch {
	case !known, s.secretsLoading():
		return api.RequestStatus{}
	case !limiter.AllowN(now, 1):
		return requests.Failed(scheduling.ReasonTooManyRequests, "this workspace has checked more than %d objects a second: try again shortly", checksPerSecond)
	case about.IsNew && stored != nil:
		return requests.Failed(workload.ReasonForbidden, "the namespace %s exists, so a request about it must be made in it", s.namespace)
	case request.Spec.Sealed == nil:
		greeting := check.Greeting{Target: s.caches.target.Name, PublicKey: a.key.PublicKey().Bytes()}
		greeting.Active = s.home.activeTargets(s.proposedNamespace(check.Namespace{Name: about.Name, Labels: about.Added}).Labels)
		return sealedStatus(check.SealReply(greeting, request.Spec.PublicKey))
	}
	question, size, err := check.OpenQuestion(a.key, request.Spec.PublicKey, request.Spec.Sealed)
	limiter.ReserveN(now, len(question.Objects)+size/bytesPerCheck)
	switch {
	case errors.Is(err, check.ErrTooLarge):
		return sealedStatus(nil, err)
	case err != nil, slices.Contains(question.Objects, nil):
		return requests.Failed(api.ReasonExpired, "the syncer of %s cannot read the objects, and may have restarted: try again", s.caches.target.Name)
	}
	ctx, cancel := context.WithTimeout(ctx, min(question.Timeout, check.MaxTimeout))
	defer cancel()
	return sealedStatus(check.SealReply(newChecker(s, about, question, a.standIns).run(ctx), request.Spec.PublicKey))
}

func sealedStatus(sealed []byte, err error) api.RequestStatus {
	switch {
	case errors.Is(err, check.ErrTooLarge):
		return requests.Failed(workload.ReasonTooLarge, "%v", err)
	case err != nil:
		return requests.Failed(workload.ReasonInvalid, "spec.publicKey: %v", err)
	}
	return api.RequestStatus{Phase: api.PhaseSucceeded, Sealed: sealed}
}

// activeTargets names those of a namespace that has these labels.
func (w *workspace) activeTargets(namespaceLabels map[string]string) (names []string) {
	routes := w.routes()
	for _, p := range w.shard.placements.List(w.name, "") {
		for _, target := range p.Status.Targets {
			if routes.Assign(target.UID, namespaceLabels).Active {
				names = append(names, target.Name)
			}
		}
	}
	return names
}
