package outages_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func awaitProbe(t *testing.T, daemon *sandbox.Daemon, path string, want int) {
	t.Helper()
	h.Eventually(t, daemon.Name()+"'s "+path, func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, daemon.URL+path, http.NoBody)
		h.Check(t, err)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		if _ = response.Body.Close(); response.StatusCode != want {
			return fmt.Errorf("it is %d, want %d", response.StatusCode, want)
		}
		return nil
	})
}

// It kills servers that all tests share, so it is not parallel.
func TestShortOutagesChangeNothing(t *testing.T) {
	operator, hub, syncer, apiServer := h.Shared(t), h.Box.Hub, h.Box.Syncers[east], h.Box.Clusters[east].APIServer
	tenant := greenTenant(operator, east)
	before, history := tenant.AwaitRest(settings), tenant.Watch(sandbox.DefaultPlacement)

	t.Log("The cluster is down")
	apiServer.Kill()
	awaitLog(t, syncer.Process, "Cannot reach the cluster")
	staysStill(t, history, 2*heartbeat)
	awaitProbe(t, syncer, "/healthz", http.StatusOK)
	restart(t, apiServer)
	awaitHeartbeats(operator, east)
	wantUpdates(t, history)

	t.Log("kcp is down, and the other syncer starts meanwhile")
	h.Box.KCP.Kill()
	late := h.Box.Syncers[west]
	late.Kill()
	h.Check(t, late.Start())
	awaitLog(t, late.Process, "Cannot run; trying again")
	awaitProbe(t, late, "/readyz", http.StatusInternalServerError)
	for _, daemon := range []*sandbox.Daemon{hub, syncer, late} {
		awaitProbe(t, daemon, "/healthz", http.StatusOK)
	}
	restart(t, h.Box.KCP.Process)
	awaitProbe(t, late, "/readyz", http.StatusOK)
	awaitHeartbeats(operator, east)
	wantUpdates(t, history)

	t.Log("The syncer and the hub are dead")
	syncer.Kill()
	staysStill(t, history, 3*heartbeat)
	hub.Kill()
	restart(t, hub.Process, syncer.Process)
	if diff := cmp.Diff(before, tenant.AwaitRest(settings)); diff != "" {
		t.Errorf("the workspace was written to:\n%s", diff)
	}
	wantUpdates(t, history)
	if names := deletes(t, h.Box.Targets[east]); len(names) > 0 {
		t.Errorf("the syncer deleted %v", names)
	}

	t.Log("An edit is pending while the syncer is dead, even within the grace period")
	syncer.Kill()
	tenant.Apply(configMap, settings.Name, "second")
	tenant.AwaitPlacement(h.Counts(1, 1, 0), h.Condition(scheduling.ConditionReady, metav1.ConditionUnknown, scheduling.ReasonPending))
	restart(t, syncer.Process)
	tenant.AwaitPlacement(h.Ready, h.Counts(2, 0, 0))
	h.Check(t, h.Field("second", "data", "value")(h.On(t, east).Get(tenant.Copy(east, settings))))
}
