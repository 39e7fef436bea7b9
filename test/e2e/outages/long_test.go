package outages_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func TestLongOutageIsOneChangeEachWay(t *testing.T) {
	t.Parallel()
	operator := h.NewProvider(t, shortGrace)
	dead, cutOff := join(operator, east).Start(), join(operator, west)
	cluster := h.Intercept(t, cutOff.ClusterKubeconfig)
	cutOff.Start()
	tenants := map[*h.Target]*h.Tenant{dead: greenTenant(operator, dead.Name), cutOff: greenTenant(operator, cutOff.Name)}
	histories := map[*h.Target]*h.History{}
	for target, tenant := range tenants {
		histories[target] = tenant.Watch(sandbox.DefaultPlacement)
	}

	t.Log("One syncer dies, and the other loses its cluster")
	dead.Syncer.Kill()
	cluster.Cut()
	for target, tenant := range tenants {
		p := tenant.AwaitPlacement(silent,
			h.Condition(scheduling.ConditionSynced, metav1.ConditionUnknown, scheduling.ReasonTargetSilent),
			h.Condition(scheduling.ConditionHealthy, metav1.ConditionUnknown, scheduling.ReasonTargetSilent))
		stored := operator.AwaitTarget(target.Name)
		lastContact := stored.Status.LastSyncerHeartbeatTime.UTC().Format(time.RFC3339)
		h.Check(t, errors.Join(
			h.HasCondition(stored.Status.Conditions, workload.SyncTargetReady, metav1.ConditionFalse, scheduling.ReasonTargetSilent, lastContact),
			h.HasCondition(p.Status.Targets[0].Conditions, scheduling.ConditionReachable, metav1.ConditionFalse, scheduling.ReasonTargetSilent, lastContact),
			h.HasCondition(p.Status.Conditions, scheduling.ConditionReady, metav1.ConditionUnknown, "", lastContact)))
	}
	cluster.Inject(nil)
	restart(t, dead.Syncer.Process)
	for target, tenant := range tenants {
		tenant.AwaitPlacement(h.Ready, h.Healthy, h.Counts(2, 0, 0))
		tenant.AwaitRest()
		wantUpdates(t, histories[target], "Unknown/TargetSilent", "True/AsExpected")
		histories[target] = tenant.Watch(sandbox.DefaultPlacement)
	}

	t.Log("The hub is away for longer than the grace period, and so is one syncer")
	operator.Hub.Kill()
	dead.Syncer.Kill()
	staysStill(t, histories[dead], grace)
	restarted := time.Now()
	restart(t, operator.Hub.Process)
	tenants[dead].AwaitPlacement(silent)
	if waited := time.Since(restarted); waited < grace {
		t.Errorf("the hub gave the target %s after its restart, want %s", waited, grace)
	}
	wantUpdates(t, histories[dead], "Unknown/TargetSilent")
	wantUpdates(t, histories[cutOff])
}

func TestSilentTargetKeepsWhatWasLastKnown(t *testing.T) {
	t.Parallel()
	const unknownAfter = grace + 5*time.Second
	operator := h.NewProvider(t, shortGrace, "--unknown-after="+unknownAfter.String())
	target := join(operator, east, "services").Start()
	tenant, invalid := greenTenant(operator, target.Name), h.Named("v1", "Service", "invalid")
	refused := h.Failed(workload.OperationCreate, workload.ReasonInvalid, workload.ActorUser, "spec.ports[0].port")
	tenant.ApplyChecked(invalidService)
	tenant.AwaitPlacement(h.Counts(2, 0, 1), listsError(invalid, false))

	t.Log("The error stays, marked stale, and records go Unknown later")
	target.Syncer.Kill()
	lastContact := operator.AwaitTarget(target.Name).Status.LastSyncerHeartbeatTime
	tenant.AwaitPlacement(silent, listsError(invalid, true), h.Condition(scheduling.ConditionStalled, metav1.ConditionFalse, ""))
	history := tenant.Watch(sandbox.DefaultPlacement)
	for _, object := range []h.Object{settings, h.Namespace("default")} {
		tenant.AwaitRecord(target.Name, object, h.State(workload.StateUnknown))
	}
	// Stored times are cut to the second.
	if waited := time.Since(lastContact.Time); waited < unknownAfter-time.Second {
		t.Errorf("records were Unknown after %s, want %s", waited, unknownAfter)
	}
	if record := tenant.AwaitRecord(target.Name, invalid, h.State(workload.StateUnknown)); record.Error == nil {
		t.Error("the record has lost its error")
	}

	t.Log("A new hub does not take the target for alive, and goes on counting")
	operator.Hub.Kill()
	restart(t, operator.Hub.Process)
	added := h.ConfigMap("added")
	tenant.Apply(configMap, added.Name, "new")
	tenant.AwaitPlacement(silent, listsError(invalid, true), h.Counts(2, 2, 0))
	if all := readiness(history); slices.ContainsFunc(all, func(ready string) bool { return ready != "Unknown/TargetSilent" }) {
		t.Errorf("while the target was silent, Ready was %v", all)
	}

	t.Log("All comes back with the syncer")
	restart(t, target.Syncer.Process)
	for _, object := range []h.Object{settings, added, h.Namespace("default")} {
		tenant.AwaitRecord(target.Name, object, h.Synced)
	}
	tenant.AwaitRecord(target.Name, invalid, refused)
	tenant.AwaitPlacement(h.Counts(3, 0, 1), listsError(invalid, false), h.Condition(scheduling.ConditionStalled, metav1.ConditionTrue, "Invalid"))
	if all := readiness(history); slices.Contains(all, "True/AsExpected") {
		t.Errorf("with an object refused throughout, Ready was %v", all)
	}
	tenant.AwaitRest()
}

func listsError(object h.Object, stale bool) h.PlacementCheck {
	return func(p *scheduling.Placement) error {
		if listed := p.Status.Targets[0].Errors; len(listed) != 1 || listed[0].Object != object.Reference() || listed[0].Stale != stale {
			return fmt.Errorf("want only the error of %s, with stale: %t", object, stale)
		}
		return nil
	}
}

// holdsFor requires that a tenant's Placement passes a check throughout a period.
func holdsFor(tenant *h.Tenant, period time.Duration, check h.PlacementCheck) {
	tenant.T.Helper()
	h.Consistently(tenant.T, "the Placement", period, func(context.Context) error { return check(tenant.AwaitPlacement()) })
}
