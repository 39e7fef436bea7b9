package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"
)

// The measures that -only can name.
const (
	measureLatency   = "latency"
	measureStatus    = "status"
	measureHealing   = "healing"
	measureNoisy     = "noisy"
	measureSync      = "sync"
	measureWrites    = "writes"
	measureRestart   = "restart"
	measureCPU       = "cpu"
	measureMemory    = "memory"
	measureScaling   = "scaling"
	measureIsolation = "isolation"
	measureUnplaced  = "unplaced"
	measureCheck     = "check"
	measureRollout   = "rollout"
	measureDeep      = "deep"
	measureWide      = "wide"
)

var (
	defaultMeasures = []string{measureLatency, measureStatus, measureHealing, measureSync, measureWrites}
	// mainMeasures are those that need the main fleet.
	mainMeasures = append(slices.Clone(defaultMeasures), measureNoisy, measureRestart, measureCPU, measureMemory, measureScaling)
	fullMeasures = append(slices.Clone(mainMeasures), measureIsolation, measureUnplaced, measureCheck, measureRollout)
	// The last two want a kcp that holds nothing else, so "all" leaves them out.
	measures = append(slices.Clone(fullMeasures), measureDeep, measureWide)
)

// fullSize holds the defaults that -full changes.
var fullSize = map[string]string{"only": "all", "objects": "10000", "workspaces": "100", "failing": "3000", "samples": "200"}

// scale is how many times a small fleet fits into the main one.
const scale = 10

// These stay well within what a server takes: 1 MiB in a ConfigMap, and 256 KiB of annotations.
const maxObjectBytes, maxLargeBytes = 512 << 10, 128 << 10

type sizes struct {
	Objects     int `json:"objects"`
	Workspaces  int `json:"workspaces"`
	ObjectBytes int `json:"objectBytes"`
	LargeBytes  int `json:"largeBytes"`
	Failing     int `json:"failing"`
	Hanging     int `json:"hanging"`
	Samples     int `json:"samples"`
	Edits       int `json:"edits"`
	Pods        int `json:"pods"`
}

func (s sizes) perWorkspace() int { return s.Objects / s.Workspaces }

func (s sizes) smallWorkspaces() int { return max(1, s.Workspaces/scale) }

type options struct {
	sizes
	only            []string
	window, growFor time.Duration
	jsonPath        string
	profilePath     string
	markdown, keep  bool
}

func (o options) wants(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(o.only, name) })
}

func parseOptions(args []string, usage io.Writer) (options, error) {
	var o options
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(io.Discard) // The caller prints errors.
	flags.IntVar(&o.Objects, "objects", 2000, "objects in the fleet, and under the one crowded Placement")
	flags.IntVar(&o.Workspaces, "workspaces", 20, "workspaces that the fleet's objects are spread over")
	flags.IntVar(&o.ObjectBytes, "object-bytes", 1<<10, "data in each object")
	flags.IntVar(&o.LargeBytes, "large-bytes", 32<<10, "data in a large object, which its last-applied annotation repeats")
	flags.IntVar(&o.Failing, "failing", 300, "failing objects in the noisy workspace")
	flags.IntVar(&o.Hanging, "hanging", 20, "workspaces behind the webhook that hangs")
	flags.IntVar(&o.Samples, "samples", 60, "latency samples of each sort")
	flags.IntVar(&o.Edits, "edits", 1000, "edits over which the hub's CPU time is taken")
	flags.IntVar(&o.Pods, "pods", 500, "pods of the Deployment that rolls out")
	flags.DurationVar(&o.window, "window", 12*time.Second, "how long to look for writes that should not happen")
	flags.DurationVar(&o.growFor, "grow-for", 20*time.Minute, "how long at most to add workspaces to the wide fleet")
	flags.StringVar(&o.jsonPath, "json", "", "write the JSON to this `file`, not after the table")
	flags.StringVar(&o.profilePath, "profile", "", "write a CPU profile of kcp in the main fleet's first sync to this `file`")
	flags.BoolVar(&o.markdown, "markdown", false, "print the table as Markdown, for docs/performance.md")
	flags.BoolVar(&o.keep, "keep", false, "keep the servers' logs and audit logs")
	full := flags.Bool("full", false, "take every measure but deep and wide, at the full size, except as other flags say")
	only := flags.String("only", strings.Join(defaultMeasures, ","), "the measures to take: all, or any of "+strings.Join(measures, ", "))
	err := flags.Parse(args)
	if errors.Is(err, flag.ErrHelp) {
		flags.SetOutput(usage)
		flags.Usage()
	}
	if err == nil && *full {
		for name, value := range fullSize {
			err = errors.Join(err, flags.Set(name, value))
		}
		err = errors.Join(err, flags.Parse(args)) // What was typed comes first.
	}
	if err != nil {
		return o, err
	}

	if o.only, err = parseMeasures(*only); err != nil {
		return o, err
	}
	switch {
	case flags.NArg() > 0:
		return o, fmt.Errorf("%q is not a flag", flags.Arg(0))
	case min(o.Objects, o.Workspaces, o.ObjectBytes, o.LargeBytes, o.Failing, o.Hanging, o.Samples, o.Edits, o.Pods) < 1 || min(o.window, o.growFor) <= 0:
		return o, errors.New("every size and time must be above zero")
	case o.Objects%o.Workspaces != 0:
		return o, fmt.Errorf("-objects (%d) must be a multiple of -workspaces (%d)", o.Objects, o.Workspaces)
	case o.ObjectBytes > maxObjectBytes:
		return o, fmt.Errorf("-object-bytes must be at most %d", maxObjectBytes)
	case o.LargeBytes > maxLargeBytes:
		return o, fmt.Errorf("-large-bytes must be at most %d", maxLargeBytes)
	case o.Pods > maxPods:
		return o, fmt.Errorf("-pods must be at most %d, since no more have mirrors", maxPods)
	}
	return o, errors.Join(checkOutput("-json", o.jsonPath), checkOutput("-profile", o.profilePath))
}

func parseMeasures(list string) ([]string, error) {
	if list == "all" {
		return fullMeasures, nil
	}
	names := strings.Fields(strings.ReplaceAll(list, ",", " "))
	if len(names) == 0 {
		return nil, errors.New("-only names no measure")
	}
	for _, name := range names {
		if !slices.Contains(measures, name) {
			return nil, fmt.Errorf("-only: %q is not one of %s", name, strings.Join(measures, ", "))
		}
	}
	return names, nil
}

// checkOutput finds out before the run whether a file can be written, and leaves it as it was.
func checkOutput(flagName, path string) error {
	if path == "" {
		return nil
	}
	if strings.HasPrefix(path, "-") {
		return fmt.Errorf("%s needs a file, not %q", flagName, path)
	}
	_, err := os.Lstat(path)
	isNew := errors.Is(err, fs.ErrNotExist)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return fmt.Errorf("%s: %w", flagName, err)
	}
	if err := file.Close(); err != nil || !isNew {
		return err
	}
	return os.Remove(path)
}
