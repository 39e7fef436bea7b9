package assess

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
	"github.com/landfall-project/landfall/placement"
)

// Goal is what a wait is for.
type Goal string

// The goals.
const (
	GoalSynced  Goal = "synced"
	GoalHealthy Goal = "healthy"
	// GoalComplete is GoalHealthy, and each Job must have succeeded.
	GoalComplete Goal = "complete"
)

// Query is one wait. With neither Objects nor Selector, it is for everything.
type Query struct {
	Goal Goal
	// Strict fails a wait that has reached its Goal with a warning.
	Strict bool
	// Objects can be Placements and Namespaces too.
	Objects []snapshot.Ref
	// Manifest is true if Objects come from a file, where some may be meant to stay in the workspace.
	Manifest bool
	// Skipped is what the file says of its objects. It counts for those that the user cannot read.
	Skipped  map[snapshot.Ref]placement.SkipReason
	Selector labels.Selector
}

// Remark is something to say about an object or a Placement.
type Remark struct {
	// Subject is the zero Ref for a remark about the whole wait.
	Subject snapshot.Ref
	Message string
}

// Remarks holds each remark once.
type Remarks []Remark

func (r *Remarks) add(subject snapshot.Ref, message string) {
	if remark := (Remark{subject, message}); !slices.Contains(*r, remark) {
		*r = append(*r, remark)
	}
}

// Verdict is how a wait stands.
type Verdict struct {
	Goal   Goal
	Strict bool
	// Each item that is waited on is in one of Done, Outstanding and Failed.
	Done, Outstanding, Failed []Item
	// Impossible says why waiting is of no use, and Obstacles what else it waits for.
	Impossible, Obstacles Remarks
	// Ignored is the objects of a manifest that are not waited on.
	Ignored Remarks
	// RecordsOnly, Forbidden and Unchecked are the snapshot's.
	RecordsOnly bool
	Forbidden   []string
	Unchecked   []string
}

// Warned returns the items that are done, and have a warning.
func (v Verdict) Warned() []Item {
	return slices.DeleteFunc(slices.Clone(v.Done), func(item Item) bool { return len(item.Warnings) == 0 })
}

// FailsOnWarnings reports whether only Strict keeps the wait from succeeding. A
// warning ends no wait early: it may pass, or a failure may follow that says more.
func (v Verdict) FailsOnWarnings() bool {
	return v.Strict && len(v.Failed)+len(v.Impossible)+len(v.Outstanding)+len(v.Obstacles) == 0 && len(v.Warned()) > 0
}

// HasFailed reports whether the wait has failed.
func (v Verdict) HasFailed() bool { return len(v.Failed)+len(v.Impossible) > 0 || v.FailsOnWarnings() }

// Succeeded reports whether the wait has succeeded.
func (v Verdict) Succeeded() bool { return !v.HasFailed() && len(v.Outstanding)+len(v.Obstacles) == 0 }

func (v *Verdict) add(item Item) {
	mustAct := item.State == workload.StateFailed && item.Error.Actor != workload.ActorNone
	unhealthy := item.Health != nil && item.Health.Status == workload.HealthFailed
	switch {
	case mustAct, v.Goal != GoalSynced && unhealthy:
		v.Failed = append(v.Failed, item)
	case v.Goal == GoalComplete && item.isUnfinishedJob():
		v.Outstanding = append(v.Outstanding, item)
	case item.Running(), v.Goal == GoalSynced && item.State == workload.StateSynced:
		v.Done = append(v.Done, item)
	default:
		v.Outstanding = append(v.Outstanding, item)
	}
}
