package targets_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

// awaitSpread waits until all a workspace's Placements are Ready, and returns the target of each.
func awaitSpread(tenant *h.Tenant, names []string, checks ...h.PlacementCheck) map[string]string {
	tenant.T.Helper()
	spread := map[string]string{}
	for _, name := range names {
		spread[name] = tenant.AwaitNamedPlacement(name, append(checks, h.Ready)...).Status.Targets[0].Name
	}
	return spread
}

func TestMovesThatCannotFinishLeaveATurnForOthers(t *testing.T) {
	t.Parallel()
	operator, western := h.NewProvider(t, "--max-migrations=3"), h.On(t, west)
	a, b := operator.AddTarget(east, "configmaps"), operator.AddTarget(west, "configmaps")
	greedy, other, names := operator.Tenant("--no-placement"), operator.TenantOn(a.Name), []string{"one", "two", "three"}
	place := func(name, target string) {
		greedy.Apply(placement, name, fmt.Sprintf(inRegion+", namespaceSelector: {matchLabels: {team: %s}}", target, name))
	}
	for _, name := range names {
		greedy.Apply(namespace, name, "team: "+name)
		greedy.Apply(configMap, name, settings.Name, "red")
		place(name, a.Name)
		greedy.AwaitNamedPlacement(name, only(a.Name), h.Counts(2, 0, 0))
		refuse(western, greedy.ClusterNamespace(b.Name, name), `request.name == 'settings'`)
	}
	place(names[0], b.Name)
	greedy.AwaitNamedPlacement(names[0], migrating(scheduling.ReasonNewTargetRefused))
	for _, name := range names[1:] {
		place(name, b.Name)
		greedy.AwaitNamedPlacement(name, migrating(scheduling.ReasonQueued, "at its limit of moves"))
	}
	moveTo(other, b.Name)
	other.AwaitPlacement(only(b.Name))
}

func TestOperatorMovesPlacementsBetweenTargets(t *testing.T) {
	t.Parallel()
	operator, western := h.NewProvider(t, "--max-migrations=1"), h.On(t, west)
	a, b := operator.AddTarget(east, "configmaps", "secrets"), operator.AddTarget(west, "configmaps")
	operator.Apply(`{apiVersion: scheduling.kcp.io/v1alpha1, kind: Location, metadata: {name: both}}`)
	awaitLocation(operator.User, "both", "2", "2", metav1.ConditionTrue, "")
	tenant, names := operator.Tenant("--no-placement"), []string{"one", "two", "three", "four"}
	const ofNamespace = "namespaceSelector: {matchLabels: {team: %s}}"
	for _, name := range names {
		tenant.Apply(namespace, name, "team: "+name)
		tenant.Apply(configMap, name, settings.Name, "red")
		tenant.Apply(placement, name, fmt.Sprintf(ofNamespace, name))
	}
	spread := awaitSpread(tenant, names)
	onA := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return spread[name] != a.Name })
	if len(onA) != 2 {
		t.Fatalf("the Placements are not spread evenly: %v", spread)
	}

	// Closing a target moves nothing, and neither does an eviction that is not due.
	operator.Patch(h.SyncTarget(a.Name), `{"spec":{"unschedulable":true,"evictAfter":"2999-01-01T00:00:00Z"}}`)
	awaitLocation(operator.User, "both", "2", "1", metav1.ConditionTrue, "")
	tenant.Apply(namespace, "vault", "team: vault")
	tenant.Apply(`{apiVersion: v1, kind: Secret, metadata: {namespace: vault, name: key}}`)
	tenant.AwaitRest()
	tenant.Apply(placement, "vault", fmt.Sprintf(ofNamespace, "vault"))
	tenant.AwaitNamedPlacement("vault", notReady(scheduling.ReasonNoValidTarget, "serves Secret"), h.Roles(""))
	if diff := cmp.Diff(spread, awaitSpread(tenant, names)); diff != "" {
		t.Fatalf("Placements have moved:\n%s", diff)
	}

	// While a refusal holds one move, the other waits its turn.
	var (
		allows    []func()
		histories []*h.History
	)
	for _, name := range onA {
		allows = append(allows, refuse(western, tenant.ClusterNamespace(b.Name, name), `request.name == 'settings'`))
		histories = append(histories, tenant.Watch(name))
	}
	operator.Patch(h.SyncTarget(a.Name), `{"spec":{"evictAfter":%q}}`, time.Now().Add(2*time.Second).UTC().Format(time.RFC3339))
	h.Eventually(t, "one move to be held and one queued", func(context.Context) error {
		first, second := tenant.AwaitNamedPlacement(onA[0]), tenant.AwaitNamedPlacement(onA[1])
		if len(first.Status.Targets) < len(second.Status.Targets) {
			first, second = second, first
		}
		return errors.Join(migrating(scheduling.ReasonNewTargetRefused)(first),
			migrating(scheduling.ReasonQueued)(second), h.Ready(second), h.Roles(a.Name+"=Active")(second))
	})
	for _, allow := range allows {
		allow()
	}
	awaitSpread(tenant, names, only(b.Name))
	for _, history := range histories {
		wantMakeBeforeBreak(t, history, a.Name, b.Name)
	}

	// An open target takes what only it can serve, and nothing moves back.
	operator.Patch(h.SyncTarget(a.Name), `{"spec":{"unschedulable":null,"evictAfter":null}}`)
	tenant.AwaitNamedPlacement("vault", only(a.Name))
	awaitSpread(tenant, names, only(b.Name))

	syncer, history := accessOf(tenant, b.Target), tenant.Watch(names[0])
	operator.Delete(h.SyncTarget(b.Name))
	awaitSpread(tenant, names, only(a.Name))
	wantMakeBeforeBreak(t, history, b.Name, a.Name)
	operator.AwaitGone(h.SyncTarget(b.Name))
	syncer.awaitEnd()
	for _, name := range names {
		awaitDeleted(western, tenant.Copy(b.Name, h.Namespace(name)))
	}
	awaitLocation(operator.User, "both", "1", "1", metav1.ConditionTrue, "")
}
