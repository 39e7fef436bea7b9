// Package overview decides what "landfall status" says: what is wrong across all
// workspaces, grouped by cause. It has no client and no clock.
package overview

import (
	"slices"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/records"
)

// Snapshot is what has been read of kcp.
type Snapshot struct {
	Targets    []*workload.SyncTarget
	Workspaces map[logicalcluster.Name]Workspace
	// Shards counts those that were read.
	Shards int
	Unread []Unread
	// HubRenewed is when a hub last renewed the lease. It is zero if none has taken one.
	HubRenewed time.Time
}

// Workspace is a tenant's Placements, and at least those of its records that are Troubled.
type Workspace struct {
	Placements []*scheduling.Placement
	Records    []*records.Record
}

// Unread is a part of kcp of which nothing is known.
type Unread struct {
	// What is a phrase such as "the SyncTargets".
	What string `json:"what"`
	// Shard is the shard's URL, if the part is a shard or on one.
	Shard string `json:"shard,omitempty"`
	Error string `json:"error"`
}

// Scope counts what was read.
type Scope struct {
	Shards     int `json:"shards"`
	Targets    int `json:"targets"`
	Workspaces int `json:"workspaces"`
	Placements int `json:"placements"`
	// HubLease is false if no hub has taken a lease. Nothing then shows whether one runs.
	HubLease bool `json:"hubLease"`
}

// Cause is what problems have in common when one remedy is likely to end them all.
type Cause struct {
	Actor  workload.Actor `json:"actor"`
	Reason string         `json:"reason"`
	// Target is empty for a Placement's trouble that is on no target.
	Target  string `json:"target,omitempty"`
	Refuser string `json:"refuser,omitempty"`
}

// State is the way in which an object is in trouble.
type State string

// The states.
const (
	Failed    State = "Failed"
	Unhealthy State = "Unhealthy"
	// NotReady is for a Placement or a SyncTarget.
	NotReady State = "NotReady"
)

// Problem is one object's trouble on one target.
type Problem struct {
	Cause `json:"-"`
	// Workspace is a path, or the logical cluster if kcp does not tell. Both are empty for a SyncTarget.
	Workspace string                   `json:"workspace,omitempty"`
	Cluster   logicalcluster.Name      `json:"logicalCluster,omitempty"`
	Object    workload.ObjectReference `json:"object"`
	State     State                    `json:"state"`
	Message   string                   `json:"message"`
	Since     time.Time                `json:"since,omitzero"`
	// Stale is true if the hub does not count it as current: its target is out of reach, or a fix awaits its attempt.
	Stale bool `json:"stale,omitempty"`
}

// Findings are all the problems of a Snapshot, in no order.
type Findings struct {
	Problems []Problem
	Read     Scope
	Unread   []Unread
	// Targets has the names of the SyncTargets.
	Targets []string
}

// Find names each workspace by its logical cluster. Every Placement and SyncTarget that is not ready and healthy has a problem.
func Find(snapshot Snapshot, now time.Time) Findings {
	found := Findings{
		Read:   Scope{Shards: snapshot.Shards, Targets: len(snapshot.Targets), Workspaces: len(snapshot.Workspaces), HubLease: !snapshot.HubRenewed.IsZero()},
		Unread: slices.Clip(snapshot.Unread),
	}
	// No filter hides this, since it puts every Placement's status in doubt.
	if found.Read.HubLease && now.Sub(snapshot.HubRenewed) > overdueAfter {
		found.Unread = append(found.Unread, Unread{What: "what the hub would say now", Error: "no hub has renewed the lease since " + snapshot.HubRenewed.UTC().Format(time.RFC3339)})
	}
	for _, target := range snapshot.Targets {
		found.Targets = append(found.Targets, target.Name)
		found.Problems = append(found.Problems, targetProblems(target, now)...)
	}
	for name, workspace := range snapshot.Workspaces {
		found.Read.Placements += len(workspace.Placements)
		problems := recordProblems(workspace)
		told := statesByTarget(problems)
		for _, p := range workspace.Placements {
			problems = append(problems, placementProblems(p, told)...)
		}
		for _, problem := range problems {
			problem.Workspace, problem.Cluster = name.String(), name
			found.Problems = append(found.Problems, problem)
		}
	}
	return found
}
