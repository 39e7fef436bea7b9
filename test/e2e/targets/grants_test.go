package targets_test

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/render"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

var (
	reportsWrite = regexp.MustCompile(`(?m) (created|updated|deleted)$`)
	listsWest    = regexp.MustCompile(`(?m)^west +root:landfall +true +region=west `)
)

func TestGrantsDecideWhoMayPlaceWhere(t *testing.T) {
	t.Parallel()
	operator, cluster, ctx := h.Shared(t), h.On(t, west), t.Context()
	grant, user, premium := h.Name(t), sandbox.Stranger(0), "root:"+h.Name(t)
	workspace, err := h.Box.KCP.CreateWorkspace(ctx, "root:"+h.Name(t), user)
	h.Check(t, err)
	wantRefused := func(args ...string) {
		t.Helper()
		_, err := workspace.Kubectl(ctx, append([]string{"placement", "bind", operator.Path}, args...)...)
		h.Check(t, h.Says(fmt.Sprint(err), "landfall grant"))
	}
	wantRefused()

	landfall(operator, "install", "--workspace", operator.Path, "--location-workspace", premium)
	account, err := h.Box.KCP.Account(sandbox.Admin, premium)
	h.Check(t, err)
	curator := h.As(t, account)
	curator.Apply(`{apiVersion: scheduling.kcp.io/v1alpha1, kind: Location, metadata: {name: gold, labels: {tier: gold}},
		spec: {description: The best., instanceSelector: {matchLabels: {region: west}}}}`)
	awaitLocation(curator, "gold", "1", "1", metav1.ConditionTrue, "")

	landfall(operator, "grant", grant, "--user", user)
	_, err = workspace.Kubectl(ctx, "placement", "bind", operator.Path, "--no-placement")
	h.Check(t, err)
	tenant := &h.Tenant{User: h.As(t, workspace.Account), Workspace: workspace, Provider: operator}
	// Before it has a Placement, it sees the provider's Locations, and none that it has not bound.
	if listed := tenant.Kubectl("placement", "locations", "--timeout=45s"); !listsWest.MatchString(listed) || strings.Contains(listed, premium) {
		t.Errorf("want the Location west, and none of %s:\n%s", premium, listed)
	}
	tenant.Apply(placement, "default", fmt.Sprintf("locationWorkspace: %q", premium))
	wantRefused("--location-workspace", premium)
	tenant.AwaitPlacement(notReady(scheduling.ReasonLocationNotFound, premium), h.Roles(""))

	landfall(operator, "grant", grant, "--user", user, "--location-workspace", premium)
	tenant.Kubectl("placement", "bind", "--location-workspace", premium)
	tenant.Apply(deployment)
	tenant.AwaitPlacement(only(west), h.Counts(2, 0, 0))
	tenant.Await(defaultPlacement, h.Field(premium, "status", "selectedLocation", "path"), h.Field("gold", "status", "selectedLocation", "locationName"))
	wantLocations(tenant, premium, render.Location{Name: "gold", Workspace: premium, Available: true, Labels: map[string]string{"tier": "gold"}, Description: "The best."})
	kept, syncer := keep(cluster, tenant.Copy(west, web)), accessOf(tenant, h.Box.Targets[west])

	// A mistake is refused before the first write, which each command would report.
	fresh := "root:" + h.Name(t)
	for _, mistake := range []struct{ args, says string }{
		{"leave eats", "no SyncTarget eats"},
		{"prune west --cluster-kubeconfig " + h.On(t, east).Account.Kubeconfig, "not the cluster of the SyncTarget west"},
		{"prune eats --cluster-kubeconfig " + cluster.Account.Kubeconfig, "no SyncTarget eats"},
		{"revoke shpo --tenant-workspace " + workspace.Path, "no grant shpo"},
		{"revoke " + grant + " --tenant-workspace shop", "has not bound"},
		{"install --workspace " + workspace.Path, "is a tenant of the Landfall in " + operator.Path},
		{"install --workspace " + premium, "belongs to the provider workspace"},
		{"install --workspace " + fresh + " --location-workspace " + premium, "belongs to the provider workspace"},
		{"install --workspace " + fresh + " --location-workspace root:missing:premium", "root:missing must exist"},
	} {
		_, err := operator.Operator.Landfall(ctx, strings.Fields(mistake.args)...)
		if said := fmt.Sprint(err); !strings.Contains(said, mistake.says) || reportsWrite.MatchString(said) {
			t.Errorf("landfall %s: got %v, want only a refusal with %q", mistake.args, err, mistake.says)
		}
	}

	// A revoked tenant can still read, and what it placed runs on.
	landfall(operator, "revoke", grant)
	for _, object := range []h.Object{web, defaultPlacement} {
		h.Eventually(t, "writes to "+object.String()+" to be refused", func(ctx context.Context) error {
			if err := tenant.Client.Delete(ctx, tenant.Get(object), client.DryRunAll); !apierrors.IsForbidden(err) {
				return fmt.Errorf("got %w", err)
			}
			return nil
		})
	}
	tenant.AwaitPlacement(only(west))
	kept()

	landfall(operator, "revoke", grant, "--tenant-workspace", workspace.Path)
	tenant.AwaitGone(defaultPlacement)
	awaitDeleted(cluster, tenant.Copy(west, h.Namespace("default")))
	syncer.awaitEnd()
}
