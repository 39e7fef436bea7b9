package placement

import (
	"fmt"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/progress"
)

// warningSet counts the objects that have warnings, and keeps the first of those whose warnings matter most.
type warningSet struct {
	count int32
	level progress.Warning
	first *rankedRecord
}

func (w *warningSet) add(b *namespaceLedger, t *tally, c progress.Record) {
	g := t.classes[c]
	w.count += g.count
	if c.Warning > w.level {
		w.level, w.first = c.Warning, nil
	}
	if c.Warning == w.level {
		keepFirst(&w.first, b.rankedRecord(t, g.members[0]))
	}
}

// warningCount matches the end of a Warning's message that counts the other objects.
var warningCount = regexp.MustCompile(` \(\d+ other objects? there ha(s|ve) warnings\)$`)

// warningCountBytes is the room that a message leaves for any count.
const warningCountBytes = 64

func (r *targetReport) warning() condition {
	first := r.warnings.first
	text, _ := progress.ChiefWarning(first.record.Warnings)
	message := clip(fmt.Sprintf("Warning: %s on %s: %s", first.object, r.entry.Name, text), workload.MaxMessageBytes-warningCountBytes)
	switch others := r.warnings.count - 1; {
	case others == 1:
		message += " (1 other object there has warnings)"
	case others > 1:
		message += fmt.Sprintf(" (%d other objects there have warnings)", others)
	}
	return condition{metav1.ConditionTrue, scheduling.ReasonObjectWarning, message}
}

func withoutWarningCount(conditions []metav1.Condition) []metav1.Condition {
	at := slices.IndexFunc(conditions, func(c metav1.Condition) bool { return c.Type == scheduling.ConditionWarning })
	if at < 0 {
		return conditions
	}
	conditions = slices.Clone(conditions)
	conditions[at].Message = warningCount.ReplaceAllString(conditions[at].Message, "")
	return conditions
}
