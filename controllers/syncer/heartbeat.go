package syncer

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/daemon"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/report"
)

// heartbeat reports on the SyncTarget while the cluster can be reached.
type heartbeat struct {
	options Options
	caches  *caches
	outages *outages
	tie     *tie
	// held are the workspaces that wait at their limit of requests.
	held []string
}

func (h *heartbeat) Run(ctx context.Context) {
	interval := h.options.HeartbeatInterval
	h.probe(ctx)
	// A heartbeat from before the caches have had their first try would carry wrong counts.
	_ = wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, interval, true, func(context.Context) (bool, error) { return h.started(), nil })

	var (
		// While heartbeats fail the outage is the hub's to judge, and watches get a new hold after it.
		connectedSince, lastSent = time.Now(), time.Now()
		due                      time.Time
	)
	defer connected.Set(0)
	for ctx.Err() == nil {
		settings := h.caches.settings.Load()
		h.outages.find(settings)
		lasting := h.outages.lasting(h.options.Policy.Hold, connectedSince)
		if held := h.caches.queue.heldWorkspaces(); !slices.Equal(held, h.held) {
			h.held, due = held, time.Time{}
		}
		if !time.Now().Before(due) || !h.outages.isReported(lasting) {
			next := min(interval, time.Second)
			if h.tryHeartbeat(ctx, settings, lasting) {
				next, lastSent = interval, time.Now()
			} else {
				connectedSince = time.Now()
			}
			due = time.Now().Add(next)
		}
		h.reportReadiness(ctx, time.Since(lastSent))
		select {
		case <-ctx.Done():
		case <-time.After(min(time.Until(due), max(h.options.Policy.Hold/outageChecksPerHold, time.Second))):
		case <-h.caches.queue.heartbeat:
			time.Sleep(min(interval, 200*time.Millisecond)) // Changes come in bursts.
			due = time.Time{}
		}
	}
}

func (h *heartbeat) tryHeartbeat(ctx context.Context, settings *settings, lasting outageReport) (sent bool) {
	if settings == nil || !h.probe(ctx) {
		return false
	}
	if err := h.sendHeartbeat(ctx, settings, lasting); err != nil {
		log.FromContext(ctx).Info("Cannot send a heartbeat", "error", err.Error())
		return false
	}
	h.outages.reported(lasting)
	if h.options.OnReady != nil {
		h.options.OnReady()
	}
	return true
}

func (h *heartbeat) started() bool {
	states := []mirror.State{h.caches.cluster.namespaces.State(), h.caches.departures.State()}
	for _, shard := range h.caches.shards.All() {
		for _, m := range shard.mirrors() {
			states = append(states, m.State())
		}
	}
	for _, cache := range h.caches.cluster.copies.All() {
		states = append(states, cache.State())
	}
	return h.caches.settings.Load() != nil && !slices.ContainsFunc(states, func(state mirror.State) bool { return !state.Current && state.Err == nil })
}

// probe reports whether the target's cluster answers. A refusal is an answer: objects
// then report it, which tells more than silence would.
func (h *heartbeat) probe(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, h.options.probeTimeout())
	defer cancel()
	found, err := h.tie.finder.Find(ctx)
	if failure := (report.Redactor{}).Describe(workload.OperationUpdate, err); failure != nil && failure.Reason == workload.ReasonTargetUnavailable {
		if h.caches.cluster.reachableSince.Swap(nil) != nil {
			log.FromContext(ctx).Info("Cannot reach the cluster; no heartbeat until it is back", "error", err.Error())
		}
		return false
	}
	if err == nil {
		if err := h.tie.confirm(ctx, found); err != nil {
			log.FromContext(ctx).Info("Cannot send a heartbeat", "error", err.Error())
			return false
		}
	}
	if h.caches.cluster.identity.Load() == nil {
		h.learnIdentity(ctx)
	}
	if h.caches.cluster.reachableSince.CompareAndSwap(nil, new(time.Now())) {
		h.caches.queue.enqueueAll()
	}
	return true
}

func (h *heartbeat) learnIdentity(ctx context.Context) {
	review, err := h.caches.cluster.client.Authentication.SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return // A service account's name is recognised by its form all the same.
	}
	names := []string{review.Status.UserInfo.Username}
	if account, found := strings.CutPrefix(names[0], "system:serviceaccount:"); found {
		namespace, _, _ := strings.Cut(account, ":")
		names = append(names, namespace)
	}
	h.caches.cluster.identity.Store(&names)
}

