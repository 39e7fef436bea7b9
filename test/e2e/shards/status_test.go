package shards_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/overview"
	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/sandbox/binaries"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	h.Check(t, err)
	return string(content)
}

// pageCommands returns those of the section that leads from an alert to its cause.
func pageCommands(t *testing.T) (commands [][]string) {
	t.Helper()
	_, section, _ := strings.Cut(read(t, "../../../docs/monitoring.md"), "\n## From an alert to its cause\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, match := range regexp.MustCompile(`(?m)^\$ (.+)$`).FindAllStringSubmatch(section, -1) {
		commands = append(commands, strings.Fields(match[1]))
	}
	return commands
}

// alertOnEast returns the series on which an alert fires for east, and the command that it names.
func alertOnEast(t *testing.T, name string) (series string, command []string) {
	t.Helper()
	var file struct {
		Groups []struct {
			Rules []struct {
				Alert, Expr string
				Annotations struct{ Description string }
			}
		}
	}
	h.Check(t, yaml.Unmarshal([]byte(read(t, "../../../config/alerts/rules.yaml")), &file))
	for _, rule := range file.Groups[0].Rules {
		if quoted := strings.Split(rule.Annotations.Description, `"`); rule.Alert == name && len(quoted) > 2 {
			series = regexp.MustCompile(`landfall_\w+`).FindString(rule.Expr) + `{target="east"}`
			return series, strings.Fields(strings.ReplaceAll(quoted[1], "{{ $labels.target }}", east))
		}
	}
	t.Fatalf("there is no alert %s that names a command", name)
	return "", nil
}

func followThePage(t *testing.T, all teams) {
	t.Helper()
	t.Log("The alerts' series rise, and the operator follows docs/monitoring.md.")
	operator, cluster, commands := h.Shared(t), h.On(t, east), pageCommands(t)
	if len(commands) != 4 {
		t.Fatalf("the page has the commands %q, and this test knows four", commands)
	}
	survey, open, describe, watch := commands[0], commands[1], commands[2], commands[3]
	landfall := func(command ...string) string {
		t.Helper()
		out, err := operator.Operator.Landfall(t.Context(), command[1:]...)
		h.Check(t, err)
		return out
	}
	for alert, want := range map[string]float64{"LandfallPlacementsStalled": 2 * teamsPerShard, "LandfallObjectsUnhealthy": 1} {
		series, command := alertOnEast(t, alert)
		if diff := cmp.Diff(survey, command); diff != "" {
			t.Errorf("the page starts with another command than %s names:\n%s", alert, diff)
		}
		h.Eventually(t, series, func(context.Context) error {
			if got := h.Scrape(t, h.Box.Hub)[series]; got != want {
				return fmt.Errorf("it is %v, want %v", got, want)
			}
			return nil
		})
	}
	operator.AwaitTarget(east, func(target *workload.SyncTarget) error {
		return errors.Join(counts(target.Status.UnhealthyObjects, 1, "unhealthy objects"), counts(&target.Status.Counts.Failed, 2*teamsPerShard+1, "failures"))
	})

	out := landfall(survey...)
	t.Log(out)
	cause := "[" + open[len(open)-1] + "] AdmissionUnavailable on east, from policy.example.com: 20 objects in 20 workspaces, since "
	if !strings.HasPrefix(out, "The operator must act\n  "+cause) {
		t.Errorf("the webhook is not the first line, under the page's ID:\n%s", out)
	}
	opened, syncerLog, hubLog := landfall(open...), read(t, h.Box.Syncers[east].LogFile()), read(t, h.Box.Hub.LogFile())
	for _, team := range all.placed {
		h.Check(t, h.Says(out, team.Path+"  ConfigMap default/app, since "))
		h.Check(t, h.Says(opened, team.Path+"  ConfigMap default/app, since "))
		requireLine(t, syncerLog, "Sync failed", "path="+team.Path, team.LogicalCluster, "uninstalled")
		requireLine(t, hubLog, "Targets changed", "path="+team.Path, team.LogicalCluster)
	}
	h.Check(t, h.Says(cluster.Kubectl(replace(describe[1:], "east.kubeconfig", cluster.Account.Kubeconfig)...), "policy.example.com", "uninstalled"))

	t.Log("A program gets each cause's workspaces, and the Placement that is on no target.")
	var paths []string
	for _, team := range all.placed {
		paths = append(paths, team.Path)
	}
	want := map[string][]string{
		"Operator AdmissionUnavailable": paths,
		"User Invalid":                  {all.invalid.Path},
		"User NoAddress":                {all.unhealthy.Path},
		"User LocationNoMatch":          {all.unplaced.Path},
	}
	report := decode(t, landfall("landfall", "status", "--actor", "operator,user", "-o", "json"))
	if diff := cmp.Diff(want, workspacesByCause(report)); diff != "" || !report.Complete || report.Read.Shards != 2 {
		t.Errorf("read %+v, and left %+v:\n%s", report.Read, report.Unread, diff)
	}

	t.Log("The operator removes the webhook, and watches its line go.")
	awaitOutput, interrupt := startWatch(t, watch[1:])
	awaitOutput(cause)
	cluster.Delete(webhook)
	awaitOutput("Nothing matches")
	interrupt()
}

