package pods

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall-project/landfall/internal/digest"
	"github.com/landfall-project/landfall/internal/health"
	"github.com/landfall-project/landfall/internal/redact"
)

const (
	// mostEvents is how many of one pod's are mirrored.
	mostEvents = 10
	// eventPeriod is how often an Event that recurs is written anew. A syncer cannot update one, and kcp keeps it for an hour.
	eventPeriod = 30 * time.Minute
	// slowStart is how long a pod may take to be ready before its ordinary Events are worth their writes.
	slowStart = 10 * time.Second
)

// Event is what is kept of one about a pod.
type Event struct {
	Pod                                     types.UID
	uid                                     types.UID
	kind, reason, message, field, component string
	count                                   int32
	first, last                             time.Time
}

// NewEvent keeps what a mirror needs.
func NewEvent(event *corev1.Event) *Event {
	e := &Event{
		Pod: event.InvolvedObject.UID, uid: event.UID, kind: event.Type, reason: event.Reason, message: event.Message, field: event.InvolvedObject.FieldPath,
		component: cmp.Or(event.Source.Component, event.ReportingController), count: cmp.Or(event.Series, &corev1.EventSeries{Count: event.Count}).Count,
		last: health.LastSeen(event),
	}
	e.first = cmp.Or(event.FirstTimestamp.Time, event.EventTime.Time, e.last)
	return e
}

// IsWarning reports whether that is its type.
func (e *Event) IsWarning() bool { return e.kind == corev1.EventTypeWarning }

// Name is that of the Event's mirror, given the UID of the pod's. Two tries at one Event thus make one.
func (e *Event) Name(pod types.UID) string {
	return "pod-" + digest.Of(13, string(pod), string(e.uid), strconv.Itoa(int(e.last.Sub(e.first)/eventPeriod)))
}

// EventsToMirror returns, warnings first, those of a pod's Events that tell something. That is none while all goes well.
// Unless recheck is zero, time alone changes the result after so long.
func EventsToMirror(pod Pod, template Template, events []*Event, now time.Time) (_ []*Event, recheck time.Duration) {
	if !slices.ContainsFunc(events, (*Event).IsWarning) && pod.Condition != Crashing {
		if pod.Condition == Ready || pod.Condition == Gone {
			return nil, 0
		}
		if left := pod.Created.Add(slowStart).Sub(now); left > 0 {
			return nil, left
		}
	}
	events = slices.DeleteFunc(slices.Clone(events), func(e *Event) bool {
		_, container, found := strings.Cut(strings.TrimSuffix(e.field, "}"), "{")
		return found && !template.Owns(container) && !e.IsWarning()
	})
	slices.SortFunc(events, func(a, b *Event) int {
		return cmp.Or(compareTrueFirst(a.IsWarning(), b.IsWarning()), b.last.Compare(a.last), cmp.Compare(a.uid, b.uid))
	})
	return events[:min(len(events), mostEvents)], 0
}

// Mirror returns what a tenant may see of the Event. about is the pod's mirror.
func (e *Event) Mirror(about corev1.ObjectReference, scrubber redact.Scrubber) *corev1.Event {
	const longestName = 128
	about.FieldPath = e.field
	return &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: about.Namespace, Name: e.Name(about.UID)},
		InvolvedObject: about, Type: e.kind, Reason: scrubber.Name(e.reason, longestName), Message: scrubber.Text(e.message),
		Source: corev1.EventSource{Component: scrubber.Name(e.component, longestName)},
		Count:  max(e.count, 1), FirstTimestamp: metav1.NewTime(e.first), LastTimestamp: metav1.NewTime(e.last),
	}
}

// IsFailing reports whether something is known to keep a pod from being ready.
func (p Pod) IsFailing(events []*Event) bool {
	return p.Condition == Crashing || p.Stuck || (p.Condition == Unready || p.Condition == Waiting) && slices.ContainsFunc(events, (*Event).IsWarning)
}

func compareTrueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
