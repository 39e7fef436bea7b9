package main

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/kcp-dev/logicalcluster/v3"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/shards"
)

// floorName labels the floor's records. Neither hub nor syncer takes them for its own.
const floorName = "floor"

// sideLabel keeps Landfall's objects on the cluster out of the floor's watches.
const sideLabel = "side"

// floor is a bare client that stands in for a fleet's stopped hub and syncer, with
// their credentials and over their virtual workspaces. It reads nothing that it
// can remember, and decides nothing.
type floor struct {
	hub, syncer *kcp.Client
	cluster     dynamic.Interface
	target      workload.TargetReference
	placements  map[logicalcluster.Name]*placed
	probes      map[logicalcluster.Name]*relayed
}

// placed is a Placement as it was last written.
type placed struct {
	sync.Mutex
	scheduling.Placement
	// written counts the floor's writes.
	written int
}

// handToFloor stops the host's hub and syncer for good, once they have counted the probes.
func (b *bench) handToFloor(ctx context.Context) (err error) {
	if err := errors.Join(b.host.createProbes(ctx, b.host.tenants), b.idle(ctx)); err != nil {
		return err
	}
	b.host.stop()
	b.floor, err = b.newFloor(ctx, b.host)
	return err
}

func (b *bench) newFloor(ctx context.Context, f *fleet) (*floor, error) {
	syncer, target, err := f.asSyncer(ctx)
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.BuildConfigFromFlags("", f.target.ClusterKubeconfig)
	if err != nil {
		return nil, err
	}
	config.QPS = -1

	fl := &floor{
		syncer: syncer, target: target,
		placements: map[logicalcluster.Name]*placed{}, probes: map[logicalcluster.Name]*relayed{},
	}
	var errs [2]error
	fl.cluster, errs[0] = dynamic.NewForConfig(config)
	fl.hub, errs[1] = virtualWorkspace(ctx, f.provider.HubKubeconfig, provider.PlacementExport)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	for _, t := range f.tenants {
		p := &placed{}
		if err := fl.hub.Get(kcp.In(ctx, t.cluster), client.ObjectKey{Name: sandbox.DefaultPlacement}, &p.Placement); err != nil {
			return nil, err
		}
		fl.placements[t.cluster], fl.probes[t.cluster] = p, &relayed{}
		copies := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: floorNamespace(t.cluster)}}
		if _, err := b.cluster.Client.CoreV1().Namespaces().Create(ctx, copies, metav1.CreateOptions{}); err != nil {
			return nil, err
		}
	}
	return fl, nil
}

// asSyncer returns a client for the virtual workspace of the fleet's target.
func (f *fleet) asSyncer(ctx context.Context) (*kcp.Client, workload.TargetReference, error) {
	target, err := f.storedTarget(ctx)
	if err != nil {
		return nil, workload.TargetReference{}, err
	}
	syncer, err := virtualWorkspace(ctx, f.target.Kubeconfig, provider.TargetName(target.Name, target.UID))
	return syncer, workload.TargetReference{Name: target.Name, UID: target.UID}, err
}

func floorNamespace(workspace logicalcluster.Name) string { return "floor-" + workspace.String() }

func virtualWorkspace(ctx context.Context, kubeconfig, export string) (*kcp.Client, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, err
	}
	c, err := kcp.Connect(ctx, config)
	if err != nil {
		return nil, err
	}
	ctx, found := context.WithTimeout(ctx, patience)
	defer found()
	var url string
	shards.NewFollower(c, []string{export}, func(_ context.Context, topology shards.Topology) {
		if urls := topology.Exports[export].URLs; len(urls) > 0 {
			url = urls[0]
			found()
		}
	}).Run(ctx)
	if url == "" {
		return nil, fmt.Errorf("the APIExport %s has no virtual workspace", export)
	}
	return c.VirtualWorkspace(url)
}

func (fl *floor) apply(ctx context.Context, resource schema.GroupVersionResource, source *unstructured.Unstructured, clusterNamespace string) error {
	desired := &unstructured.Unstructured{Object: map[string]any{}}
	for _, key := range []string{"apiVersion", "kind", "spec", "data"} {
		if value, found := source.Object[key]; found {
			desired.Object[key] = value
		}
	}
	desired.SetName(source.GetName())
	desired.SetLabels(map[string]string{sideLabel: floorName})
	_, err := fl.cluster.Resource(resource).Namespace(clusterNamespace).
		Apply(ctx, source.GetName(), desired, metav1.ApplyOptions{FieldManager: floorName, Force: true})
	return err
}

// sync applies an object and writes its record, which it creates if version is empty.
func (fl *floor) sync(ctx context.Context, resource schema.GroupVersionResource, source *unstructured.Unstructured, version string) (*workload.SyncRecord, error) {
	workspace := logicalcluster.From(source)
	err := fl.apply(ctx, resource, source, floorNamespace(workspace))
	revision := workload.Revision("v1:" + string(source.GetUID()) + ":r" + source.GetResourceVersion())
	record := &workload.SyncRecord{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: floorName + "-" + source.GetName(), ResourceVersion: version,
			Labels: map[string]string{workload.TargetUIDLabel: floorName},
		},
		Spec: workload.RecordSpec{
			Object: workload.ObjectReference{Group: resource.Group, Kind: source.GetKind(), Namespace: namespace, Name: source.GetName(), UID: source.GetUID()},
			Target: fl.target,
		},
		Status: workload.RecordStatus{State: workload.StateSynced, ObservedRevision: revision, AppliedRevision: revision},
	}
	if apierrors.IsInvalid(err) {
		record.Status.State, record.Status.Error = workload.StateFailed, &workload.SyncError{
			Operation: workload.OperationUpdate, Reason: workload.ReasonInvalid, Actor: workload.ActorUser,
			Retry: workload.RetryPaused, Message: err.Error(), Since: metav1.Now(),
		}
	} else if err != nil {
		return nil, fmt.Errorf("the floor's apply: %w", err)
	}

	if version == "" {
		err = fl.syncer.Create(kcp.In(ctx, workspace), record)
	} else {
		err = fl.syncer.Update(kcp.In(ctx, workspace), record)
	}
	if err != nil {
		return nil, fmt.Errorf("the floor's record: %w", err)
	}
	return record, nil
}

// floorMark is what a Placement shows after so many of the floor's writes.
func floorMark(writes int) string { return fmt.Sprint(floorName, writes) }

// writeStatus changes the status that the hub left, so that it is of the same size.
func (fl *floor) writeStatus(ctx context.Context, workspace logicalcluster.Name, change func(*scheduling.PlacementStatus)) error {
	p := fl.placements[workspace]
	p.Lock()
	defer p.Unlock()
	change(&p.Status)
	p.written++
	p.Status.Display.Synced = floorMark(p.written)
	// Decoding the answer into a used value would keep fields that it leaves out.
	sent := p.DeepCopy()
	if err := fl.hub.Status().Update(kcp.In(ctx, workspace), sent); err != nil {
		return fmt.Errorf("the floor's status: %w", err)
	}
	p.ResourceVersion = sent.ResourceVersion
	return nil
}
