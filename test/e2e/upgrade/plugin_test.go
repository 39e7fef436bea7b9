package upgrade_test

import (
	"github.com/landfall-project/landfall/internal/sandbox/binaries"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

// plugin runs a release's plugin, requires an exit code, and returns all that it printed.
func (s *site) plugin(tenant *h.Tenant, release binaries.Release, wantCode int, args ...string) string {
	s.t.Helper()
	path, err := release.Command(s.t.Context(), binaries.Plugin)
	h.Check(s.t, err)
	cmd := tenant.Account.Command(s.t.Context(), path, args...)
	printed, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != wantCode {
		s.t.Fatalf("%s: got %v, want the exit code %d\n%s", cmd, err, wantCode, printed)
	}
	return string(printed)
}

// expectPluginWorks requires that a release's plugin tells the shop's healthy objects from its failed ones.
func (s *site) expectPluginWorks(shop *h.Tenant, release binaries.Release) {
	s.t.Helper()
	timeout := "--timeout=" + h.Patience.String()
	h.Check(s.t, h.Says(s.plugin(shop, release, 0, "wait", "deployment/web", "statefulset/db", "job/migrate", "job/seed", timeout), "healthy on east"))
	h.Check(s.t, h.Says(s.plugin(shop, release, 1, "wait", "service/invalid", timeout), "Invalid", "70000"))
	h.Check(s.t, h.Says(s.plugin(shop, release, 0, "status"), "3 failed", "Service default/invalid", "Deployment default/outdated", denial))
}

// expectPodsAndLogs requires what the release lacked, for a tenant who has done nothing since.
func (s *site) expectPodsAndLogs(shop *h.Tenant) {
	s.t.Helper()
	shop.Await(h.Named("v1", "Pod", "db-0"), h.Field("Running", "status", "phase"))
	h.Check(s.t, h.Says(s.plugin(shop, binaries.Checkout, 0, "logs", "deployment/web"), "this log is simulated"))
	h.Check(s.t, h.Says(shop.Kubectl("rollout", "history", "deployment/web"), "REVISION", "\n1 "))
}
