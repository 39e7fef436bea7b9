package failures_test

import (
	"net/http"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func TestRefusedNamespace(t *testing.T) {
	t.Parallel()
	tenant, cluster := h.NewTenant(t), h.On(t, east)
	team, settings := h.Namespace("team"), h.ConfigMap("settings").In("team")
	copied := tenant.Copy(east, team)
	webhook := cluster.StartWebhook(copied.Name)

	deny(webhook, admissionv1.Create, http.StatusForbidden, copied.Name+" has no cost centre")
	tenant.ApplyChecked(`
{apiVersion: v1, kind: Namespace, metadata: {name: team}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: team}}`)
	for _, object := range []h.Object{team, settings} {
		tenant.AwaitRecord(east, object, h.Failed(onCreate, workload.ReasonNamespaceUnavailable, operator, webhook.Name, "team has no cost centre"))
	}
	tenant.AwaitPlacement(h.Counts(1, 0, 2), is(scheduling.ConditionStalled, "NamespaceUnavailable"))
	h.Check(t, h.Says(tenant.Kubectl("get", "clustersyncrecords"), "NamespaceUnavailable", "team has no cost centre"))

	// Someone changes a label on the cluster, and the syncer may not put it back.
	deny(webhook, admissionv1.Update, http.StatusForbidden, "labels are frozen")
	tenant.AwaitPlacement(h.Ready, h.Counts(3, 0, 0), h.NoErrors)
	cluster.Patch(copied, `{"metadata":{"labels":{"pod-security.kubernetes.io/enforce":"restricted"}}}`)
	tenant.AwaitRecord(east, team, h.Failed(onUpdate, workload.ReasonNamespaceUnavailable, operator, "labels are frozen"))
	tenant.Recheck(team)
	tenant.AwaitPlacement(h.Counts(2, 0, 1))

	// The record of a refused delete outlives the namespace.
	deny(webhook, admissionv1.Delete, http.StatusNotFound, "no backup was found")
	tenant.AwaitPlacement(h.Ready, h.Counts(3, 0, 0), h.NoErrors)
	tenant.Delete(team)
	tenant.AwaitGone(team)
	tenant.AwaitRecord(east, team, h.Failed(onDelete, workload.ReasonAdmissionDenied, operator, "no backup was found"))
	tenant.AwaitPlacement(isNot(scheduling.ConditionReady, "AdmissionDenied", "Namespace team", "no backup was found"))

	webhook.Answer(nil)
	cluster.AwaitGone(copied)
	tenant.AwaitNoRecord(east, team)
	tenant.AwaitPlacement(h.Ready, h.Counts(1, 0, 0), h.NoErrors)
	tenant.AwaitRest()
}

func TestNamespaceTerminatesOnTheCluster(t *testing.T) {
	t.Parallel()
	tenant, cluster, settings := h.NewTenant(t), h.On(t, east), h.ConfigMap("settings")
	namespace := tenant.Copy(east, h.Namespace("default"))
	tenant.Apply(configMap, settings.Name, 1)
	tenant.AwaitRecord(east, settings, h.Synced)

	cluster.Patch(namespace, `{"metadata":{"finalizers":["example.com/stuck"]}}`)
	cluster.Delete(namespace)
	for _, object := range []h.Object{h.Namespace("default"), settings} {
		tenant.AwaitRecord(east, object, h.Failed(onCreate, workload.ReasonNamespaceUnavailable, operator, "terminating"))
		tenant.Recheck(object)
	}
	tenant.AwaitPlacement(h.Counts(0, 0, 2))

	cluster.Patch(namespace, `{"metadata":{"finalizers":null}}`)
	tenant.AwaitPlacement(h.Ready, h.Counts(2, 0, 0), h.NoErrors)
	cluster.Get(tenant.Copy(east, settings))
	tenant.AwaitRest()
}
