package hub

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/placement"
)

// No label names a workspace or an object, so the series grow only with targets.
var (
	statusWrites = prometheus.NewCounter(prometheus.CounterOpts{
		Name: "landfall_placement_status_writes_total",
		Help: "Writes of a Placement's status.",
	})

	// Only the replica that is at work has it, whether or not there are targets.
	connectedDesc = prometheus.NewDesc("landfall_hub_connected", "1 while the hub can do its work, and 0 if status and its other gauges may be out of date.", nil, nil)

	objectsDesc      = targetDesc("objects", "Objects placed on the target, by state: synced, pending or failed.", "state")
	errorsDesc       = targetDesc("errors", "Errors on the target, stale ones included, by reason.", "reason")
	unhealthyDesc    = targetDesc("unhealthy_objects", "Copies on the target that something known keeps from running.")
	placementsDesc   = targetDesc("placements", "Placements on the target, in any role.")
	stalledDesc      = targetDesc("stalled_placements", "Placements that are Active on the target and Stalled.")
	reachableDesc    = targetDesc("reachable", "1 if the target's heartbeats arrive within the grace period, and 0 if not.")
	pausedDesc       = targetDesc("paused", "1 if the operator has paused the target, and 0 if not.")
	orphansDesc      = targetDesc("orphaned_namespaces", "Namespaces on the target's cluster that no Placement accounts for.")
	heartbeatAgeDesc = targetDesc("heartbeat_age_seconds", "Time since the target's last heartbeat.")
)

func targetDesc(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("landfall_target_"+name, help, append([]string{"target"}, labels...), nil)
}

// Describe and Collect make the hub a prometheus.Collector.
func (*hub) Describe(descs chan<- *prometheus.Desc) {
	statusWrites.Describe(descs)
	for _, desc := range []*prometheus.Desc{connectedDesc, objectsDesc, errorsDesc, unhealthyDesc, placementsDesc, stalledDesc, reachableDesc, pausedDesc, orphansDesc, heartbeatAgeDesc} {
		descs <- desc
	}
}

// Collect reads the gauges when they are scraped, so a deleted target leaves no series behind.
func (h *hub) Collect(samples chan<- prometheus.Metric) {
	statusWrites.Collect(samples)
	samples <- prometheus.MustNewConstMetric(connectedDesc, prometheus.GaugeValue, oneIf(h.caches.targets.State().Current && !h.watchdog.impaired.Load()))
	for _, stored := range h.caches.targets.All() {
		gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
			samples <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, append([]string{stored.Name}, labels...)...)
		}
		all := h.usage.onTarget(stored.UID)
		gauge(objectsDesc, float64(all.counts.Synced), "synced")
		gauge(objectsDesc, float64(all.counts.Pending), "pending")
		gauge(objectsDesc, float64(all.counts.Failed), "failed")
		for _, count := range placement.CountReasons(all.errors) {
			gauge(errorsDesc, float64(count.Count), string(count.Reason))
		}
		gauge(unhealthyDesc, float64(all.unhealthy))
		gauge(placementsDesc, float64(all.placements))
		gauge(stalledDesc, float64(all.stalled))
		gauge(reachableDesc, oneIf(provider.IsAlive(stored)))
		gauge(pausedDesc, oneIf(stored.Spec.Paused))
		if orphans := stored.Status.OrphanedNamespaces; orphans != nil {
			gauge(orphansDesc, float64(*orphans))
		}

		// Only until the hub has heard the target itself does it go by the syncer's clock.
		if heard := h.caches.heartbeats.lastHeard(stored.UID); !heard.IsZero() {
			gauge(heartbeatAgeDesc, time.Since(heard).Seconds())
		} else if last := stored.Status.LastSyncerHeartbeatTime; last != nil {
			gauge(heartbeatAgeDesc, max(time.Since(last.Time).Seconds(), 0))
		}
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
