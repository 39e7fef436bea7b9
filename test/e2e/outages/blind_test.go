package outages_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

var viewIncomplete = h.Condition(scheduling.ConditionReady, metav1.ConditionUnknown, scheduling.ReasonViewIncomplete)

// interceptedProvider returns a provider whose hub reaches kcp through a proxy.
func interceptedProvider(t *testing.T) (*h.Provider, *h.Proxy) {
	t.Helper()
	operator := h.NewProvider(t, shortGrace)
	operator.Hub.Kill()
	proxy := h.InterceptAll(t, operator.HubKubeconfig)
	restart(t, operator.Hub.Process)
	return operator, proxy
}

// unserved answers as newer kcp does for a resource that a shard does not serve yet.
func unserved(resource, apiVersion, kind string) h.Fault {
	return func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodGet || path.Base(r.URL.Path) != resource {
			return false
		}
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Query().Has("watch") {
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		} else {
			_, _ = fmt.Fprintf(w, `{"apiVersion":%q,"kind":"%sList","metadata":{},"items":[]}`, apiVersion, kind)
		}
		return true
	}
}

func refuseUpdates(w http.ResponseWriter, r *http.Request) bool {
	refused := r.Method == http.MethodPut && strings.HasPrefix(r.URL.Path, "/services/")
	if refused {
		w.WriteHeader(http.StatusForbidden)
	}
	return refused
}

func targetReady(status metav1.ConditionStatus, reason string) func(*workload.SyncTarget) error {
	return func(stored *workload.SyncTarget) error {
		return h.HasCondition(stored.Status.Conditions, workload.SyncTargetReady, status, reason)
	}
}

// awaitConnected waits until a daemon's probe and its metric both say whether it can work.
func awaitConnected(t *testing.T, daemon *sandbox.Daemon, metric string, connected bool) {
	t.Helper()
	code, sample := http.StatusInternalServerError, "\n"+metric+" 0\n"
	if connected {
		code, sample = http.StatusOK, "\n"+metric+" 1\n"
	}
	awaitProbe(t, daemon, "/readyz", code)
	h.Eventually(t, metric, func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, daemon.URL+"/metrics", http.NoBody)
		h.Check(t, err)
		response, err := http.DefaultClient.Do(request)
		h.Check(t, err)
		defer func() { _ = response.Body.Close() }()
		body, err := io.ReadAll(response.Body)
		h.Check(t, err)
		return h.Says(string(body), sample)
	})
}

func TestASyncerThatCannotReadLeavesNoReady(t *testing.T) {
	t.Parallel()
	operator := h.NewProvider(t, shortGrace)
	target := join(operator, east)
	kcp := h.InterceptAll(t, target.Kubeconfig)
	target.Start()
	tenant := greenTenant(operator, target.Name)

	for reason, fault := range map[string]h.Fault{
		"a kind is not served":      unserved("configmaps", "v1", "ConfigMap"),
		"it sees no workspace":      h.Hide(map[string]string{"apibindings": ""}),
		"it cannot update a record": refuseUpdates,
	} {
		t.Log(reason)
		kcp.Restart(fault)
		// The repair of this changes the record, and not the revision.
		h.On(t, east).Delete(tenant.Copy(target.Name, settings))
		tenant.AwaitPlacement(h.Condition(scheduling.ConditionReady, metav1.ConditionUnknown, scheduling.ReasonTargetSilent, "cannot read this workspace"))
		operator.AwaitTarget(target.Name, targetReady(metav1.ConditionFalse, provider.ReasonCutOff))
		awaitConnected(t, target.Syncer, "landfall_syncer_connected", false)

		kcp.Restart(nil)
		h.On(t, east).Await(tenant.Copy(target.Name, settings))
		tenant.AwaitPlacement(h.Ready)
		operator.AwaitTarget(target.Name, targetReady(metav1.ConditionTrue, ""))
		awaitConnected(t, target.Syncer, "landfall_syncer_connected", true)
	}
	editAndAwait(tenant, target.Name)
}

func TestAHubThatCannotReadLeavesNoReady(t *testing.T) {
	t.Parallel()
	operator, kcp := interceptedProvider(t)
	target := join(operator, east).Start()
	tenant := greenTenant(operator, target.Name)

	t.Log("Placements are not served")
	history := tenant.Watch(sandbox.DefaultPlacement)
	kcp.Restart(unserved("placements", scheduling.GroupVersion.String(), "Placement"))
	staysStill(t, history, grace/2)
	tenant.AwaitPlacement(viewIncomplete, h.Roles(target.Name+"=Active"))
	awaitConnected(t, operator.Hub, "landfall_hub_connected", false)
	kcp.Restart(nil)
	tenant.AwaitPlacement(h.Ready)
	awaitConnected(t, operator.Hub, "landfall_hub_connected", true)
	wantUpdates(t, history, "Unknown/ViewIncomplete", "True/AsExpected")

	t.Log("A hub starts, and Locations are not served")
	operator.Hub.Kill()
	kcp.Restart(unserved("locations", scheduling.GroupVersion.String(), "Location"))
	h.Check(t, operator.Hub.Start())
	tenant.AwaitPlacement(viewIncomplete)
	operator.AwaitTarget(target.Name, targetReady(metav1.ConditionUnknown, scheduling.ReasonViewIncomplete))
	awaitConnected(t, operator.Hub, "landfall_hub_connected", false)
	kcp.Restart(nil)
	operator.AwaitTarget(target.Name, targetReady(metav1.ConditionTrue, ""))
	editAndAwait(tenant, target.Name)

	t.Log("It cannot write status")
	kcp.Inject(refuseUpdates)
	tenant.Apply(configMap, "uncounted", "new")
	awaitConnected(t, operator.Hub, "landfall_hub_connected", false)
	kcp.Inject(nil)
	awaitConnected(t, operator.Hub, "landfall_hub_connected", true)
}
