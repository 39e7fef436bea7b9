package main

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/bind"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/sandbox"
)

// bucketRefill is how long the hub's write bucket takes to regain one write.
const bucketRefill = time.Second

// tenant is the admin of one workspace, who watches its one Placement.
type tenant struct {
	fleet   *fleet
	path    string
	cluster logicalcluster.Name
	account *sandbox.Account
	client  *kcp.Client
	// namespace is that of its Deployments, and of whatever else it patches.
	namespace string
	// objects counts what the Placement should count.
	objects atomic.Int32
	// seconds is the size of the last minReadySeconds given to the probe.
	seconds int

	placement view[scheduling.PlacementStatus]
	// records and readyReplicas, which are the probe's, are nil until watchResults.
	records       *view[workload.SyncRecord]
	readyReplicas *view[int64]

	mu sync.Mutex
	// bucketFull is no earlier than the hub's own figure, since each write is seen after it was charged.
	bucketFull time.Time
}

type check func(*scheduling.PlacementStatus) bool

func newTenant(ctx context.Context, server *sandbox.KCP, f *fleet, name, user string) (*tenant, error) {
	workspace, err := server.CreateWorkspace(ctx, "root:"+f.name+"-"+name, user)
	if err != nil {
		return nil, err
	}
	t := &tenant{fleet: f, path: workspace.Path, cluster: logicalcluster.Name(workspace.LogicalCluster), account: workspace.Account, namespace: namespace}
	t.objects.Store(1) // The namespace default.
	if t.client, err = kcp.Connect(ctx, workspace.Config); err != nil {
		return nil, err
	}
	bindCtx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	request := bind.Request{Provider: logicalcluster.NewPath(f.provider.Path), Placement: &bind.Edit{Name: sandbox.DefaultPlacement}}
	if err := bind.Run(bindCtx, t.client, request, func(string) {}); err != nil {
		return nil, fmt.Errorf("binding %s: %w", t.path, err)
	}
	go watchInto(ctx, mirror.FromClient(t.client, &scheduling.PlacementList{}, ""), func(p *scheduling.Placement, now time.Time) {
		t.chargeBucket(now)
		t.placement.see(&p.Status, now)
	})
	return t, nil
}

// watchResults starts to watch the probe's status and record, and the records of what is to heal.
func (t *tenant) watchResults(ctx context.Context) {
	t.records, t.readyReplicas = &view[workload.SyncRecord]{}, &view[int64]{}
	go watchInto(ctx, mirror.FromClient(t.client, &workload.SyncRecordList{}, namespace), func(record *workload.SyncRecord, now time.Time) {
		if record.Spec.Object.Name == probeName || strings.HasPrefix(record.Spec.Object.Name, healingPrefix) {
			t.records.see(record, now)
		}
	})
	go watchInto(ctx, mirror.FromResource(t.client.Dynamic.Resource(deployments)).Named(probeName), func(probe *unstructured.Unstructured, now time.Time) {
		ready, _, _ := unstructured.NestedInt64(probe.Object, "status", "readyReplicas")
		t.readyReplicas.see(&ready, now)
	})
}

// clusterNamespace is where Landfall puts the copies of the tenant's namespace.
func (t *tenant) clusterNamespace() string {
	return t.fleet.owner.Namespace(copies.Origin{Workspace: t.cluster, Namespace: t.namespace})
}

func (t *tenant) chargeBucket(now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.bucketFull.Before(now) {
		t.bucketFull = now
	}
	t.bucketFull = t.bucketFull.Add(bucketRefill)
}

// expect starts to look for a status, beginning with the one last seen.
func (t *tenant) expect(c check) expectation { return t.placement.expect(t, c) }

func (t *tenant) await(ctx context.Context, c check) error {
	_, err := t.expect(c).await(ctx)
	return err
}

func (t *tenant) untilBucketFull() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return time.Until(t.bucketFull)
}

// settled accepts a status that has a result for every object, of which so many failed.
func (t *tenant) settled(failed int32) check {
	total := t.objects.Load()
	want := workload.Counts{Total: total, Synced: total - failed, Failed: failed}
	return func(status *scheduling.PlacementStatus) bool {
		return status.Counts != nil && *status.Counts == want && len(status.Targets) == 1 &&
			(len(status.Targets[0].Errors) == 0) == (failed == 0) &&
			meta.IsStatusConditionTrue(status.Conditions, scheduling.ConditionReady) == (failed == 0)
	}
}

func (t *tenant) allSynced() check { return t.settled(0) }
