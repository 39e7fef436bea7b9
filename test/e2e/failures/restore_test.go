package failures_test

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"sync/atomic"
	"testing"

	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func TestChangesThatNoWatchReportsAreRepaired(t *testing.T) {
	t.Parallel()
	provider, cluster := h.Shared(t), h.On(t, east)
	target := provider.JoinTarget(east, sandbox.JoinOptions{Resources: []string{"configmaps"}})
	var watches atomic.Int32
	h.Intercept(t, target.ClusterKubeconfig).Inject(func(w http.ResponseWriter, r *http.Request) bool {
		if !r.URL.Query().Has("watch") || path.Base(r.URL.Path) != "configmaps" {
			return false
		}
		watches.Add(1)
		w.Header().Set("Content-Type", "application/json")
		_ = http.NewResponseController(w).Flush() // The syncer may have gone.
		<-r.Context().Done()
		return true
	})
	tenant := provider.TenantOn(target.Start("--relist-interval=1s").Name)
	edited, lost := h.ConfigMap("edited"), h.ConfigMap("lost")
	editedCopy, lostCopy := tenant.Copy(target.Name, edited), tenant.Copy(target.Name, lost)
	tenant.Apply(configMap, edited.Name, "new")
	tenant.Apply(configMap, lost.Name, "new")
	tenant.AwaitPlacement(h.Ready, h.Counts(3, 0, 0))

	cluster.Patch(editedCopy, `{"data":{"value":"old"}}`)
	cluster.Delete(lostCopy)
	cluster.Await(editedCopy, h.Field("new", "data", "value"))
	cluster.Await(lostCopy, h.Field("new", "data", "value"))

	t.Log("Lists that find nothing wrong lead to no write")
	attempts := func() int { return cluster.Attempts(editedCopy) + cluster.Attempts(lostCopy) }
	versions, attempted, enough := tenant.AwaitRest(), attempts(), watches.Load()+2
	h.Eventually(t, "more lists", func(context.Context) error {
		if left := enough - watches.Load(); left > 0 {
			return fmt.Errorf("%d are to come", left)
		}
		return nil
	})
	equal(t, "the attempts", attempted, attempts())
	equal(t, "the versions in kcp", versions, tenant.Versions())
	tenant.AwaitPlacement(h.Ready, h.Counts(3, 0, 0))
}
