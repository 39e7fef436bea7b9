package main

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// row is one line of the table, without its figures.
type row struct {
	id, measure, unit string
	// against names the baseline. It is empty for a row that has none.
	against string
	target  target
}

// target bounds a row's ratio if it has a baseline, and otherwise its value.
type target struct {
	relation string
	limit    float64
}

func atMost(limit float64) target  { return target{"≤", limit} }
func atLeast(limit float64) target { return target{"≥", limit} }

func (t target) metBy(figure float64) bool {
	if t.relation == "≥" {
		return figure >= t.limit
	}
	return figure <= t.limit
}

func (r row) targetText() string {
	switch {
	case r.target == target{}:
		return ""
	case r.against != "":
		return fmt.Sprintf("%s %g× %s", r.target.relation, r.target.limit, r.against)
	case r.target.limit == 0:
		return "none"
	default:
		return r.target.relation + " " + withUnit(fmt.Sprint(r.target.limit), r.unit)
	}
}

const theFloor = "the floor"

var rows = slices.Concat(targetRows, growthRows(measureDeep, "Objects in one workspace"), growthRows(measureWide, "Workspaces"))

// growthRows compare a fleet with itself when it was smaller. They have no targets.
func growthRows(measure, size string) []row {
	grown := []row{
		{id: "size", measure: size},
		{id: "time", measure: "Sync, time per object", unit: "ms"},
		{id: "hub-cpu", measure: "Sync, CPU per object in the hub", unit: "ms"},
		{id: "syncer-cpu", measure: "Sync, CPU per object in the syncer", unit: "ms"},
		{id: "kcp-cpu", measure: "Sync, CPU per object in kcp", unit: "ms"},
		{id: "edit", measure: "Edit → on the Placement, p50", unit: "ms"},
		{id: "own-rest", measure: "CPU at rest in hub and syncer", unit: "% of a core"},
		{id: "kcp-rest", measure: "CPU at rest in kcp", unit: "% of a core"},
		{id: "hub", measure: "Hub memory, peak", unit: "MiB"},
		{id: "syncer", measure: "Syncer memory, peak", unit: "MiB"},
		{id: "kcp", measure: "kcp's memory, peak", unit: "MiB"},
	}
	for i, r := range grown {
		grown[i].id, grown[i].against = measure+"-"+r.id, "before it grew"
	}
	return grown
}

