// Package outages_test takes away syncers, clusters, the hub and kcp, and watches status and copies.
package outages_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/sandbox/process"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

const (
	east, west = sandbox.East, sandbox.West

	heartbeat = time.Second
	// A test of a short outage has a grace period that no load can use up.
	endlessGrace = "--grace-period=1h"
	// Its syncers have the default hold, since a kcp that has restarted takes heartbeats before it serves tenants.
	fullHold = "--hold=30s"
	// A test of a long one waits out grace, which is still many heartbeats.
	grace = 10 * heartbeat

	configMap = `{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {value: %q}}`
	// kcp stores this Service, and every cluster refuses it.
	invalidService = `{apiVersion: v1, kind: Service, metadata: {name: invalid}, spec: {ports: [{port: 70000, protocol: TCP}]}}`
)

var (
	shortGrace = "--grace-period=" + grace.String()
	settings   = h.ConfigMap("settings")
	silent     = h.Condition(scheduling.ConditionReady, metav1.ConditionUnknown, scheduling.ReasonTargetSilent)
)

func TestMain(m *testing.M) {
	h.SyncerFlags = append(h.SyncerFlags, "--heartbeat-interval="+heartbeat.String())
	h.Main(m, sandbox.Options{Cluster: sandbox.ClusterOptions{Depth: sandbox.WithControllers}, HubFlags: []string{endlessGrace}, SyncerFlags: []string{fullHold}})
}

// join adds a target for ConfigMaps and any other resources, and does not start its syncer.
func join(operator *h.Provider, cluster string, resources ...string) *h.Target {
	operator.T.Helper()
	return operator.JoinTarget(cluster, sandbox.JoinOptions{Resources: append(resources, "configmaps")})
}

// greenTenant returns a tenant whose ConfigMap settings is synced in a region.
func greenTenant(operator *h.Provider, region string) *h.Tenant {
	operator.T.Helper()
	tenant := operator.TenantOn(region)
	tenant.Apply(configMap, settings.Name, "first")
	tenant.AwaitPlacement(h.Ready, h.Healthy, h.Counts(2, 0, 0))
	return tenant
}

// editAndAwait shows that hub and syncer both work.
func editAndAwait(tenant *h.Tenant, target string) {
	tenant.T.Helper()
	total := tenant.AwaitPlacement(h.Ready).Status.Counts.Total
	added := h.ConfigMap(h.Name(tenant.T))
	tenant.Apply(configMap, added.Name, "new")
	tenant.AwaitRecord(target, added, h.Synced)
	tenant.AwaitPlacement(h.Ready, h.Counts(total+1, 0, 0))
}

func restart(t *testing.T, processes ...*process.Process) {
	t.Helper()
	for _, p := range processes {
		h.Check(t, p.Start())
	}
	for _, p := range processes {
		h.Check(t, p.WaitReady(t.Context()))
	}
}

// awaitHeartbeats returns once a target has sent a few more.
func awaitHeartbeats(operator *h.Provider, target string) {
	operator.T.Helper()
	beats, last := 0, operator.AwaitTarget(target).Status.LastSyncerHeartbeatTime
	h.Eventually(operator.T, "heartbeats of "+target, func(context.Context) error {
		if now := operator.AwaitTarget(target).Status.LastSyncerHeartbeatTime; !now.Equal(last) {
			beats, last = beats+1, now
		}
		if beats < 3 {
			return fmt.Errorf("%d so far", beats)
		}
		return nil
	})
}

func awaitLog(t *testing.T, p *process.Process, part string) {
	t.Helper()
	h.Eventually(t, p.Name()+" to log "+part, func(context.Context) error {
		log, err := os.ReadFile(p.LogFile())
		if !strings.Contains(string(log), part) {
			return errors.Join(errors.New("it has not"), err)
		}
		return nil
	})
}

// readiness returns Ready at each update, like "Unknown/TargetSilent".
func readiness(history *h.History) []string {
	var all []string
	for _, p := range history.Updates() {
		ready := meta.FindStatusCondition(p.Status.Conditions, scheduling.ConditionReady)
		all = append(all, string(ready.Status)+"/"+ready.Reason)
	}
	return all
}

// wantUpdates requires exactly these updates, of any field, given as their readiness.
func wantUpdates(t *testing.T, history *h.History, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, readiness(history)); diff != "" {
		for updates := history.Updates(); len(updates) > 1; updates = updates[1:] {
			t.Log(cmp.Diff(updates[0].Status, updates[1].Status))
		}
		t.Fatalf("the Placement's updates (-want +got):\n%s", diff)
	}
}

// staysStill lets an outage last for a while, and requires that the Placement has had no update.
func staysStill(t *testing.T, history *h.History, period time.Duration) {
	t.Helper()
	h.Consistently(t, "no update", period, func(context.Context) error {
		if updates := readiness(history); len(updates) > 0 {
			return fmt.Errorf("there were %v", updates)
		}
		return nil
	})
}

// deletes returns the names of all that a target's syncer has tried to delete.
func deletes(t *testing.T, target *sandbox.Target) []string {
	t.Helper()
	writes, err := target.Cluster.Writes()
	h.Check(t, err)
	var names []string
	for _, write := range writes {
		if write.User == target.ClusterUser && strings.HasPrefix(write.Verb, "delete") {
			names = append(names, write.Name)
		}
	}
	return slices.Compact(names)
}
