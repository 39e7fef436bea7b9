package syncer

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

var (
	attempts = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "landfall_syncer_attempts_total",
		Help: "Attempts at objects and namespaces, by operation and by result: Success, or the reason of the failure.",
	}, []string{"operation", "result"})

	connected = prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "landfall_syncer_connected",
		Help: "1 while the syncer sends heartbeats and can read what is placed on its target, short outages aside.",
	})

	reportSeconds = prometheus.NewHistogram(prometheus.HistogramOpts{
		Name:    "landfall_syncer_edit_to_report_seconds",
		Help:    "Time from the syncer's seeing a revision to its having written that revision's record.",
		Buckets: prometheus.ExponentialBuckets(0.01, 2, 14),
	})
)

// registerMetrics waits for a syncer to run, since the hub is the same program and must not serve these.
var registerMetrics = sync.OnceFunc(func() { metrics.Registry.MustRegister(attempts, connected, reportSeconds) })

func countAttempt(operation workload.Operation, failure *workload.SyncError) {
	result := "Success"
	if failure != nil {
		result = string(failure.Reason)
	}
	attempts.WithLabelValues(string(operation), result).Inc()
}
