package shards_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/kcp-dev/logicalcluster/v3"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/bind"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/sandbox/process"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

const teamsPerShard = 10

// teams are the workspaces with planted failures.
type teams struct {
	// placed has those of the root shard first. Each has a ConfigMap that meets a broken webhook.
	placed []*sandbox.Workspace
	// The first of placed also has an invalid object, and the last an unhealthy one.
	invalid, unhealthy *sandbox.Workspace
	// unplaced is on the root shard, and its Placement matches no Location.
	unplaced *sandbox.Workspace
}

var (
	webhook = h.Named("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "policy").In("")
	checked = corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "app"}}
)

func plantFailures(t *testing.T) teams {
	t.Helper()
	t.Log("A webhook that is down breaks ten workspaces on each shard, and three tenants have trouble of their own.")
	cluster := h.On(t, east)
	cluster.Apply(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: %s}
webhooks:
- name: policy.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {namespace: kube-system, name: uninstalled}}
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
  matchConditions: [{name: one, expression: "object.metadata.name == '%s'"}]`, webhook.Name, checked.Name)
	h.Eventually(t, "the webhook", func(ctx context.Context) error {
		if err := cluster.Client.Create(ctx, checked.DeepCopy(), client.DryRunAll); err != nil {
			return h.Says(err.Error(), "policy.example.com")
		}
		return errors.New("it is not in force")
	})

	ctx, cancel := context.WithTimeout(t.Context(), 2*h.Patience)
	defer cancel()
	all := teams{placed: make([]*sandbox.Workspace, 2*teamsPerShard)}
	for half, shard := range []string{"root", shardName} {
		h.Box.KCP.Shard = shard
		var creates errgroup.Group
		for i := half * teamsPerShard; i < (half+1)*teamsPerShard; i++ {
			creates.Go(func() (err error) {
				all.placed[i], err = newTeam(ctx, fmt.Sprintf("root:team-%02d", i), sandbox.TenantUser(100+i), east)
				return err
			})
		}
		if half == 0 {
			creates.Go(func() (err error) {
				all.unplaced, err = newTeam(ctx, "root:explorers", sandbox.User, "mars")
				return err
			})
		}
		h.Check(t, creates.Wait())
	}
	all.invalid, all.unhealthy = all.placed[0], all.placed[len(all.placed)-1]
	h.As(t, all.invalid.Account).Apply(`{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 70000}]}}`)
	h.As(t, all.unhealthy.Account).Apply(`{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: LoadBalancer, ports: [{port: 80}]}}`)
	return all
}

// newTeam binds in this process, which costs far less than kubectl.
func newTeam(ctx context.Context, path, user, region string) (*sandbox.Workspace, error) {
	workspace, err := h.Box.KCP.CreateWorkspace(ctx, path, user)
	if err != nil {
		return nil, err
	}
	c, err := kcp.Connect(ctx, workspace.Config)
	if err != nil {
		return nil, err
	}
	if err := bind.Run(ctx, c, bind.Request{Provider: logicalcluster.NewPath(h.Box.Provider.Path)}, func(string) {}); err != nil {
		return nil, fmt.Errorf("binding %s: %w", path, err)
	}
	placement := &scheduling.Placement{ObjectMeta: metav1.ObjectMeta{Name: sandbox.DefaultPlacement}}
	placement.Spec.LocationSelectors = []metav1.LabelSelector{{MatchLabels: map[string]string{sandbox.RegionLabel: region}}}
	return workspace, process.Await(ctx, "the objects of "+path, h.Patience, func(ctx context.Context) error {
		return errors.Join(client.IgnoreAlreadyExists(c.Create(ctx, checked.DeepCopy())), client.IgnoreAlreadyExists(c.Create(ctx, placement.DeepCopy())))
	})
}

// plantOrphan leaves a namespace on east, as if the workspace had once been placed there.
func plantOrphan(t *testing.T, workspace *sandbox.Workspace) {
	t.Helper()
	owner := copies.OwnerOf(h.Shared(t).LogicalCluster, east)
	h.On(t, east).Apply(`
apiVersion: v1
kind: Namespace
metadata:
  name: %s
  labels: {%s: %q}
  annotations: {kcp.io/namespace-locator: '{"cluster":%q,"namespace":"old"}'}`,
		owner.Namespace(copies.Origin{Workspace: logicalcluster.Name(workspace.LogicalCluster), Namespace: "old"}), copies.OwnerLabel, owner, workspace.LogicalCluster)
}