func (h *heartbeat) sendHeartbeat(ctx context.Context, settings *settings, lasting outageReport) error {
	ctx, cancel := context.WithTimeout(ctx, h.options.probeTimeout())
	defer cancel()
	status := map[string]any{
		"lastSyncerHeartbeatTime": metav1.Now(),
		"syncedResources":         h.syncedResources(settings),
		"requestKinds":            settings.requestKinds,
		"unreachableShards":       slices.Concat(lasting.shards), // An empty list is null, and so removed.
		"unseenWorkspaces":        slices.Concat(lasting.workspaces),
		"blockedWorkspaces":       lasting.blocked,
		"heldWorkspaces":          h.held,
	}
	if h.started() { // To a cache that is still filling, every namespace is an orphan.
		status["orphanedNamespaces"] = h.countOrphans(settings)
	}
	patch, err := json.Marshal(map[string]any{"status": status})
	if err != nil {
		return fmt.Errorf("encoding a heartbeat: %w", err)
	}
	target := &workload.SyncTarget{ObjectMeta: metav1.ObjectMeta{Name: h.caches.target.Name}}
	return h.caches.provider.Status().Patch(ctx, target, client.RawPatch(types.MergePatchType, patch))
}

func (h *heartbeat) syncedResources(settings *settings) []workload.SyncedResource {
	resources := make([]workload.SyncedResource, len(settings.resources))
	for i, resource := range settings.resources {
		resources[i] = workload.SyncedResource{GroupResource: resource, State: workload.ResourcePending}
		for _, kind := range settings.listed {
			if cache, found := h.caches.cluster.copies.Get(kind); found && workload.GroupResource(kind.GroupResource()) == resource {
				resources[i].Versions, resources[i].State = []string{kind.Version}, resourceState(cache.State())
			}
		}
	}
	return resources
}

func resourceState(watch mirror.State) workload.ResourceState {
	failure := report.Redactor{}.Describe(workload.OperationUpdate, watch.Err)
	switch {
	case decide.NotServed(watch):
		return workload.ResourceIncompatible
	case watch.Listed && (failure == nil || failure.Reason == workload.ReasonTargetUnavailable):
		return workload.ResourceAccepted
	default:
		return workload.ResourcePending
	}
}

// countOrphans counts the namespaces that stay on the cluster with no Placement to account for them.
func (h *heartbeat) countOrphans(settings *settings) int32 {
	var orphans int32
	for _, namespace := range h.caches.cluster.namespaces.List("", "") {
		origin := namespace.Stamp.Origin
		switch home := h.caches.workspace(origin.Workspace, settings); {
		case namespace.Deletion != nil:
		case home == nil && h.caches.departureOf(origin.Workspace) == nil,
			h.caches.namespaces.get(namespaceKey(origin)).Retained && (home == nil || !home.routes().Keeps(h.caches.target.UID)):
			orphans++
		}
	}
	return orphans
}

// reportReadiness tells /readyz and the metrics whether the syncer can do its work.
// While it serves some shard, the loss of another must not hold up its rollout.
func (h *heartbeat) reportReadiness(ctx context.Context, sinceHeartbeat time.Duration) {
	shards := h.outages.lasting(h.options.Policy.Hold, time.Time{}).shards
	stored := h.outages.settings.targets.Get(mirror.Key{Name: h.caches.target.Name})
	var problem error
	switch {
	case sinceHeartbeat > h.options.HeartbeatInterval+h.options.Policy.Hold:
		problem = fmt.Errorf("no heartbeat for %s", sinceHeartbeat.Round(time.Second))
	case len(shards) > 0 && len(shards) >= len(h.caches.shards.All()):
		problem = fmt.Errorf("cannot watch the shards %v", shards)
	case len(shards) == 0 && stored != nil && provider.IsCutOff(stored):
		// Only the hub can tell an unseen workspace that is placed here from an orphan's.
		problem = fmt.Errorf("cannot read workspaces that are placed on %s", h.caches.target.Name)
	}
	daemon.ReportProblem(ctx, problem)
	if problem == nil && len(shards) == 0 {
		connected.Set(1)
	} else {
		connected.Set(0)
	}
}
