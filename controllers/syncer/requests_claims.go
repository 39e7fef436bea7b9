package syncer

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/log"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/internal/requests"
)

// A claim that its tenant wants deleted is marked on the cluster, then leaves its namespace's
// record, and only then is deleted. Killed at any point, the syncer takes no volume for lost.

func acceptClaimDelete(ctx context.Context, s subject, name string) api.RequestStatus {
	claim, known := s.volumeClaim(name).Get()
	switch {
	case !known:
		return api.RequestStatus{}
	case claim != nil && claim.IsCopy:
		return requests.Failed(workload.ReasonInvalid, "the claim %s is a copy of your own: delete that with kubectl", name)
	case claim == nil || !claim.OfStatefulSet && !s.listsClaim(name):
		return requests.Failed(api.ReasonNotFound, "no StatefulSet has made a claim of that name in the namespace %s on %s", s.namespace, s.caches.target.Name)
	}
	// The cluster would keep the claim for as long as that pod runs, and then destroy the data with no warning.
	switch inUse, err := s.caches.cluster.client.ClaimIsInUse(ctx, s.clusterNamespace, name); {
	case err != nil:
		return clusterFailure(ctx, s.redactor(), err)
	case inUse:
		return requests.Failed(workload.ReasonConflict, "a pod still uses the claim: scale its StatefulSet down, or delete it, and wait until that pod has gone")
	}
	return api.RequestStatus{Phase: api.PhaseAccepted, Deletes: []api.Deletion{{Name: name, UID: claim.UID}}}
}

// listsClaim reports whether a StatefulSet's record does.
func (s subject) listsClaim(name string) bool {
	for _, record := range s.home.shard.records.List(s.workspace, s.namespace) {
		if made := record.Status.OnCluster; made != nil && slices.ContainsFunc(made.Claims, func(claim workload.MadeClaim) bool { return claim.Name == name }) {
			return true
		}
	}
	return false
}

// discardClaim is the request's part. It is done once the namespace's reconciler has done the rest.
func discardClaim(ctx context.Context, s subject, object api.Deletion) (done bool, err error) {
	switch claim, known := s.volumeClaim(object.Name).Get(); {
	case !known:
		return false, nil
	case claim == nil || claim.UID != object.UID:
		return true, nil
	case claim.Discarded:
		return false, nil
	default:
		return false, s.caches.cluster.client.DiscardClaim(ctx, s.clusterNamespace, object)
	}
}

// deleteDiscarded reports whether it has dealt with all the claims. One that the cluster
// refuses to delete loses its mark, or it would go whenever that refusal ended.
func deleteDiscarded(ctx context.Context, s subject, claims map[string]*decide.VolumeClaim) (done bool) {
	done = true
	for name, claim := range claims {
		err := s.caches.cluster.client.DeleteDiscardedClaim(ctx, s.clusterNamespace, name, claim)
		if err != nil {
			log.FromContext(ctx).Info("Cannot delete a claim at its tenant's request", "claim", name, "error", s.redactor().forOperator(err))
		}
		if isRefusal(err) {
			err = s.caches.cluster.client.KeepClaim(ctx, s.clusterNamespace, api.Deletion{Name: name, UID: claim.UID})
		}
		done = done && err == nil
	}
	return done
}
