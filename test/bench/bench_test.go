package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"
)

func TestPercentile(t *testing.T) {
	var samples []float64
	for i := 200; i > 0; i-- {
		samples = append(samples, float64(i))
	}
	got := []float64{percentile(samples, 50), percentile(samples, 99), percentile(samples[:3], 99), percentile(samples[:1], 50), samples[0]}
	if diff := cmp.Diff([]float64{100, 198, 200, 200, 200}, got); diff != "" {
		t.Error(diff)
	}
}

func TestVerdicts(t *testing.T) {
	for name, c := range map[string]struct {
		id              string
		value, baseline float64
		want            []string
	}{
		"a ratio at its limit":     {"break-p99", 30, 20, []string{"30 ms", "20 ms", "1.50×", "≤ 1.5× the floor", "yes"}},
		"rounding is no help":      {"break-p99", 30.01, 20, []string{"30 ms", "20 ms", "1.50×", "≤ 1.5× the floor", "no"}},
		"too little throughput":    {"first-sync", 890, 1000, []string{"890 objects/s", "1000 objects/s", "0.89×", "≥ 0.9× the floor", "no"}},
		"a value with no baseline": {"hub-peak", 149, 0, []string{"149 MiB", "", "", "≤ 150 MiB", "yes"}},
		"one write too many":       {"rest-writes", 1, 0, []string{"1", "", "", "none", "no"}},
		"a baseline of zero":       {"hub-cpu", 0, 0, []string{"0 ms", "0 ms", "", "≤ 2× an ordinary one", ""}},
		"no target":                {"large-peak", 80, 40, []string{"80 MiB", "40 MiB", "2.00×", "", ""}},
	} {
		if diff := cmp.Diff(c.want, rows[rowIndex(c.id)].judge(c.value, c.baseline).cells()[1:]); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestEveryProbeIsBrokenAndFixedInTurn(t *testing.T) {
	s := side{lanes: []*tenant{{path: "a"}, {path: "b"}, {path: "c"}}}
	const count = 5
	var got []string
	for step := range 2 * count {
		e := s.at(step, count)
		got = append(got, e.name()+" "+e.tenant.path)
	}
	want := []string{"break a", "break b", "break c", "fix a", "fix b", "fix c", "break a", "break b", "fix a", "fix b"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyTheSyncersWriteToItsTargetIsAHeartbeat(t *testing.T) {
	got, err := parseWrites([]byte(`{"verb":"patch","user":{"username":"system:serviceaccount:landfall-target-a:syncer"},"objectRef":{"resource":"synctargets","subresource":"status"}}
{"verb":"update","user":{"username":"system:serviceaccount:landfall-system:hub"},"objectRef":{"resource":"synctargets","subresource":"status"}}
{"verb":"update","user":{"username":"system:serviceaccount:landfall-system:hub"},"objectRef":{"resource":"leases"}}
{"verb":"create","user":{"username":"system:serviceaccount:landfall-target-a:syncer"},"objectRef":{"resource":"syncrecords"}}
`))
	if diff := cmp.Diff(tally{"update synctargets/status": 1, "create syncrecords": 1}, tallyOf(got)); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestARolloutIsChargedWithAllButItsNeighboursWrites(t *testing.T) {
	started, neighbours := time.Now(), []types.UID{"quiet"}
	at := func(second time.Duration) time.Time { return started.Add(second * time.Second) }
	writes := []write{
		{"create", "pods", "", rollingName, "", at(1)},
		{"delete", "pods", "", rollingName, "", at(2)},
		{"update", "placements", "status", "", "busy", at(5)},
		{"update", "placements", "status", "", "quiet", at(8)},
		{"update", "replicasets", "", namespace, "", at(9)},
	}
	r := report{Writes: map[string]map[string]int{}}
	if err := r.enterRollout(writes, neighbours, started, 1); err != nil {
		t.Fatal(err)
	}
	var got [][]string
	for _, result := range r.Results {
		got = append(got, result.cells()[1:3])
	}
	if diff := cmp.Diff([][]string{{"3", ""}, {"3", ""}, {"0.6 writes/s", "20 writes/s"}, {"1 writes/s", "35 writes/s"}}, got); diff != "" {
		t.Error(diff)
	}
	for name, incomplete := range map[string][]write{"no pod is created": writes[1:], "no neighbour writes": writes[:3], "nothing": nil} {
		if r.enterRollout(incomplete, neighbours, started, 1) == nil {
			t.Errorf("%s: the log was accepted", name)
		}
	}
}

func TestCPUTime(t *testing.T) {
	got, err := parseCPUTime("7 (a) b) S 1 7 7 0 -1 4194560 90 0 0 0 120 30 5 6 20 0 9 0\n")
	if err != nil || got != 1500*time.Millisecond {
		t.Error(got, err)
	}
}

func TestBadOptions(t *testing.T) {
	for args, want := range map[string]string{
		"-only sync,speed":      `"speed" is not one of`,
		"-workspaces 0":         "above zero",
		"-objects 150":          "multiple of -workspaces (20)",
		"-pods 0":               "above zero",
		"-pods 1001":            "at most 1000",
		"-only ,":               "names no measure",
		"-object-bytes 2000000": "at most 524288",
		"-large-bytes 262144":   "at most 131072",
		"-json missing/b.json":  "-json: open missing/b.json",
		"-json .":               "is a directory",
		"-json -markdown":       "-json needs a file",
		"-profile missing/p":    "-profile: open missing/p",
		"latency":               "not a flag",
	} {
		if _, err := parseOptions(strings.Fields(args), io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}

func TestMeasuresAsTyped(t *testing.T) {
	for list, want := range map[string][]string{"all": fullMeasures, "latency, sync,": {measureLatency, measureSync}} {
		got, err := parseMeasures(list)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%q: %v %s", list, err, diff)
		}
	}
}

func TestOtherFlagsOverrideTheFullSize(t *testing.T) {
	o, err := parseOptions(strings.Fields("-samples 7 -full -workspaces 50"), io.Discard)
	if diff := cmp.Diff([]int{7, 50, 10000, len(fullMeasures)}, []int{o.Samples, o.Workspaces, o.Objects, len(o.only)}); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestCheckingOutputsChangesNoFile(t *testing.T) {
	dir := t.TempDir()
	earlier := filepath.Join(dir, "earlier.json")
	if err := os.WriteFile(earlier, []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := parseOptions([]string{"-json", earlier, "-profile", filepath.Join(dir, "new.prof")}, io.Discard); err != nil {
		t.Fatal(err)
	}
	if kept, err := os.ReadFile(earlier); err != nil || string(kept) != "{}" {
		t.Errorf("the earlier result is now %q: %v", kept, err)
	}
	if files, err := os.ReadDir(dir); err != nil || len(files) != 1 {
		t.Errorf("the directory holds %v: %v", files, err)
	}
}

func TestJSONThatCannotBeSavedIsPrinted(t *testing.T) {
	var r report
	r.enter("hub-peak", 70)
	var out strings.Builder
	err := r.publish(&out, options{jsonPath: filepath.Join(t.TempDir(), "gone", "b.json")})
	if err == nil || !strings.Contains(out.String(), `"id":"hub-peak"`) {
		t.Errorf("got %v and %s", err, &out)
	}
}

func TestThePageHasTheBenchmarksTable(t *testing.T) {
	page, err := os.ReadFile("../../docs/performance.md")
	if err != nil {
		t.Fatal(err)
	}
	var results []result
	for _, r := range rows {
		results = append(results, r.judge(0, 0))
	}
	// The default run's table stands once for each kcp, and the other rows follow.
	byDefault, deep, wide := rowIndex("repeat-writes")+1, rowIndex("deep-size"), rowIndex("wide-size")
	want := strings.Repeat(markdownTable(results[:byDefault]), 2) + markdownTable(results[byDefault:deep]) + markdownTable(results[deep:wide]) + markdownTable(results[wide:])
	withoutFigures := func(text string) (lines []string) {
		for line := range strings.Lines(text) {
			if cells := strings.Split(line, "|"); len(cells) == len(header)+2 {
				lines = append(lines, cells[1]+"|"+cells[5])
			}
		}
		return lines
	}
	if diff := cmp.Diff(withoutFigures(want), withoutFigures(string(page))); diff != "" {
		t.Error(diff)
	}
}
