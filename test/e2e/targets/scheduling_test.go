package targets_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func location(name string) h.Object {
	return h.Named(scheduling.GroupVersion.String(), "Location", name).In("")
}

func awaitLocation(operator *h.User, name, instances, available string, ready metav1.ConditionStatus, reason string) {
	operator.T.Helper()
	operator.Await(location(name), h.Field(instances, "status", "instances"), h.Field(available, "status", "availableInstances"))
	h.Eventually(operator.T, "the Location "+name, func(ctx context.Context) error {
		var stored scheduling.Location
		if err := operator.Client.Get(ctx, client.ObjectKey{Name: name}, &stored); err != nil {
			return err
		}
		return h.HasCondition(stored.Status.Conditions, scheduling.ConditionReady, ready, reason)
	})
}

func TestSelectorsSayWhatDoesNotMatch(t *testing.T) {
	t.Parallel()
	operator, cluster := h.Shared(t), h.On(t, west)
	tenant, name := operator.Tenant("--no-placement"), h.Name(t)
	const (
		manifest = `{apiVersion: scheduling.kcp.io/v1alpha1, kind: Location, metadata: {name: %[1]s, labels: {region: %[1]s}}, spec: {instanceSelector: %[2]s}}`
		invalid  = `{matchExpressions: [{key: a, operator: Near}]}`
	)
	tenant.Apply(placement, "default", fmt.Sprintf(inRegion, name))
	tenant.AwaitPlacement(notReady(scheduling.ReasonLocationNoMatch, "region="+name, "kubectl placement locations"), h.Roles(""))
	tenant.Await(defaultPlacement, h.Field("Pending", "status", "phase"))

	operator.Apply(manifest, name, invalid)
	awaitLocation(operator.User, name, "0", "0", metav1.ConditionFalse, scheduling.ReasonLocationInvalid)
	tenant.AwaitPlacement(notReady(scheduling.ReasonLocationInvalid, "ask the operator"))
	operator.Apply(manifest, name, `{matchLabels: {region: moon}}`)
	awaitLocation(operator.User, name, "0", "0", metav1.ConditionFalse, scheduling.ReasonNoValidTarget)
	tenant.AwaitPlacement(notReady(scheduling.ReasonNoValidTarget))

	tenant.Apply(placement, "default", "locationSelectors: ["+invalid+"]")
	tenant.AwaitPlacement(notReady(scheduling.ReasonLocationInvalid, "spec.locationSelectors[0]", "Near"))
	tenant.Apply(placement, "default", "locationSelectors: [{matchExpressions: [{key: a, operator: In, values: ["+strings.Repeat("_,", 15_000)+"]}]}]")
	tenant.AwaitPlacement(notReady(scheduling.ReasonLocationInvalid, "spec.locationSelectors[0]", "the limit is 4096"))

	// Any of the location selectors may match.
	operator.Apply(manifest, name, `{matchExpressions: [{key: region, operator: In, values: [west, moon]}]}`)
	awaitLocation(operator.User, name, "1", "1", metav1.ConditionTrue, "")
	spec := "locationSelectors: [{matchLabels: {region: moon}}, {matchLabels: {region: " + name + "}}], namespaceSelector: "
	tenant.Apply(placement, "default", spec+"{matchLabels: {env: prod}}")
	tenant.AwaitPlacement(notReady(scheduling.ReasonNamespaceNoMatch, "env=prod"), h.Roles("west=Active"))
	tenant.Await(defaultPlacement, h.Field("Unbound", "status", "phase"), h.Field(name, "status", "selectedLocation", "locationName"))

	tenant.Apply(namespace, "shop", "env: prod")
	tenant.Apply(configMap, "shop", settings.Name, "red")
	tenant.AwaitPlacement(only(west), h.Counts(2, 0, 0))
	kept := keep(cluster, tenant.Copy(west, settings.In("shop")))
	wantAbsent(cluster.User, tenant.Copy(west, h.Namespace("default")))

	// The last valid selector stays in force.
	tenant.Apply(placement, "default", spec+invalid)
	tenant.AwaitPlacement(notReady(scheduling.ReasonNamespaceSelectorInvalid, "Near"))
	tenant.Apply(configMap, "shop", settings.Name, "blue")
	cluster.Await(tenant.Copy(west, settings.In("shop")), h.Field("blue", "data", "colour"))
	kept()

	tenant.Apply(placement, "default", spec+"{matchLabels: {env: prod}}")
	tenant.Apply(namespace, "shop", "env: test")
	awaitDeleted(cluster, tenant.Copy(west, h.Namespace("shop")))
	tenant.AwaitPlacement(notReady(scheduling.ReasonNamespaceNoMatch), h.Counts(0, 0, 0))
}

func TestOriginalManifestsApplyUnchanged(t *testing.T) {
	t.Parallel()
	operator, name := h.Shared(t), h.Name(t)
	operator.Apply(`
apiVersion: workload.kcp.io/v1alpha1
kind: SyncTarget
metadata:
  name: %[1]s
  labels: {cloud: %[1]s}
spec:
  unschedulable: false
  evictAfter: "2999-01-01T00:00:00Z"
  cells: {network: blue}
  supportedAPIExports:
  - {path: "root:compute", export: kubernetes}
  - {export: databases}
---
apiVersion: scheduling.kcp.io/v1alpha1
kind: Location
metadata:
  name: %[1]s
  labels: {cloud: %[1]s}
spec:
  resource: {group: workload.kcp.io, version: v1alpha1, resource: synctargets}
  description: The clusters of one cloud.
  availableSelectorLabels:
  - {key: cloud, values: [%[1]s], description: Who runs the cluster.}
  instanceSelector:
    matchLabels: {cloud: %[1]s}`, name)
	tenant := operator.Tenant("--no-placement")
	tenant.Apply(`
apiVersion: scheduling.kcp.io/v1alpha1
kind: Placement
metadata:
  name: default
spec:
  locationResource: {group: workload.kcp.io, version: v1alpha1, resource: synctargets}
  locationSelectors:
  - matchLabels: {cloud: %s}
  locationWorkspace: %s
  namespaceSelector: {}`, name, operator.Path)
	awaitLocation(operator.User, name, "1", "0", metav1.ConditionFalse, scheduling.ReasonNoValidTarget)
	tenant.AwaitPlacement(notReady(scheduling.ReasonNoValidTarget))

	target, err := operator.Join(t.Context(), name, h.Box.Clusters[west], sandbox.JoinOptions{Resources: []string{"configmaps"}})
	h.Check(t, err)
	syncer, err := target.StartSyncer(t.Context(), h.SyncerFlags...)
	h.Check(t, err)
	t.Cleanup(syncer.Stop)
	tenant.Apply(configMap, "default", settings.Name, "red")
	tenant.AwaitPlacement(only(name), h.Counts(2, 0, 0))
	tenant.Await(defaultPlacement, h.Field("Bound", "status", "phase"),
		h.Field(operator.Path, "status", "selectedLocation", "path"), h.Field(name, "status", "selectedLocation", "locationName"))
	operator.Await(h.SyncTarget(name), h.Field("blue", "spec", "cells", "network"))
}
