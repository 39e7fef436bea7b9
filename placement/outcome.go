package placement

import (
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/progress"
)

// Attempt is one try at an object: its revision, plus the retry token of its
// Assignment. The zero Revision is the attempt to remove the object's copy.
type Attempt struct {
	Revision   workload.Revision
	RetryToken string
}

// Outcome is what a record says about an attempt.
type Outcome int

// The outcomes.
const (
	// OutcomePending means that the attempt has no result, and no earlier one failed.
	OutcomePending Outcome = iota
	// OutcomeSynced means that the attempt's revision is applied.
	OutcomeSynced
	// OutcomeFailed means that this very attempt has failed.
	OutcomeFailed
	// OutcomeStale means that the attempt has no result, and the record's error is the last known.
	OutcomeStale
)

// Judge says what a record means for the current attempt. A missing record is
// nil. It trusts the record: callers check that the target is reachable.
func Judge(attempt Attempt, record *workload.RecordStatus) Outcome {
	if record == nil {
		return OutcomePending
	}
	target := progress.Target{Placed: true, RetryToken: attempt.RetryToken, Trusted: true}
	switch result := progress.Of(attempt.Revision, record).Judge(target); {
	case result.State == workload.StateSynced:
		return OutcomeSynced
	case result.State == workload.StateFailed:
		return OutcomeFailed
	case result.Stale:
		return OutcomeStale
	}
	return OutcomePending
}
