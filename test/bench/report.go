package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
)

// report is all that a run has found.
type report struct {
	Started  time.Time `json:"started"`
	Machine  machine   `json:"machine"`
	Versions versions  `json:"versions"`
	Sizes    sizes     `json:"sizes"`
	Results  []result  `json:"results"`
	// Writes breaks down each count of writes, by verb and resource.
	Writes map[string]map[string]int `json:"writes"`
	// Samples holds every latency, in milliseconds and in the order taken.
	Samples map[string][]float64 `json:"samples"`
}

type versions struct {
	Landfall   string `json:"landfall"`
	KCP        string `json:"kcp"`
	Kubernetes string `json:"kubernetes"`
	Go         string `json:"go"`
}

func newReport(s sizes) (*report, error) {
	m, err := readMachine()
	return &report{Started: time.Now(), Machine: m, Sizes: s, Writes: map[string]map[string]int{}, Samples: map[string][]float64{}}, err
}

func rowIndex(id string) int { return slices.IndexFunc(rows, func(r row) bool { return r.id == id }) }

// compare enters the figures of a row that has a baseline.
func (r *report) compare(id string, value, baseline float64) {
	r.Results = append(r.Results, rows[rowIndex(id)].judge(value, baseline))
	slices.SortFunc(r.Results, func(a, b result) int { return rowIndex(a.ID) - rowIndex(b.ID) })
}

func (r *report) enter(id string, value float64) { r.compare(id, value, 0) }

// enterWrites enters a number of writes, divided by per.
func (r *report) enterWrites(id string, writes tally, per int) {
	r.Writes[id] = writes
	r.enter(id, float64(writes.total())/float64(per))
}

func (r *report) addSamples(series, side string, took timings) {
	for name, duration := range took {
		key := path.Join(series, side, name)
		r.Samples[key] = append(r.Samples[key], milliseconds(duration))
	}
}

// compareSides enters a percentile of Landfall's samples of one name beside that of the floor's.
func (r *report) compareSides(series, name string, percent int) {
	of := func(side string) float64 { return percentile(r.Samples[path.Join(series, side, name)], percent) }
	r.compare(fmt.Sprintf("%s-p%d", name, percent), of(landfallName), of(floorName))
}

// edits returns one side's samples of a series, breaks and fixes together.
func (r *report) edits(series, side string) []float64 {
	prefix := series + "/" + side
	return slices.Concat(r.Samples[prefix+"/break"], r.Samples[prefix+"/fix"])
}

func (r *report) publish(out io.Writer, o options) error {
	if len(r.Results) == 0 {
		return nil
	}
	encoded, err := json.Marshal(r)
	if err != nil {
		return err
	}
	table := plainTable
	if o.markdown {
		table = markdownTable
	}
	text := r.caption() + "\n" + table(r.Results)
	var fileErr error
	if o.jsonPath != "" {
		fileErr = os.WriteFile(o.jsonPath, append(encoded, '\n'), 0o600)
	}
	if o.jsonPath == "" || fileErr != nil {
		text += "\n" + string(encoded) + "\n"
	}
	_, err = io.WriteString(out, text)
	return errors.Join(fileErr, err)
}

func (r *report) caption() string {
	s, m, v := r.Sizes, r.Machine, r.Versions
	return fmt.Sprintf("%d objects of %d bytes in %d workspaces, %d failing, %d pods, %d samples.\n", s.Objects, s.ObjectBytes, s.Workspaces, s.Failing, s.Pods, s.Samples) +
		fmt.Sprintf("%s, %d cores, %.0f GiB, %s. kcp %s, Kubernetes %s, %s.\n", m.Processor, m.Cores, m.MemoryMiB/1024, m.Platform, v.KCP, v.Kubernetes, v.Go)
}

var header = []string{"Measure", "Landfall", "Floor or baseline", "Ratio", "Target", "Met"}

func (r result) cells() []string {
	var baseline, ratio, met string
	if r.Baseline != nil {
		baseline = withUnit(figure(*r.Baseline), r.Unit)
	}
	if r.Ratio != nil {
		ratio = fmt.Sprintf("%.2f×", *r.Ratio)
	}
	if r.Met != nil {
		met = map[bool]string{true: "yes", false: "no"}[*r.Met]
	}
	return []string{r.Measure, withUnit(figure(r.Landfall), r.Unit), baseline, ratio, r.Target, met}
}

// figure keeps three significant digits, and never uses an exponent for a large value.
func figure(value float64) string {
	if value >= 100 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}

func withUnit(number, unit string) string { return strings.TrimSpace(number + " " + unit) }

func plainTable(results []result) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	fmt.Fprintln(columns, strings.ToUpper(strings.Join(header, "\t")))
	for _, r := range results {
		fmt.Fprintln(columns, strings.Join(r.cells(), "\t"))
	}
	_ = columns.Flush() // A Builder takes every write.
	return text.String()
}

func markdownTable(results []result) string {
	line := func(cells []string) string { return "| " + strings.Join(cells, " | ") + " |\n" }
	lines := []string{line(header), "|---|--:|--:|--:|---|---|\n"}
	for _, r := range results {
		lines = append(lines, line(r.cells()))
	}
	return strings.Join(lines, "")
}
