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
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/report"
)

// beat sends heartbeats while the cluster can be reached.
func (s *syncer) beat(ctx context.Context) {
	interval := s.options.HeartbeatInterval
	s.probe(ctx)
	// A heartbeat from before the mirrors have had their first try would carry wrong counts.
	_ = wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, interval, true, func(context.Context) (bool, error) { return s.started(), nil })

	var (
		// While heartbeats fail the outage is the hub's to judge, and watches get a new hold after it.
		connectedSince, lastSent = time.Now(), time.Now()
		due                      time.Time
	)
	defer connected.Set(0)
	for ctx.Err() == nil {
		settings := s.settings.Load()
		s.findOutages(settings)
		shards, workspaces := s.outages.lasting(s.options.Policy.Hold, connectedSince)
		if !time.Now().Before(due) || !s.outages.areReported(shards, workspaces) {
			next := min(interval, time.Second)
			if s.tryHeartbeat(ctx, settings, shards, workspaces) {
				next, lastSent = interval, time.Now()
			} else {
				connectedSince = time.Now()
			}
			due = time.Now().Add(next)
		}
		s.reportReadiness(ctx, time.Since(lastSent))
		select {
		case <-ctx.Done():
		case <-time.After(min(time.Until(due), max(s.options.Policy.Hold/outageChecksPerHold, time.Second))):
		case <-s.beatNow:
			time.Sleep(min(interval, 200*time.Millisecond)) // Changes come in bursts.
			due = time.Time{}
		}
	}
}

func (s *syncer) tryHeartbeat(ctx context.Context, settings *settings, shards, workspaces []string) (sent bool) {
	if settings == nil || !s.probe(ctx) {
		return false
	}
	if err := s.sendHeartbeat(ctx, settings, shards, workspaces); err != nil {
		log.FromContext(ctx).Info("Cannot send a heartbeat", "error", err.Error())
		return false
	}
	s.outages.reported(shards, workspaces)
	if s.options.OnReady != nil {
		s.options.OnReady()
	}
	return true
}

func (s *syncer) askForHeartbeat() {
	select {
	case s.beatNow <- struct{}{}:
	default:
	}
}

func (s *syncer) started() bool {
	states := []mirror.State{s.cluster.namespaces.State(), s.departures.State()}
	for _, shard := range s.shards.All() {
		states = append(states, shard.states()...)
	}
	for _, inventory := range s.cluster.copies.All() {
		states = append(states, inventory.State())
	}
	return s.settings.Load() != nil && !slices.ContainsFunc(states, func(state mirror.State) bool { return !state.Current && state.Err == nil })
}

// probe reports whether the cluster answers. A refusal is an answer: objects then
// report it, which tells more than silence would.
func (s *syncer) probe(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, max(s.options.HeartbeatInterval, 5*time.Second))
	defer cancel()
	_, err := s.cluster.metadata.Resource(namespacesResource).List(ctx, metav1.ListOptions{Limit: 1})
	if failure := (report.Redactor{}).Describe(workload.OperationUpdate, err); failure != nil && failure.Reason == workload.ReasonTargetUnavailable {
		if s.cluster.reachableSince.Swap(nil) != nil {
			log.FromContext(ctx).Info("Cannot reach the cluster; no heartbeat until it is back", "error", err.Error())
		}
		return false
	}
	if s.cluster.identity.Load() == nil {
		s.learnIdentity(ctx)
	}
	if s.cluster.reachableSince.CompareAndSwap(nil, new(time.Now())) {
		s.lookAgain()
	}
	return true
}

func (s *syncer) learnIdentity(ctx context.Context) {
	review, err := s.cluster.authentication.SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return // A service account's name is recognised by its form all the same.
	}
	names := []string{review.Status.UserInfo.Username}
	if account, found := strings.CutPrefix(names[0], "system:serviceaccount:"); found {
		namespace, _, _ := strings.Cut(account, ":")
		names = append(names, namespace)
	}
	s.cluster.identity.Store(&names)
}

func (s *syncer) sendHeartbeat(ctx context.Context, settings *settings, shards, workspaces []string) error {
	ctx, cancel := context.WithTimeout(ctx, max(s.options.HeartbeatInterval, 5*time.Second))
	defer cancel()
	var heartbeat struct {
		Status struct {
			Time      metav1.Time               `json:"lastSyncerHeartbeatTime"`
			Resources []workload.SyncedResource `json:"syncedResources"`
			Shards    []string                  `json:"unreachableShards"`
			Unseen    []string                  `json:"unseenWorkspaces"`
			Orphans   int32                     `json:"orphanedNamespaces"`
		} `json:"status"`
	}
	heartbeat.Status.Time = metav1.Now()
	heartbeat.Status.Resources = s.syncedResources(settings)
	heartbeat.Status.Shards, heartbeat.Status.Unseen = shards, workspaces
	heartbeat.Status.Orphans = s.countOrphans(settings)
	patch, err := json.Marshal(heartbeat)
	if err != nil {
		return fmt.Errorf("encoding a heartbeat: %w", err)
	}
	target := &workload.SyncTarget{ObjectMeta: metav1.ObjectMeta{Name: s.target.Name}}
	return s.provider.Status().Patch(ctx, target, client.RawPatch(types.MergePatchType, patch))
}

func (s *syncer) syncedResources(settings *settings) []workload.SyncedResource {
	resources := make([]workload.SyncedResource, len(settings.resources))
	for i, resource := range settings.resources {
		resources[i] = workload.SyncedResource{GroupResource: resource, State: workload.ResourcePending}
		for _, kind := range settings.listed {
			if inventory, found := s.cluster.copies.Get(kind); found && workload.GroupResource(kind.GroupResource()) == resource {
				resources[i].Versions, resources[i].State = []string{kind.Version}, resourceState(inventory.State())
			}
		}
	}
	return resources
}

func resourceState(watch mirror.State) workload.ResourceState {
	failure := report.Redactor{}.Describe(workload.OperationUpdate, watch.Err)
	switch {
	case failure != nil && failure.Reason == workload.ReasonAPINotServed:
		return workload.ResourceIncompatible
	case watch.Listed && (failure == nil || failure.Reason == workload.ReasonTargetUnavailable):
		return workload.ResourceAccepted
	default:
		return workload.ResourcePending
	}
}

// countOrphans counts the namespaces that stay on the cluster with no Placement to account for them.
func (s *syncer) countOrphans(settings *settings) int32 {
	var orphans int32
	for _, namespace := range s.cluster.namespaces.List("", "") {
		origin := namespace.stamp.Origin
		switch v := s.viewOf(origin.Workspace, settings); {
		case namespace.deleting:
		case v == nil && s.departureOf(origin.Workspace) == nil,
			s.standings.get(origin).retained && (v == nil || !v.routes().Keeps(s.target.UID)):
			orphans++
		}
	}
	return orphans
}
