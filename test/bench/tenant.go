package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/bind"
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
	client  *kcp.Client
	// namespace is that of its Deployments, and of whatever else it patches.
	namespace string
	// objects counts what the Placement should count.
	objects atomic.Int32
	// seconds is the size of the last minReadySeconds given to the probe.
	seconds int

	mu     sync.Mutex
	status scheduling.PlacementStatus
	seen   time.Time
	// bucketFull is no earlier than the hub's own figure, since each write is seen after it was charged.
	bucketFull time.Time
	expected   []expectation
}

type check func(*scheduling.PlacementStatus) bool

// expectation is a status that a tenant waits to see.
type expectation struct {
	tenant *tenant
	check  check
	met    chan time.Time
}

func newTenant(ctx context.Context, server *sandbox.KCP, f *fleet, name, user string) (*tenant, error) {
	workspace, err := server.CreateWorkspace(ctx, "root:"+f.name+"-"+name, user)
	if err != nil {
		return nil, err
	}
	t := &tenant{fleet: f, path: workspace.Path, cluster: logicalcluster.Name(workspace.LogicalCluster), namespace: namespace}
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
	go mirror.New(mirror.Config[scheduling.PlacementStatus]{
		Source:  mirror.FromClient(t.client, &scheduling.PlacementList{}, ""),
		Convert: func(object client.Object) *scheduling.PlacementStatus { return &object.(*scheduling.Placement).Status },
		OnChange: func(_ mirror.Key, _, after *scheduling.PlacementStatus) {
			if after != nil {
				t.see(after, time.Now())
			}
		},
	}).Run(ctx)
	return t, nil
}

func (t *tenant) see(status *scheduling.PlacementStatus, now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.bucketFull.Before(now) {
		t.bucketFull = now
	}
	t.status, t.seen, t.bucketFull = *status, now, t.bucketFull.Add(bucketRefill)
	t.expected = slices.DeleteFunc(t.expected, func(e expectation) bool {
		met := e.check(status)
		if met {
			e.met <- now
		}
		return met
	})
}

// expect starts to look for a status, beginning with the one last seen.
func (t *tenant) expect(c check) expectation {
	t.mu.Lock()
	defer t.mu.Unlock()
	e := expectation{t, c, make(chan time.Time, 1)}
	if c(&t.status) {
		e.met <- t.seen
	} else {
		t.expected = append(t.expected, e)
	}
	return e
}

// await returns when the watch delivered the status.
func (e expectation) await(ctx context.Context) (time.Time, error) {
	t := e.tenant
	for deadline := time.Now().Add(patience); ctx.Err() == nil && time.Now().Before(deadline); {
		select {
		case at := <-e.met:
			return at, nil
		case <-ctx.Done():
		case <-time.After(time.Second):
			if err := t.fleet.group.Err(); err != nil {
				return time.Time{}, err
			}
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	status, _ := json.Marshal(t.status) //nolint:errchkjson // It was decoded from JSON.
	return time.Time{}, fmt.Errorf("gave up, after at most %v, on the Placement of %s, whose status is %s", patience, t.path, status)
}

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
