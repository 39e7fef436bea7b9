package targets_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func TestGuardrailsAndPause(t *testing.T) {
	t.Parallel()
	operator, cluster := h.Shared(t), h.On(t, west)
	target := operator.JoinTarget(west, sandbox.JoinOptions{
		Resources: []string{"configmaps", "networkpolicies.networking.k8s.io"},
		Flags:     []string{"--namespace-labels", "tier=tenant"},
	})
	operator.Patch(h.SyncTarget(target.Name), `{"spec":{"namespaces":{"maxPerWorkspace":1,"objects":[
		{"apiVersion":"v1","kind":"ResourceQuota","metadata":{"name":"quota"},"spec":{"hard":{"pods":"5"}}},
		{"apiVersion":"v1","kind":"LimitRange","metadata":{"name":"limits"},"spec":{"limits":[{"type":"Container","max":{"cpu":"1"}}]}},
		{"apiVersion":"networking.k8s.io/v1","kind":"NetworkPolicy","metadata":{"name":"fence"},"spec":{"podSelector":{},"policyTypes":["Ingress"]}}]}}}`)
	target.Start()
	tenant := operator.Tenant("--no-placement")
	tenant.Apply(configMap, "default", settings.Name, "red")
	tenant.Apply(placement, "default", fmt.Sprintf(inRegion, target.Name))
	tenant.AwaitPlacement(h.Ready, h.Counts(2, 0, 0))
	var (
		home   = tenant.Copy(target.Name, h.Namespace("default"))
		quota  = h.Named("v1", "ResourceQuota", "quota").In(home.Name)
		limits = h.Named("v1", "LimitRange", "limits").In(home.Name)
		fence  = h.Named("networking.k8s.io/v1", "NetworkPolicy", "fence")
	)
	var order []string
	for _, write := range writesIn(cluster, tenant, target.Name, "default") {
		if !slices.Contains(order, write.Resource) {
			order = append(order, write.Resource)
		}
	}
	if diff := cmp.Diff([]string{"namespaces", "resourcequotas", "limitranges", "networkpolicies", "configmaps"}, order); diff != "" {
		t.Errorf("the order of the first writes:\n%s", diff)
	}

	tenant.AwaitRecord(target.Name, h.Namespace("default"), hasQuota(quota.Name, workload.QuotaResource{Name: "pods", Hard: "5", Used: "0"}))

	// The quota is changed in the middle of another repair, just after the syncer has applied it.
	var midway atomic.Bool
	proceed, release := context.WithCancel(t.Context())
	defer release()
	cluster.StartWebhook(home.Name).Answer(func(_ context.Context, request *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		if request.Name == limits.Name {
			midway.Store(true)
			<-proceed.Done()
		}
		return nil
	})
	cluster.Patch(home, `{"metadata":{"labels":{"tier":"system"}}}`)
	cluster.Await(home, h.Field("tenant", "metadata", "labels", "tier"))
	h.Eventually(t, "the repair to reach the LimitRange", func(context.Context) error {
		if !midway.Load() {
			return errors.New("it has not")
		}
		return nil
	})
	cluster.Patch(quota, `{"spec":{"hard":{"pods":"500"}}}`)
	release()
	cluster.Await(quota, h.Field("5", "spec", "hard", "pods"))
	cluster.Delete(limits)
	cluster.Await(limits)

	// A tenant's object does not replace a guardrail, or take it away.
	kept := keep(cluster, fence.In(home.Name))
	tenant.ApplyChecked(`{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: fence}, spec: {podSelector: {}, ingress: [{}]}}`)
	tenant.AwaitRecord(target.Name, fence, h.Failed(workload.OperationCreate, workload.ReasonConflict, workload.ActorUser))
	tenant.Delete(fence)
	tenant.AwaitNoRecord(target.Name, fence)
	h.Check(t, h.Field("<nil>", "spec", "ingress")(cluster.Get(fence.In(home.Name))))
	kept()

	tenant.ApplyChecked("%s", withSettings("second"))
	tenant.AwaitPlacement(h.Counts(2, 0, 2), notReady("QuotaExceeded", "at most 1 namespace"))
	wantAbsent(cluster.User, tenant.Copy(target.Name, h.Namespace("second")))

	operator.Patch(h.SyncTarget(target.Name), `{"spec":{"namespaces":{"maxPerWorkspace":2,"labels":{"tier":null},"objects":[
		{"apiVersion":"v1","kind":"ResourceQuota","metadata":{"name":"quota"},"spec":{"hard":{"pods":"9","services":"1"}}}]}}}`)
	cluster.Await(home, h.Field("<nil>", "metadata", "labels", "tier"))
	cluster.Await(quota, h.Field("9", "spec", "hard", "pods"))
	cluster.AwaitGone(limits)
	cluster.AwaitGone(fence.In(home.Name))
	tenant.AwaitPlacement(h.Ready, h.Counts(4, 0, 0))

	// The tenant sees the quota, and a use that only the cluster knows of.
	cluster.Apply(`{apiVersion: v1, kind: Service, metadata: {name: made, namespace: %s}, spec: {type: ExternalName, externalName: example.com}}`, home.Name)
	pods := workload.QuotaResource{Name: "pods", Hard: "9", Used: "0"}
	tenant.AwaitRecord(target.Name, h.Namespace("default"), hasQuota(quota.Name, pods, workload.QuotaResource{Name: "services", Hard: "1", Used: "1", Full: true}))
	tenant.AwaitRecord(target.Name, h.Namespace("second"), hasQuota(quota.Name, pods, workload.QuotaResource{Name: "services", Hard: "1", Used: "0"}))
	h.Check(t, h.Says(tenant.Kubectl("placement", "status"),
		"Namespace default, quota: pods 0/9, services 1/1 (full)\n", "Namespace second, quota: pods 0/9, services 0/1\n"))
	recordVersion := func() string {
		record, err := tenant.Record(t.Context(), target.Name, h.Namespace("default"))
		h.Check(t, err)
		return record.ResourceVersion
	}
	beforeRestart := recordVersion()

	// The syncer has no way to say that it has seen the pause, so it starts paused.
	target.Syncer.Stop()
	operator.Patch(h.SyncTarget(target.Name), `{"spec":{"paused":true}}`)
	h.Check(t, errors.Join(target.Syncer.Start(), target.Syncer.WaitReady(t.Context())))
	writes := func() int {
		return len(writesIn(cluster, tenant, target.Name, "default")) + len(writesIn(cluster, tenant, target.Name, "second"))
	}
	before := writes()
	tenant.Apply(configMap, "default", settings.Name, "blue")
	tenant.Delete(settings.In("second"))
	tenant.AwaitRecord(target.Name, settings, h.State(workload.StatePending))
	tenant.AwaitPlacement(h.Condition(scheduling.ConditionReady, metav1.ConditionUnknown, scheduling.ReasonTargetPaused))
	tenant.AwaitRest()
	if after := writes(); after != before {
		t.Errorf("a paused target made %d writes", after-before)
	}
	if recordVersion() != beforeRestart {
		t.Error("a restart rewrote the record that shows the quota")
	}
	operator.Patch(h.SyncTarget(target.Name), `{"spec":{"paused":false}}`)
	cluster.Await(tenant.Copy(target.Name, settings), h.Field("blue", "data", "colour"))
	cluster.AwaitGone(tenant.Copy(target.Name, settings.In("second")))
	tenant.AwaitPlacement(h.Ready, h.Counts(3, 0, 0))
}
