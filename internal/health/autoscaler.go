package health

import (
	"regexp"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// somePod is another one each time that the controller looks.
var somePod = regexp.MustCompile(` of Pod \S+`)

// metricsGrace is for new pods, which have no metrics for a minute or so in every rollout.
const metricsGrace = 5 * time.Minute

// withoutMetrics is an autoscaler that cannot read them.
type withoutMetrics struct {
	since   time.Time
	message string
}

func (s withoutMetrics) diagnose(d *diagnosis) {
	if d.hasPassed(metricsGrace, s.since) {
		d.Warning = "it does not scale: " + s.message
	}
}

func assessAutoscaler(autoscaler *autoscalingv2.HorizontalPodAutoscaler, a *Assessment) {
	if a.Health.Status != workload.HealthCurrent || len(autoscaler.Status.Conditions) == 0 {
		a.Health = inProgress("its controller has not looked at it yet")
		return
	}
	for _, condition := range autoscaler.Status.Conditions {
		switch ofMetrics := condition.Type == autoscalingv2.ScalingActive; {
		case condition.Status != corev1.ConditionFalse, !ofMetrics && condition.Type != autoscalingv2.AbleToScale:
		case condition.Reason == "ScalingDisabled":
			a.Health = workload.Health{Status: workload.HealthCurrent, Reason: workload.HealthReasonSuspended, Message: "its target is scaled to zero"}
		case ofMetrics && strings.HasPrefix(condition.Reason, "FailedGet"):
			a.subject = withoutMetrics{condition.LastTransitionTime.Time, somePod.ReplaceAllString(condition.Message, "")}
		default:
			a.blame(cause{workload.HealthReasonCannotScale, "it cannot scale: " + condition.Message})
			return
		}
	}
}
