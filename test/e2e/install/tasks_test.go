package install_test

import (
	"context"
	"testing"

	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/test/internal/harness"
)

// awaitOutput repeats a command until it prints some texts, whatever its exit status.
func (s *site) awaitOutput(t *testing.T, command string, says ...string) {
	t.Helper()
	harness.Eventually(t, command, func(context.Context) error {
		printed, _ := s.try(t, command)
		return harness.Says(printed, says...)
	})
}

func (s *site) turnOnAdmission(t *testing.T) {
	s.run(t, "HUB_URL=https://"+s.kubelet.endpoints(t, s.cluster, hubNamespace, "hub-admission")[0])
	s.followSection(t, "Admission endpoint")
	s.awaitOutput(t, "kubectl --kubeconfig shop.kubeconfig create deployment bad --image=example.com/bad --port=99999 --dry-run=server",
		"east would refuse it", "containerPort")
}

func (s *site) changeKinds(t *testing.T) {
	const may = "kubectl --kubeconfig east.kubeconfig --as system:serviceaccount:landfall-east:syncer auth can-i --all-namespaces patch "
	s.run(t, "! "+may+"daemonsets && "+may+"ingresses")
	s.followSection(t, "Kinds")
	s.run(t, helmCommand(t, syncerChart))
	s.awaitOutput(t, may+"daemonsets && ! "+may+"ingresses && echo swapped", "swapped")
	s.stillSyncs(t)
}

func (s *site) tuneTarget(t *testing.T) {
	const pods = "kubectl --kubeconfig shop.kubeconfig get pods"
	s.awaitOutput(t, pods, "web-")
	s.followSection(t, "Pods and logs")
	s.awaitOutput(t, pods, "No resources found")

	operator, target := s.admin(t, providerPath), harness.SyncTarget(sandbox.East)
	s.followSection(t, "Namespace names")
	operator.Await(target, harness.Field("[monitoring *-system xyz]", "spec", "namespaces", "reserved"))

	pause := commandsOf(section(t, "Pause for upgrades and restores"))
	s.run(t, pause[0])
	operator.Await(target, harness.Field("true", "spec", "paused"))
	s.run(t, pause[1])
	s.stillSyncs(t)
}

func (s *site) reserveLocations(t *testing.T) {
	s.followSection(t, "Locations")
	s.run(t, "kubectl --kubeconfig kcp.kubeconfig get workspace premium")
}

func (s *site) grantAndRevoke(t *testing.T) {
	s.followSection(t, "Grant and revoke")
	s.awaitOutput(t, "kubectl --kubeconfig shop.kubeconfig get placements", "No resources found")
}

// pruneAndReplace comes last, since the syncer on the old cluster then exits.
func (s *site) pruneAndReplace(t *testing.T) {
	s.followSection(t, "Prune")

	rebuilt, err := sandbox.StartCluster(t.Context(), s.group, "new", sandbox.ClusterOptions{Depth: sandbox.APIOnly})
	harness.Check(t, err)
	_, err = rebuilt.Admin.SaveAs(s.path("new.kubeconfig"))
	harness.Check(t, err)
	uid := harness.As(t, rebuilt.Admin).Await(harness.Namespace("kube-system")).GetUID()
	s.kubelet = nil
	s.followSection(t, "Replace a cluster")
	s.admin(t, providerPath).Await(harness.SyncTarget(sandbox.East), harness.Field(string(uid), "status", "clusterUID"))
}
