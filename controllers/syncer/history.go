package syncer

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/lru"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/pods"
	"github.com/landfall-project/landfall/internal/copies"
)

// historyLength times pods.MostHistoryBytes is 32 MiB.
const historyLength = 256

// history holds the revisions of Deployments that were applied last. An edit can take a
// template out of kcp before its ReplicaSet has a mirror, which "kubectl rollout undo" needs.
type history struct{ revisions *lru.Cache }

type historyKey struct {
	key
	revision workload.Revision
}

func newHistory() history { return history{lru.New(historyLength)} }

// add takes an object with every field, and ignores one that has no history.
func (h history) add(k key, revision workload.Revision, source *unstructured.Unstructured) {
	if k.kind != copies.DeploymentKind {
		return
	}
	if content := copies.Pack(source.Object); len(content) <= pods.MostHistoryBytes {
		h.revisions.Add(historyKey{k, revision}, content)
	}
}

// get returns nil for a revision that is not held.
func (h history) get(k key, revision workload.Revision) copies.Packed {
	held, _ := h.revisions.Get(historyKey{k, revision})
	content, _ := held.(copies.Packed)
	return content
}
