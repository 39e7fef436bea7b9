// Package install_test follows the operator's page on bare servers, with binaries from outside the checkout.
package install_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/go-logr/logr"
	"github.com/kcp-dev/logicalcluster/v3"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/test/internal/harness"
)

// The workspaces that the page creates.
const providerPath, shopPath = "root:landfall", "root:shop"

func TestTheOperatorsPage(t *testing.T) {
	log.SetLogger(logr.Discard())
	current, newer := newSite(t), newSite(t)
	installed := t.Run("Install", func(t *testing.T) {
		t.Run("FromAnArchive", func(t *testing.T) {
			t.Parallel()
			version := newVersion()
			makeArchive(t, current.dir, version)
			current.follow(t, fromArchive, version)
		})
		t.Run("WithGo", func(t *testing.T) {
			t.Parallel()
			defer newer.stop()
			version := newVersion()
			newer.follow(t, withGo, version, publishNewerRelease(t, version)...)
		})
	})
	if !installed {
		return
	}
	t.Run("RunningItAgainWritesNothing", current.rerun)
	t.Run("AProxyIsUsedAndPassedOn", current.behindProxy)
	t.Run("AnOIDCLoginWorks", current.withOIDC)
	t.Run("ItsPodsAreAdmittedAsRestricted", current.deploy)
	t.Run("AGrantedTenantUsesTheSamples", current.useSamples)
	t.Run("TheHubsCredentialRotates", current.rotate)
	t.Run("ANewerReleaseUpgradesInPlace", func(t *testing.T) { current.upgrade(t, newer.path("bin/landfall")) })
}

// follow runs the page's commands one by one.
func (s *site) follow(t *testing.T, way, version string, env ...string) {
	t.Helper()
	s.start(t, append(env, "VERSION="+version)...)
	for _, command := range installCommands(t, way) {
		s.run(t, command)
	}
	for _, program := range []string{"landfall", "kubectl placement"} {
		if got := s.run(t, program+" --version"); got != version {
			t.Errorf("%s is version %q, want %q", program, got, version)
		}
	}

	// The page's last command has waited for the copy, so this does not.
	if copied := s.copyOfWeb(t); copied.Status.AvailableReplicas != 1 {
		t.Errorf("the copy is not available: %+v", copied.Status)
	}
	s.shop(t).AwaitPlacement(harness.Ready, harness.Healthy, harness.Counts(2, 0, 0))
}

func (s *site) shop(t *testing.T) *harness.Tenant {
	t.Helper()
	return &harness.Tenant{User: s.admin(t, shopPath)}
}

func (s *site) copyOfWeb(t *testing.T) *appsv1.Deployment {
	t.Helper()
	var list appsv1.DeploymentList
	harness.Check(t, harness.As(t, s.cluster.Admin).Client.List(t.Context(), &list))
	for i := range list.Items {
		if list.Items[i].Name == "web" {
			return &list.Items[i]
		}
	}
	t.Fatal("the cluster has no Deployment web")
	return nil
}

func (s *site) useSamples(t *testing.T) {
	s.run(t, fmt.Sprintf("kubectl --kubeconfig operator.kubeconfig apply --server-side --force-conflicts -f %q -f %q",
		inCheckout(t, "config/samples/location.yaml"), inCheckout(t, "config/samples/synctarget.yaml")))

	workspace, err := s.kcp.CreateWorkspace(t.Context(), "root:team", sandbox.User)
	harness.Check(t, err)
	tenant := &harness.Tenant{User: harness.As(t, workspace.Account), Workspace: workspace}
	s.run(t, fmt.Sprintf("KUBECONFIG=%q kubectl placement bind --no-placement --timeout 5m", workspace.Kubeconfig))
	s.run(t, fmt.Sprintf("KUBECONFIG=%q kubectl apply --server-side -f %q", workspace.Kubeconfig, inCheckout(t, "config/samples/placement.yaml")))
	tenant.Apply(`{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "live", "labels": {"stage": "production"}}}`)
	tenant.AwaitNamedPlacement("production", harness.Ready, harness.Counts(1, 0, 0))

	tenant.Provider = &harness.Provider{LogicalCluster: logicalcluster.From(s.admin(t, providerPath).Get(harness.Namespace("default")))}
	cluster, namespace := harness.As(t, s.cluster.Admin), tenant.ClusterNamespace(sandbox.East, "live")
	cluster.Await(harness.Namespace(namespace), restricted)
	cluster.Await(harness.Named("v1", "ResourceQuota", "landfall-quota").In(namespace))
	cluster.Await(harness.Named("v1", "LimitRange", "landfall-defaults").In(namespace))
	cluster.Await(harness.Named("networking.k8s.io/v1", "NetworkPolicy", "landfall-same-namespace").In(namespace))
}

// rotate leaves it to the upgrade to show that the hub goes on with the new credential.
func (s *site) rotate(t *testing.T) {
	old, err := clientcmd.BuildConfigFromFlags("", s.path("hub.kubeconfig"))
	harness.Check(t, err)
	s.run(t, `export KUBECONFIG="$PWD/operator.kubeconfig"`)
	for _, command := range commandsOf(section(t, "Rotate credentials")) {
		s.run(t, command)
	}
	s.run(t, "kubectl --kubeconfig hub.kubeconfig get synctarget east")
	harness.Eventually(t, "the old token to be refused", func(ctx context.Context) error {
		if _, err := kcp.Connect(ctx, old); !apierrors.IsUnauthorized(err) {
			return fmt.Errorf("it gets %w", err)
		}
		return nil
	})
}
