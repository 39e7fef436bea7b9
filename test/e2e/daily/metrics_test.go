package daily_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/sandbox/process"
	"github.com/landfall-project/landfall/test/internal/harness"
)

type samples = harness.Samples

// absent is the wanted value of a series that must not be served.
const absent = -1

func TestMetricsHoldTrueValues(t *testing.T) {
	t.Parallel()
	provider := harness.Shared(t)
	ports, err := process.FreePorts(1)
	harness.Check(t, err)
	profiles := process.Address(ports[0])
	target := provider.JoinTarget(east, sandbox.JoinOptions{Resources: []string{"deployments.apps"}}).Start("--pprof-address", profiles)
	tenant := provider.TenantOn(target.Name)
	ofTarget := func(series string) string {
		return strings.ReplaceAll(series, "TARGET", fmt.Sprintf("target=%q", target.Name))
	}
	await := func(daemon *sandbox.Daemon, want samples) {
		t.Helper()
		harness.Eventually(t, "the metrics of "+daemon.Name(), func(context.Context) (err error) {
			got := harness.Scrape(t, daemon)
			for series, value := range want {
				if have, found := got[ofTarget(series)]; found == (value == absent) || found && have != value {
					err = errors.Join(err, fmt.Errorf("%s is %v (served: %t), want %v", series, have, found, value))
				}
			}
			return err
		})
	}

	tenant.Apply(deployment, "a", "", 0, "Bad")
	tenant.Apply(deployment, "b", "", 0, "Bad")
	await(provider.Hub, samples{
		`landfall_hub_connected`:                          1,
		`landfall_target_objects{state="synced",TARGET}`:  1,
		`landfall_target_objects{state="pending",TARGET}`: 0,
		`landfall_target_objects{state="failed",TARGET}`:  2,
		`landfall_target_errors{reason="Invalid",TARGET}`: 2,
		`landfall_target_unhealthy_objects{TARGET}`:       0,
		`landfall_target_placements{TARGET}`:              1,
		`landfall_target_stalled_placements{TARGET}`:      1,
		`landfall_target_reachable{TARGET}`:               1,
		`landfall_target_paused{TARGET}`:                  0,
		`landfall_target_orphaned_namespaces{TARGET}`:     0,
	})
	await(target.Syncer, samples{
		`landfall_syncer_attempts_total{operation="Create",result="Invalid"}`: 2,
		`landfall_hub_connected`:                 absent,
		`landfall_placement_status_writes_total`: absent,
	})
	await(provider.Hub, samples{`landfall_syncer_edit_to_report_seconds_count`: absent})
	if writes := harness.Scrape(t, provider.Hub)["landfall_placement_status_writes_total"]; writes < 2 {
		t.Errorf("the hub has scheduled a Placement and reported on it, and counts %v writes", writes)
	}

	for _, daemon := range []*sandbox.Daemon{provider.Hub, target.Syncer} {
		adds := 0.0
		for series, value := range harness.Scrape(t, daemon) {
			if strings.HasPrefix(series, "workqueue_adds_total{") {
				adds += value
			}
		}
		if adds < 2 {
			t.Errorf("%s has worked on two edits, and its queues count %v adds", daemon.Name(), adds)
		}
	}

	rules, err := os.ReadFile("../../../config/alerts/rules.yaml")
	harness.Check(t, err)
	names, served := regexp.MustCompile(`landfall_\w+`).FindAllString(string(rules), -1), map[string]bool{}
	for series := range harness.Scrape(t, provider.Hub) {
		name, _, _ := strings.Cut(series, "{")
		served[name] = true
	}
	if len(names) == 0 {
		t.Error("the alert rules name no metric")
	}
	for _, name := range names {
		if !served[name] {
			t.Errorf("the alert rules name %s, which the hub does not serve", name)
		}
	}

	checkDashboard(t, target.Name, provider.Hub, target.Syncer)

	t.Log("Profiles are served at their own address, and only there.")
	for server, want := range map[string]int{"http://" + profiles: http.StatusOK, target.Syncer.URL: http.StatusNotFound} {
		if code, _ := harness.Fetch(t, server+"/debug/pprof/heap"); code != want {
			t.Errorf("%s answers %d for a profile, want %d", server, code, want)
		}
	}

	t.Log("While a fix waits for its attempt, the errors are still counted, and nothing is stalled.")
	before := harness.Scrape(t, target.Syncer)
	target.Syncer.Stop()
	tenant.Apply(deployment, "a", "", 0, "app")
	tenant.Apply(deployment, "b", "", 0, "app")
	await(provider.Hub, samples{
		`landfall_target_objects{state="pending",TARGET}`: 2,
		`landfall_target_objects{state="failed",TARGET}`:  0,
		`landfall_target_errors{reason="Invalid",TARGET}`: 2,
		`landfall_target_stalled_placements{TARGET}`:      0,
		`landfall_target_reachable{TARGET}`:               1,
	})
	if reports := before["landfall_syncer_edit_to_report_seconds_count"]; reports < 2 || before["landfall_syncer_edit_to_report_seconds_sum"] <= 0 {
		t.Errorf("two edits were reported, and the syncer served %v", before)
	}

	t.Log("A silent target shows, and wait does not call it a success.")
	await(provider.Hub, samples{`landfall_target_reachable{TARGET}`: 0})
	age := ofTarget(`landfall_target_heartbeat_age_seconds{TARGET}`)
	silence := harness.Scrape(t, provider.Hub)[age]
	if silence < 40 {
		t.Errorf("the heartbeat of a silent target is %v s old, which is within the grace period", silence)
	}
	tenant.AwaitPlacement(harness.Condition("Ready", "Unknown", "TargetSilent"))
	plugin(t, tenant.Account, "wait", "namespace/default", "--timeout=0").exits(2, target.Name)
	status, err := provider.Operator.Landfall(t.Context(), "status", "--target", target.Name)
	harness.Check(t, err)
	harness.Check(t, harness.Says(status, "The operator must act", "TargetSilent on "+target.Name+": 2 objects in 1 workspace",
		"SyncTarget "+target.Name, tenant.Workspace.Path+"  Placement default", tenant.Workspace.Path+"  Deployment default/a", "(last known)"))

	harness.Check(t, target.Syncer.Start())
	await(provider.Hub, samples{
		`landfall_target_objects{state="synced",TARGET}`:  3,
		`landfall_target_errors{reason="Invalid",TARGET}`: absent,
		`landfall_target_reachable{TARGET}`:               1,
	})
	if now := harness.Scrape(t, provider.Hub)[age]; now >= silence {
		t.Errorf("the heartbeat is %v s old after the syncer's return", now)
	}
	await(target.Syncer, samples{`landfall_syncer_attempts_total{operation="Create",result="Success"}`: 2, `landfall_syncer_edit_to_report_seconds_count`: 2})
}