func statusNamesTheShard(t *testing.T, shard *sandbox.Shard, all teams) {
	t.Helper()
	out, err := h.Shared(t).Operator.Landfall(t.Context(), "status", "--actor", "user", "-o", "json")
	if err == nil || h.Says(err.Error(), "exit status 1", shard.URL) != nil {
		t.Errorf("status should fail, and name the shard: %v", err)
	}
	report := decode(t, out)
	want := map[string][]string{"User Invalid": {all.invalid.Path}, "User LocationNoMatch": {all.unplaced.Path}}
	if diff := cmp.Diff(want, workspacesByCause(report)); diff != "" || report.Complete || len(report.Unread) != 1 || report.Unread[0].Shard != shard.URL {
		t.Errorf("status should report on the other shard, and say which it has not read: %+v\n%s", report.Unread, diff)
	}
}

// startWatch returns a function that waits until the latest report has a text, and one that ends the watch as a user would.
func startWatch(t *testing.T, args []string) (awaitOutput func(string), interrupt func()) {
	t.Helper()
	program, err := binaries.Command(t.Context(), binaries.Landfall)
	h.Check(t, err)
	output, err := os.Create(filepath.Join(t.TempDir(), "watch"))
	h.Check(t, err)
	cmd := h.Box.Provider.Operator.Command(t.Context(), program, args...)
	cmd.Stdout, cmd.Stderr = output, output
	h.Check(t, errors.Join(cmd.Start(), output.Close()))
	awaitOutput = func(text string) {
		t.Helper()
		h.Eventually(t, "the watch", func(context.Context) error {
			reports := strings.Split(read(t, output.Name()), "---\n")
			return h.Says(reports[len(reports)-1], text)
		})
	}
	return awaitOutput, func() { h.Check(t, errors.Join(cmd.Process.Signal(os.Interrupt), cmd.Wait())) }
}

func decode(t *testing.T, text string) (report overview.Report) {
	t.Helper()
	h.Check(t, json.Unmarshal([]byte(text), &report))
	return report
}

func workspacesByCause(report overview.Report) map[string][]string {
	workspaces := map[string][]string{}
	for _, group := range report.Causes {
		key := string(group.Actor) + " " + group.Reason
		for _, problem := range group.Problems {
			workspaces[key] = append(workspaces[key], problem.Workspace)
		}
	}
	return workspaces
}

func requireLine(t *testing.T, log string, parts ...string) {
	t.Helper()
	if !slices.ContainsFunc(strings.Split(log, "\n"), func(line string) bool { return h.Says(line, parts...) == nil }) {
		t.Errorf("no line of the log has %q", parts)
	}
}

func replace(words []string, old, replacement string) []string {
	words = slices.Clone(words)
	words[slices.Index(words, old)] = replacement
	return words
}
