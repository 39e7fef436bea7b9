package kcpupgrade_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/sandbox/process"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func TestUpgradeDeletesNothingAndSyncingResumes(t *testing.T) {
	operator, cluster := h.Shared(t), h.On(t, east)
	tenants := []*h.Tenant{{User: h.As(t, h.Box.Tenant.Account), Workspace: h.Box.Tenant, Provider: operator}}
	for len(tenants) < *workspaces {
		tenants = append(tenants, operator.TenantOn(east))
	}
	for _, tenant := range tenants {
		fill(tenant)
	}
	first, before := tenants[0], uids(cluster)
	if want := len(tenants) * int(total()); len(before) != want {
		t.Fatalf("the cluster has %d copies, want %d", len(before), want)
	}

	stopEditing := keepEditing(t, tenants)
	if newKCP == "" {
		playUpgrade(t, first)
	} else {
		upgrade(t)
	}
	upgraded := time.Now()
	for _, tenant := range tenants {
		h.Check(t, process.Await(t.Context(), "an edit to reach the cluster", relabelPatience, func(ctx context.Context) error {
			copied, err := cluster.Find(ctx, tenant.Copy(east, edited))
			if err == nil && !editedAfter(copied, upgraded) {
				err = errors.New("none has")
			}
			return err
		}))
	}
	resumed, edits := time.Since(upgraded), stopEditing()
	for _, tenant := range tenants {
		awaitSyncing(tenant, "upgraded")
	}
	t.Logf("%d copies, %d edits. After the upgrade every workspace synced within %s, and was Ready within %s",
		len(before), edits, resumed.Round(time.Second), time.Since(upgraded).Round(time.Second))
	operator.AwaitTarget(east, func(stored *workload.SyncTarget) error {
		return h.HasCondition(stored.Status.Conditions, workload.SyncTargetReady, metav1.ConditionTrue, "")
	})
	first.AwaitRest()
	h.Check(t, nothingIsDeleted(t.Context()))
	if diff := cmp.Diff(before, uids(cluster)); diff != "" {
		t.Fatalf("the copies (-before +after):\n%s", diff)
	}

	if newKCP != "" && *newTenants {
		useNewKCP(t, first)
	}

	t.Log("A real deletion is still followed")
	first.Delete(claim)
	cluster.AwaitGone(first.Copy(east, claim))
	first.AwaitPlacement(h.Ready, h.Counts(total()-1, 0, 0))
}

func upgrade(t *testing.T) {
	t.Helper()
	var restarted []*sandbox.Daemon
	if *restart {
		restarted = []*sandbox.Daemon{h.Box.Hub, h.Box.Syncers[east]}
	}
	h.Box.KCP.Stop()
	for _, daemon := range restarted {
		daemon.Kill()
	}
	h.Check(t, h.Box.KCP.StartProgram(newKCP))
	for _, daemon := range restarted {
		h.Check(t, daemon.Start())
	}
	h.Check(t, h.Box.KCP.WaitReady(t.Context()))
}

// useNewKCP covers what depends on the verbs that kcp gives to converted claims.
func useNewKCP(t *testing.T, old *h.Tenant) {
	t.Helper()
	t.Log("A new tenant can bind before the operator has done anything")
	operator := h.Shared(t)
	early := operator.TenantOn(east)
	fill(early)

	t.Log("After install and a restart, new and old tenants sync, and the hub can still bind for them")
	_, err := operator.Operator.Landfall(t.Context(), "install")
	h.Check(t, err)
	for _, daemon := range []*sandbox.Daemon{h.Box.Hub, h.Box.Syncers[east]} {
		daemon.Kill()
		h.Check(t, daemon.Start())
	}
	late := operator.TenantOn(east)
	fill(late)
	binding := h.Named("apis.kcp.io/v1alpha1", "APIBinding", provider.TargetName(east, operator.AwaitTarget(east).UID)).In("")
	for _, tenant := range []*h.Tenant{old, early, late} {
		awaitSyncing(tenant, "installed")
		tenant.Delete(binding)
		awaitSyncing(tenant, "bound again")
	}
	h.Check(t, nothingIsDeleted(t.Context()))
}

// playUpgrade has the syncer's shard serve v1alpha2 and hide objects, as one does that is relabelling them.
func playUpgrade(t *testing.T, tenant *h.Tenant) {
	t.Helper()
	syncer := h.Box.Syncers[east]
	syncer.Kill()
	proxy := h.InterceptAll(t, h.Box.Targets[east].Kubeconfig)
	h.Check(t, syncer.Start())
	h.Check(t, syncer.WaitReady(t.Context()))

	hide := h.Hide(map[string]string{"configmaps": "", "secrets": "", "deployments": "", "persistentvolumeclaims": "", "namespaces": "default"})
	proxy.Restart(func(w http.ResponseWriter, r *http.Request) bool {
		if strings.HasPrefix(r.URL.Path, "/services/") && strings.HasSuffix(r.URL.Path, "/apis/apis.kcp.io") {
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, `{"versions":[{"version":"v1alpha1"},{"version":"v1alpha2"}]}`)
			return true
		}
		return hide(w, r)
	})
	h.Consistently(t, "while objects are hidden", h.Hold, nothingIsDeleted)
	tenant.AwaitPlacement(h.Condition(scheduling.ConditionReady, metav1.ConditionUnknown, scheduling.ReasonTargetSilent, "cannot read this workspace"))
	proxy.Restart(nil)
}
