package health

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// Event is what is kept of one.
type Event struct {
	About Reference
	// field names a pod's container, as in spec.containers{app}.
	field           string
	reason, message string
	warning         bool
	time            time.Time
}

// NewEvent keeps what a diagnosis needs.
func NewEvent(event *corev1.Event) *Event {
	about := event.InvolvedObject
	return &Event{
		About: Reference{schema.FromAPIVersionAndKind(about.APIVersion, about.Kind).GroupKind(), about.Name, about.UID},
		field: about.FieldPath, reason: event.Reason, warning: event.Type == corev1.EventTypeWarning,
		message: strings.TrimPrefix(event.Message, "(combined from similar events): "),
		time:    LastSeen(event),
	}
}

// LastSeen returns when an Event last happened, whichever API has written it.
func LastSeen(event *corev1.Event) time.Time {
	if event.Series != nil {
		return event.Series.LastObservedTime.Time
	}
	return cmp.Or(event.LastTimestamp.Time, event.EventTime.Time, event.CreationTimestamp.Time)
}

// latest returns the last Event that matches, or nil.
func (s Scene) latest(matches func(*Event) bool) (found *Event) {
	for _, e := range s.Events {
		if matches(e) && (found == nil || cmp.Or(e.time.Compare(found.time), strings.Compare(e.message, found.message)) > 0) {
			found = e
		}
	}
	return found
}

func about(uid types.UID, reasons ...string) func(*Event) bool {
	return func(e *Event) bool { return e.About.UID == uid && slices.Contains(reasons, e.reason) }
}

// refusal finds a controller's failure to create a pod that no pod has overtaken, even within its second.
func (d *diagnosis) refusal(owner types.UID, created time.Time, pods []*Pod) cause {
	refusal := d.latest(about(owner, "FailedCreate"))
	if refusal == nil || slices.ContainsFunc(pods, func(pod *Pod) bool { return !pod.created.Before(refusal.time) }) || !d.hasPassed(settle, created) {
		return cause{}
	}
	return podsRefused(refusal.message)
}

// preamble is what controllers put before a refusal. It names the pod or the Job, which is new each time.
var preamble = regexp.MustCompile(`^(?:Error creating(?: job)?: |[Cc]reate (?:Claim \S+ for )?Pod \S+ in StatefulSet \S+ failed error: )?` +
	`(?:(?:pods|Pod|jobs\.batch|Job\.batch) "[^"]*" is (?:forbidden|invalid): )?`)

// PodsRefused returns the health of a workload whose pods the cluster will not create.
func PodsRefused(message string) *workload.Health {
	c := podsRefused(message)
	return &workload.Health{Status: workload.HealthInProgress, Reason: c.reason, Message: c.message}
}

func podsRefused(message string) cause {
	return cause{workload.HealthReasonPodsRefused, "a pod is refused: " + preamble.ReplaceAllString(message, "")}
}
