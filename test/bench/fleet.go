package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/sandbox/process"
)

// fleet is one installation of Landfall, with one target, and its tenants.
type fleet struct {
	name        string
	group       *process.Group
	provider    *sandbox.Provider
	target      *sandbox.Target
	owner       copies.Owner
	hub, syncer *process.Process
	tenants     []*tenant
	// empty is the peak memory of hub and syncer before there were objects.
	empty     memories
	firstSync synced
}

func (b *bench) createHost(ctx context.Context) error {
	return b.createFleet(ctx, &b.host, floorName, b.smallWorkspaces())
}

func (b *bench) createSmall(ctx context.Context) error {
	return b.createFleet(ctx, &b.small, "small", b.smallWorkspaces())
}

func (b *bench) createMain(ctx context.Context) error {
	return b.createFleet(ctx, &b.main, "main", b.Workspaces)
}

// createFleet leaves every Placement Ready, and the hub and syncer stopped. It sets
// into before it starts them, so that they are stopped after a failure too.
func (b *bench) createFleet(ctx context.Context, into **fleet, name string, workspaces int) error {
	group, err := process.NewGroup(b.group.Path(name), process.Attached)
	if err != nil {
		return err
	}
	f := &fleet{name: name, group: group}
	*into = f
	if err := f.install(ctx, b.kcp, b.cluster); err != nil {
		return err
	}
	if err = f.addTenants(ctx, b.kcp, workspaces); err == nil {
		f.empty, err = f.peaks()
	}
	f.stop()
	return err
}

// addTenants returns once their Placements are Ready.
func (f *fleet) addTenants(ctx context.Context, server *sandbox.KCP, count int) error {
	added := make([]*tenant, count)
	// A tenant's watch outlives these calls, so it takes the run's context.
	err := each(ctx, count, 8, func(_ context.Context, i int) (err error) {
		number := len(f.tenants) + i
		added[i], err = newTenant(ctx, server, f, fmt.Sprint(number), sandbox.TenantUser(number%sandbox.TenantUsers))
		return err
	})
	if err == nil {
		f.tenants = append(f.tenants, added...)
		_, err = f.awaitSynced(ctx)
	}
	return err
}

// createObjects fills every fleet before any is synced, so that each finds the same in kcp.
func (b *bench) createObjects(ctx context.Context) error {
	for _, f := range b.fleets() {
		err := f.eachObject(ctx, b.perWorkspace(), func(ctx context.Context, t *tenant, name string) error {
			return t.create(ctx, name, b.ObjectBytes, nil)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *fleet) install(ctx context.Context, server *sandbox.KCP, cluster *sandbox.Cluster) (err error) {
	install := sandbox.InstallProvider
	if f.name == checkingName {
		install = sandbox.InstallWithAdmission
	}
	if f.provider, err = install(ctx, f.group, server, "root:"+f.name); err != nil {
		return err
	}
	hub, err := f.provider.StartHub(ctx)
	if err != nil {
		return err
	}
	if f.target, err = f.join(ctx, f.name, cluster); err != nil {
		return err
	}
	syncer, err := f.target.StartSyncer(ctx)
	if err != nil {
		return err
	}
	f.hub, f.syncer = hub.Process, syncer.Process
	stored, err := f.storedTarget(ctx)
	if err == nil {
		f.owner = copies.OwnerOf(logicalcluster.From(stored), stored.Name)
	}
	return err
}

func (f *fleet) storedTarget(ctx context.Context) (*workload.SyncTarget, error) {
	operator, err := kcp.Connect(ctx, f.provider.Operator.Config)
	if err != nil {
		return nil, err
	}
	stored := &workload.SyncTarget{}
	return stored, operator.Get(ctx, client.ObjectKey{Name: f.target.Name}, stored)
}

// join adds a target, in a Location of its own.
func (f *fleet) join(ctx context.Context, name string, cluster *sandbox.Cluster) (*sandbox.Target, error) {
	labels := map[string]string{sandbox.RegionLabel: name}
	target, err := f.provider.Join(ctx, name, cluster, sandbox.JoinOptions{Labels: labels})
	if err != nil {
		return nil, err
	}
	return target, f.provider.CreateLocation(ctx, name, labels)
}

func (f *fleet) running() []*process.Process { return runningOf(f.hub, f.syncer) }

func runningOf(processes ...*process.Process) []*process.Process {
	return slices.DeleteFunc(processes, func(p *process.Process) bool { return p == nil || p.PID() == 0 })
}

// memories are in MiB.
type memories struct{ hub, syncer float64 }

func (f *fleet) peaks() (memories, error) {
	hub, hubErr := residentOf(f.hub)
	syncer, syncerErr := residentOf(f.syncer)
	return memories{hub.peak, syncer.peak}, errors.Join(hubErr, syncerErr)
}

func (f *fleet) start() error { return errors.Join(f.hub.Start(), f.syncer.Start()) }

func (f *fleet) stop() {
	for _, p := range f.running() {
		p.Stop()
	}
}

// awaitSynced returns when the last Placement showed that all its objects are synced.
func (f *fleet) awaitSynced(ctx context.Context) (time.Time, error) {
	return f.awaitAll(ctx, func(t *tenant) expectation { return t.expect(t.allSynced()) })
}

func (f *fleet) awaitAll(ctx context.Context, expect func(*tenant) expectation) (last time.Time, err error) {
	var expected []expectation
	for _, t := range f.tenants {
		expected = append(expected, expect(t))
	}
	for _, e := range expected {
		at, err := e.await(ctx)
		if err != nil {
			return last, err
		}
		if at.After(last) {
			last = at
		}
	}
	return last, nil
}

// eachObject calls do for the first count ConfigMaps of every tenant.
func (f *fleet) eachObject(ctx context.Context, count int, do func(ctx context.Context, t *tenant, name string) error) error {
	return each(ctx, count*len(f.tenants), writers, func(ctx context.Context, i int) error {
		return do(ctx, f.tenants[i%len(f.tenants)], objectName(i/len(f.tenants)))
	})
}
