package harness

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

type (
	// PlacementCheck says what is wrong with a Placement, if anything.
	PlacementCheck = func(*scheduling.Placement) error
	// RecordCheck says what is wrong with a record, if anything.
	RecordCheck = func(*workload.RecordStatus) error
)

// Checks that need no argument.
var (
	Ready   = Condition(scheduling.ConditionReady, metav1.ConditionTrue, "")
	Healthy = Condition(scheduling.ConditionHealthy, metav1.ConditionTrue, "")
	Synced  = State(workload.StateSynced)
)

// Condition checks a Placement's condition: its status, its reason unless that is empty, and parts of its message.
func Condition(conditionType string, status metav1.ConditionStatus, reason string, says ...string) PlacementCheck {
	return func(p *scheduling.Placement) error {
		return HasCondition(p.Status.Conditions, conditionType, status, reason, says...)
	}
}

// HasCondition is Condition for any list of conditions.
func HasCondition(conditions []metav1.Condition, conditionType string, status metav1.ConditionStatus, reason string, says ...string) error {
	c := meta.FindStatusCondition(conditions, conditionType)
	if c == nil || c.Status != status || reason != "" && c.Reason != reason {
		return fmt.Errorf("want %s=%s %s", conditionType, status, reason)
	}
	return Says(c.Message, says...)
}

// Says checks that a text holds each part.
func Says(text string, parts ...string) error {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return fmt.Errorf("want %q in %q", part, text)
		}
	}
	return nil
}

// Counts checks a Placement's counts. Each selected namespace is one of its objects.
func Counts(synced, pending, failed int32) PlacementCheck {
	want := workload.Counts{Total: synced + pending + failed, Synced: synced, Pending: pending, Failed: failed}
	return func(p *scheduling.Placement) error {
		if p.Status.Counts == nil || *p.Status.Counts != want {
			return fmt.Errorf("want the counts %+v", want)
		}
		return nil
	}
}

// Roles checks a Placement's targets, written as "west=Active,east=Draining".
func Roles(want string) PlacementCheck {
	return func(p *scheduling.Placement) error {
		var roles []string
		for _, target := range p.Status.Targets {
			roles = append(roles, target.Name+"="+string(target.Role))
		}
		if got := strings.Join(roles, ","); got != want {
			return fmt.Errorf("its targets are %q, want %q", got, want)
		}
		return nil
	}
}

// NoErrors checks that no target of a Placement has errors or a summary of them.
func NoErrors(p *scheduling.Placement) error {
	for _, target := range p.Status.Targets {
		if target.ErrorSummary != nil || target.Errors != nil {
			return errors.New("want no error on " + target.Name)
		}
	}
	return nil
}

// State checks a record's state.
func State(want workload.State) RecordCheck {
	return func(record *workload.RecordStatus) error {
		if record.State != want {
			return fmt.Errorf("want the state %s", want)
		}
		return nil
	}
}

// Failed checks that a record has failed, and parts of its message.
func Failed(operation workload.Operation, reason workload.Reason, actor workload.Actor, says ...string) RecordCheck {
	return func(record *workload.RecordStatus) error {
		e := record.Error
		if record.State != workload.StateFailed || e == nil || e.Operation != operation || e.Reason != reason || e.Actor != actor {
			return fmt.Errorf("want a failed %s: %s, for %s", operation, reason, actor)
		}
		return Says(e.Message, says...)
	}
}
