package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/landfall-project/landfall/internal/sandbox/process"
)

// tick is the unit of CPU time in /proc, which is the same on every Linux.
const tick = 10 * time.Millisecond

type machine struct {
	Processor string  `json:"processor"`
	Cores     int     `json:"cores"`
	MemoryMiB float64 `json:"memoryMiB"`
	Platform  string  `json:"platform"`
	// Load is the load average before the run. Figures from a busy machine mean little.
	Load string `json:"load"`
}

func readMachine() (machine, error) {
	cpus, cpusErr := os.ReadFile("/proc/cpuinfo")
	memory, memoryErr := os.ReadFile("/proc/meminfo")
	load, loadErr := os.ReadFile("/proc/loadavg")
	if err := errors.Join(cpusErr, memoryErr, loadErr); err != nil {
		return machine{}, fmt.Errorf("the benchmark needs Linux's /proc: %w", err)
	}
	m := machine{
		Processor: cmp.Or(field(string(cpus), "model name"), "Unknown processor"),
		Cores:     runtime.NumCPU(),
		Platform:  runtime.GOOS + "/" + runtime.GOARCH,
	}
	m.Load, _, _ = strings.Cut(string(load), " ")
	var err error
	m.MemoryMiB, err = mebibytes(string(memory), "MemTotal")
	return m, err
}

// field reads a line "name: value".
func field(text, name string) string {
	for line := range strings.Lines(text) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func mebibytes(text, name string) (float64, error) {
	kibibytes, err := strconv.ParseFloat(strings.TrimSuffix(field(text, name), " kB"), 64)
	if err != nil {
		return 0, fmt.Errorf("reading %s: %w", name, err)
	}
	return kibibytes / 1024, nil
}

// resident is a process's resident memory in MiB: now, and at most since it started.
type resident struct{ now, peak float64 }

func residentOf(p *process.Process) (resident, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	if err != nil {
		return resident{}, fmt.Errorf("reading the memory of %s: %w", p.Name(), err)
	}
	now, nowErr := mebibytes(string(status), "VmRSS")
	peak, peakErr := mebibytes(string(status), "VmHWM")
	return resident{now, peak}, errors.Join(nowErr, peakErr)
}

// cpuTime adds up the user and system time of processes.
func cpuTime(processes ...*process.Process) (time.Duration, error) {
	var total time.Duration
	for _, p := range processes {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.PID()))
		if err != nil {
			return 0, fmt.Errorf("reading the CPU time of %s: %w", p.Name(), err)
		}
		used, err := parseCPUTime(string(stat))
		if err != nil {
			return 0, err
		}
		total += used
	}
	return total, nil
}

func parseCPUTime(stat string) (time.Duration, error) {
	// The program's name is in brackets, and may hold spaces and brackets itself.
	fields := strings.Fields(stat[strings.LastIndex(stat, ")")+1:])
	if len(fields) < 13 {
		return 0, fmt.Errorf("%q has no CPU time", stat)
	}
	user, userErr := strconv.Atoi(fields[11])
	system, systemErr := strconv.Atoi(fields[12])
	return time.Duration(user+system) * tick, errors.Join(userErr, systemErr)
}

// awaitIdle waits for a second in which the processes together use under a quarter
// of a core. It is false if there was none in a while.
func awaitIdle(ctx context.Context, processes ...*process.Process) (bool, error) {
	for range 20 {
		before, beforeErr := cpuTime(processes...)
		pauseErr := pause(ctx, time.Second)
		after, afterErr := cpuTime(processes...)
		if err := errors.Join(beforeErr, pauseErr, afterErr); err != nil || after-before < time.Second/4 {
			return err == nil, err
		}
	}
	return false, nil
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
