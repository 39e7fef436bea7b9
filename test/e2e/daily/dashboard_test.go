package daily_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/sandbox/binaries"
	"github.com/landfall-project/landfall/test/internal/harness"
)

// query is one of the dashboard's, and the labels that it must return.
type query struct {
	expr   string
	labels []string
}

var (
	legendLabel = regexp.MustCompile(`{{(\w+)}}`)
	labelValues = regexp.MustCompile(`^label_values\((.+), (\w+)\)$`)
)

func dashboardQueries(t *testing.T) (queries []query) {
	t.Helper()
	var dashboard struct {
		Templating struct {
			List []struct{ Type, Query string }
		}
		Panels []struct {
			Type, Title string
			Targets     []struct{ Expr, LegendFormat string }
		}
	}
	content, err := os.ReadFile("../../../config/dashboard/landfall.json")
	harness.Check(t, err)
	harness.Check(t, json.Unmarshal(content, &dashboard))
	for _, variable := range dashboard.Templating.List {
		if parts := labelValues.FindStringSubmatch(variable.Query); parts != nil {
			queries = append(queries, query{parts[1], parts[2:]})
		} else if variable.Type == "query" {
			t.Errorf("cannot check the variable %q", variable.Query)
		}
	}
	for _, panel := range dashboard.Panels {
		if panel.Type != "row" && len(panel.Targets) == 0 {
			t.Errorf("the panel %q has no query", panel.Title)
		}
		for _, target := range panel.Targets {
			q := query{expr: target.Expr}
			for _, label := range legendLabel.FindAllStringSubmatch(target.LegendFormat, -1) {
				q.labels = append(q.labels, label[1])
			}
			queries = append(queries, q)
		}
	}
	if len(queries) == 0 {
		t.Fatal("the dashboard has no query")
	}
	return queries
}

// checkDashboard has Prometheus' own engine run each query on the series that the processes
// serve now. Each must return something, with every label that its legend names.
func checkDashboard(t *testing.T, target string, daemons ...*sandbox.Daemon) {
	t.Helper()
	type object = map[string]any
	var input, tests []object
	for _, daemon := range daemons {
		for series, value := range harness.Scrape(t, daemon) {
			name, labels, _ := strings.Cut(strings.TrimSuffix(series, "}"), "{")
			input = append(input, object{
				"series": fmt.Sprintf(`%s{job="landfall",instance=%q,%s}`, name, daemon.Name(), labels),
				"values": fmt.Sprintf("0 %f", value),
			})
		}
	}
	variables := strings.NewReplacer("$target", target, "$__rate_interval", "2m")
	for _, q := range dashboardQueries(t) {
		expr := variables.Replace(q.expr)
		for _, label := range q.labels {
			expr = fmt.Sprintf(`label_replace(%s, "lacks", %[2]q, %[2]q, "")`, expr, label)
		}
		tests = append(tests, object{
			"expr": fmt.Sprintf("group by (lacks) (%s)", expr), "eval_time": "1m", "exp_samples": []object{{"labels": "{}", "value": 1}},
		})
	}
	file, err := json.Marshal(object{"tests": []object{{"interval": "1m", "input_series": input, "promql_expr_test": tests}}})
	harness.Check(t, err)
	promtool, err := binaries.Path(t.Context(), binaries.Promtool)
	harness.Check(t, err)
	run(t, exec.CommandContext(t.Context(), promtool, "test", "rules", save(t, "dashboard.json", string(file)))).exits(0, "SUCCESS")
}
