package placement

import (
	"strings"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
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
	return standingOf(attempt.Revision, record).outcome(attempt.Revision != "", attempt.RetryToken)
}

// standing is all that an outcome depends on, short of what Placements ask.
// Records of equal standing are counted together.
type standing struct {
	state      workload.State
	current    bool // the record is about the object's current revision
	applied    bool // the cluster ran that revision when the record was written
	reason     workload.Reason
	needsActor bool
	deleting   bool // the error is about a delete
	retryToken string
}

func standingOf(revision workload.Revision, record *workload.RecordStatus) standing {
	if isOfPredecessor(record, revision) {
		return standing{}
	}
	s := standing{state: record.State, current: revision != "" && record.ObservedRevision == revision}
	s.applied = s.current && record.AppliedRevision == revision
	if e := record.Error; e != nil && (record.State == workload.StateFailed || record.State == workload.StateUnknown) {
		s.reason = e.Reason
		s.needsActor = e.Actor != workload.ActorNone
		s.deleting = e.Operation == workload.OperationDelete
		s.retryToken = record.RetryToken
	}
	return s
}

func (s standing) outcome(wanted bool, retryToken string) Outcome {
	answers := s.current
	if !wanted {
		answers = s.deleting
	}
	switch {
	case s.reason == "" && wanted && answers && s.state == workload.StateSynced:
		return OutcomeSynced
	case s.reason == "":
		return OutcomePending
	case answers && s.state == workload.StateFailed && s.retryToken == retryToken:
		return OutcomeFailed
	default:
		return OutcomeStale
	}
}

// isOfPredecessor reports whether a record is of an earlier object of the same
// name. Nothing in it then says anything about this one.
func isOfPredecessor(record *workload.RecordStatus, revision workload.Revision) bool {
	identity := func(r workload.Revision) workload.Revision { return r[:strings.LastIndexByte(string(r), ':')+1] }
	return revision != "" && identity(record.ObservedRevision) != identity(revision)
}
