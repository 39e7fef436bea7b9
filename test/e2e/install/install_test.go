// Package install_test follows the operator's page on bare servers, with a release from outside the checkout.
package install_test

import (
	"context"
	"fmt"
	"slices"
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
	registry, version := startRegistry(t, current.group), newVersion()
	current.kubelet = newKubelet(current.group, registry)
	installed := t.Run("Install", func(t *testing.T) {
		t.Run("FromAnArchiveWithTheCharts", func(t *testing.T) {
			t.Parallel()
			publish(t, current.dir, version, registry)
			current.follow(t, []string{withGo, asProcesses}, version, registry.env...)
		})
		t.Run("WithGoAsProcesses", func(t *testing.T) {
			t.Parallel()
			defer newer.stop()
			version := newVersion()
			newer.follow(t, []string{fromArchive, hubChart, syncerChart}, version, publishNewerRelease(t, version)...)
		})
	})
	if !installed {
		return
	}
	t.Run("TheImageRunsByItself", func(t *testing.T) { current.checkImage(t, version) })
	t.Run("RunningItAgainWritesNothing", current.rerun)
	t.Run("AProxyIsUsedAndPassedOn", current.behindProxy)
	t.Run("AnOIDCLoginWorks", current.withOIDC)
	t.Run("TheChartsGiveWhatTheManifestsDo", current.compareCharts)
	t.Run("TheClusterAcceptsEveryValue", current.validateValues)
	t.Run("ItsPodsAreAdmittedAsRestricted", current.restrict)
	t.Run("ValuesReachTheHub", current.setValues)
	t.Run("AGrantedTenantUsesTheSamples", current.useSamples)
	t.Run("TheHubsCredentialRotates", current.rotate)
	t.Run("ANewKindGetsItsRights", current.changeKinds)
	t.Run("TheTargetIsTunedAndPaused", current.tuneTarget)
	t.Run("WithoutHelmAndBack", func(t *testing.T) { current.withoutHelm(t, version) })
	t.Run("TheAdmissionServiceAnswers", current.turnOnAdmission)
	t.Run("LocationsAreReserved", current.reserveLocations)
	t.Run("ANewerReleaseUpgradesInPlace", func(t *testing.T) { current.upgrade(t, newer.path("bin/landfall")) })
	t.Run("ATenantIsGrantedAndRevoked", current.grantAndRevoke)
	t.Run("TheClusterIsPrunedAndReplaced", current.pruneAndReplace)
	t.Run("NoCommandWasLeftOut", func(t *testing.T) {
		for _, command := range commandsOf(page(t)) {
			if !slices.Contains(current.typed, command) && !slices.Contains(newer.typed, command) {
				t.Errorf("no test has run: %s", command)
			}
		}
	})
}

// follow runs the commands of the section Install one by one.
func (s *site) follow(t *testing.T, skipped []string, version string, env ...string) {
	t.Helper()
	s.start(t, append(env, "VERSION="+version)...)
	for _, command := range installCommands(t, skipped) {
		s.run(t, command)
	}
	for _, program := range []string{"landfall", "kubectl placement"} {
		if got := s.run(t, program+" --version"); got != version {
			t.Errorf("%s is version %q, want %q", program, got, version)
		}
	}

	// The tenant's last command has waited for the copy, so this does not.
	if copied := s.copyOfWeb(t); copied.Status.AvailableReplicas != 1 {
		t.Errorf("the copy is not available: %+v", copied.Status)
	}
	s.shopObjects = 2
	s.shop(t).AwaitPlacement(harness.Ready, harness.Healthy, harness.Counts(s.shopObjects, 0, 0))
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

func (s *site) rotate(t *testing.T) {
	old, err := clientcmd.BuildConfigFromFlags("", s.path("hub.kubeconfig"))
	harness.Check(t, err)
	s.followSection(t, "Rotate credentials")
	s.run(t, helmCommand(t, hubChart)+ownValues)
	s.run(t, "kubectl --kubeconfig hub.kubeconfig get synctarget east")
	harness.Eventually(t, "the old token to be refused", func(ctx context.Context) error {
		if _, err := kcp.Connect(ctx, old); !apierrors.IsUnauthorized(err) {
			return fmt.Errorf("it gets %w", err)
		}
		return nil
	})
	s.stillSyncs(t)
}