var targetRows = []row{
	{"break-record-p50", "Bad edit → on the record, p50", "ms", theFloor, atMost(1.1)},
	{"fix-record-p50", "Fix → on the record, p50", "ms", theFloor, atMost(1.1)},
	{"break-p50", "Bad edit → on the Placement, p50", "ms", theFloor, atMost(1.15)},
	{"break-p99", "Bad edit → on the Placement, p99", "ms", theFloor, atMost(1.5)},
	{"fix-p50", "Fix → on the Placement, p50", "ms", theFloor, atMost(1.15)},
	{"fix-p99", "Fix → on the Placement, p99", "ms", theFloor, atMost(1.5)},
	{"still-green-p50", "Edit → no longer Ready, p50", "ms", theFloor, target{}},
	{"still-green-p99", "Edit → no longer Ready, p99", "ms", theFloor, target{}},
	{"object-p50", "A copy's status → the tenant's object, p50", "ms", theFloor, atMost(1.3)},
	{"healthy-p50", "A copy's status → Healthy, p50", "ms", theFloor, atMost(1.3)},
	{"cause-p50", "A pod crashes → the cause on the record, p50", "ms", theFloor, atMost(1.5)},
	{"heal-policy", "A policy goes → synced", "ms", "", atMost(2000)},
	{"heal-webhook", "A webhook configuration goes → synced", "ms", "", atMost(2000)},
	{"heal-quota", "A quota goes → synced", "ms", "", atMost(2000)},
	{"heal-limits", "A limit range goes → synced", "ms", "", atMost(2000)},
	{"heal-right", "A right is granted → synced", "ms", "", atMost(2000)},
	{"heal-port", "A node port is freed → synced", "ms", "", atMost(2000)},
	{"first-copies", "First sync, until every copy is there", "objects/s", "applies alone", atLeast(0.8)},
	{"first-sync", "First sync, until every Placement is Ready", "objects/s", theFloor, atLeast(0.9)},
	{"floor-drift", "The floor's own second half, over its first", "objects/s", "its first half", target{}},
	{"sync-writes", "Writes to kcp per object in the first sync", "", "", atMost(1.1)},
	{"rest-writes", "Writes to kcp at rest", "", "", atMost(0)},
	{"repeat-writes", "Writes to kcp for repeated failures", "", "", atMost(0)},
	{"noisy-break-p99", "Bad edit → visible beside failing objects, p99", "ms", "its quiet value", atMost(2)},
	{"noisy-fix-p99", "Fix → cleared beside failing objects, p99", "ms", "its quiet value", atMost(2)},
	{"beside-hanging", "Edit → visible beside workspaces behind a hanging webhook, p50", "ms", "its quiet value", atMost(2)},
	{"beside-requests", "Edit → visible beside one at its limit of requests, p50", "ms", "its quiet value", atMost(2)},
	{"beside-objects", "Edit → visible beside one at its limit of objects, p50", "ms", "its quiet value", atMost(2)},
	{"beside-bytes", "Edit → visible beside one at its limit of bytes, p50", "ms", "its quiet value", atMost(2)},
	{"beside-selector", "Edit → visible beside one past the limit of a selector, p50", "ms", "its quiet value", atMost(2)},
	{"beside-moves", "Edit → visible beside one at its limit of moves, p50", "ms", "its quiet value", atMost(2)},
	{"hub-restart-kcp", "Hub restart: writes to kcp", "", "", atMost(0)},
	{"hub-restart-cluster", "Hub restart: writes to the cluster", "", "", atMost(0)},
	{"syncer-restart-kcp", "Syncer restart: writes to kcp", "", "", atMost(0)},
	{"syncer-restart-cluster", "Syncer restart: writes to the cluster", "", "", atMost(0)},
	{"rollout-writes", "Rollout: writes to kcp", "", "", target{}},
	{"rollout-pod-writes", "Rollout: writes to kcp per pod", "", "", atMost(4)},
	{"rollout-rate", "Rollout: rate of all writes to kcp", "writes/s", "the limit", target{}},
	{"rollout-mirror-rate", "Rollout: rate of mirrors' writes to kcp", "writes/s", "the limit", atMost(1)},
	{"beside-rollout", "Rollout: a neighbour's edit → visible, p50", "ms", "its quiet value", atMost(2)},
	{"pods-rest-writes", "Pods at rest: writes to kcp", "", "", atMost(0)},
	{"pods-restart-writes", "Pods at rest: writes to kcp after a syncer restart", "", "", atMost(0)},
	{"check", "Check of 100 objects, p50", "ms", "a bare client's dry runs", atMost(3)},
	{"endpoint-bound", "Server-side apply of a Deployment with the endpoint on, p50", "ms", "with it off", atMost(1.05)},
	{"endpoint-native", "Server-side apply of a ConfigMap with the endpoint on, p50", "ms", "with it off", atMost(1.05)},
	{"hub-cpu", "Hub CPU per changed record, crowded Placement", "ms", "an ordinary one", atMost(2)},
	{"hub-steady", "Hub memory, steady", "MiB", "", atMost(150)},
	{"hub-peak", "Hub memory, peak", "MiB", "", atMost(150)},
	{"hub-restart-peak", "Hub memory, peak after a restart", "MiB", "", atMost(150)},
	{"syncer-steady", "Syncer memory, steady", "MiB", "", atMost(200)},
	{"syncer-peak", "Syncer memory, peak", "MiB", "", atMost(200)},
	{"syncer-restart-peak", "Syncer memory, peak after a restart", "MiB", "", atMost(200)},
	{"unplaced-peak", "Syncer memory beside 120 MiB that is not placed, peak", "MiB", "without it", atMost(2)},
	{"large-steady", "Hub memory with large objects, steady", "MiB", "with small ones", atMost(1.25)},
	{"large-peak", "Hub memory with large objects, peak", "MiB", "with small ones", target{}},
	{"scaling-time", "First sync, time per object", "ms", "the small fleet's", atMost(1)},
	{"scaling-own-cpu", "First sync, CPU per object in hub and syncer", "ms", "the small fleet's", atMost(1)},
	{"scaling-kcp-cpu", "First sync, CPU per object in kcp", "ms", "the small fleet's", target{}},
	{"scaling-cluster-cpu", "First sync, CPU per object in the cluster", "ms", "the small fleet's", target{}},
	{"scaling-hub", "Hub memory added per object", "KiB", "the small fleet's", atMost(1)},
	{"scaling-syncer", "Syncer memory added per object", "KiB", "the small fleet's", atMost(1)},
}

// result is a row with its figures.
type result struct {
	ID       string   `json:"id"`
	Measure  string   `json:"measure"`
	Unit     string   `json:"unit,omitempty"`
	Landfall float64  `json:"landfall"`
	Against  string   `json:"against,omitempty"`
	Baseline *float64 `json:"baseline,omitempty"`
	Ratio    *float64 `json:"ratio,omitempty"`
	Target   string   `json:"target,omitempty"`
	// Met is nil if the row has no target, or its baseline is too small to measure.
	Met *bool `json:"met,omitempty"`
}

func (r row) judge(value, baseline float64) result {
	judged := result{ID: r.id, Measure: r.measure, Unit: r.unit, Landfall: value, Against: r.against, Target: r.targetText()}
	figure := value
	if r.against != "" {
		if judged.Baseline = &baseline; baseline <= 0 {
			return judged
		}
		figure = value / baseline
		judged.Ratio = &figure
	}
	if r.target != (target{}) {
		judged.Met = new(r.target.metBy(figure))
	}
	return judged
}

// percentile returns the sample of the nearest rank, so it is one that was seen.
func percentile(samples []float64, percent int) float64 {
	rank := int(math.Ceil(float64(percent*len(samples)) / 100))
	return slices.Sorted(slices.Values(samples))[max(rank, 1)-1]
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
