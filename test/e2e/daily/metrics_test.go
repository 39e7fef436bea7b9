package daily_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/test/internal/harness"
)

// samples holds values by series, written as the server writes them.
type samples map[string]float64

func scrape(t *testing.T, daemon *sandbox.Daemon) samples {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, daemon.URL+"/metrics", nil)
	harness.Check(t, err)
	response, err := http.DefaultClient.Do(request)
	harness.Check(t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	harness.Check(t, err)
	found := samples{}
	for line := range strings.Lines(string(body)) {
		if series, value, _ := strings.Cut(strings.TrimSpace(line), " "); strings.HasPrefix(series, "landfall_") || strings.HasPrefix(series, "workqueue_") {
			found[series], err = strconv.ParseFloat(value, 64)
			harness.Check(t, err)
		}
	}
	return found
}

// absent is the wanted value of a series that must not be served.
const absent = -1

func TestMetricsHoldTrueValues(t *testing.T) {
	t.Parallel()
	provider := harness.Shared(t)
	target := provider.AddTarget(east, "deployments.apps")
	tenant := provider.TenantOn(target.Name)
	ofTarget := func(series string) string {
		return strings.ReplaceAll(series, "TARGET", fmt.Sprintf("target=%q", target.Name))
	}
	await := func(daemon *sandbox.Daemon, want samples) {
		t.Helper()
		harness.Eventually(t, "the metrics of "+daemon.Name(), func(context.Context) (err error) {
			got := scrape(t, daemon)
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
	if writes := scrape(t, provider.Hub)["landfall_placement_status_writes_total"]; writes < 2 {
		t.Errorf("the hub has scheduled a Placement and reported on it, and counts %v writes", writes)
	}

	for _, daemon := range []*sandbox.Daemon{provider.Hub, target.Syncer} {
		adds := 0.0
		for series, value := range scrape(t, daemon) {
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
	for series := range scrape(t, provider.Hub) {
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

	t.Log("While a fix waits for its attempt, the errors are still counted, and nothing is stalled.")
	before := scrape(t, target.Syncer)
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
	silence := scrape(t, provider.Hub)[age]
	if silence < 40 {
		t.Errorf("the heartbeat of a silent target is %v s old, which is within the grace period", silence)
	}
	tenant.AwaitPlacement(harness.Condition("Ready", "Unknown", "TargetSilent"))
	plugin(t, tenant.Account, "wait", "namespace/default", "--timeout=0").exits(2, target.Name)

	harness.Check(t, target.Syncer.Start())
	await(provider.Hub, samples{
		`landfall_target_objects{state="synced",TARGET}`:  3,
		`landfall_target_errors{reason="Invalid",TARGET}`: absent,
		`landfall_target_reachable{TARGET}`:               1,
	})
	if now := scrape(t, provider.Hub)[age]; now >= silence {
		t.Errorf("the heartbeat is %v s old after the syncer's return", now)
	}
	await(target.Syncer, samples{`landfall_syncer_attempts_total{operation="Create",result="Success"}`: 2, `landfall_syncer_edit_to_report_seconds_count`: 2})
}
