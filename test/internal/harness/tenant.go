package harness

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/placement"
)

// Tenant is a user who is admin of one workspace, and nothing else.
type Tenant struct {
	*User
	Workspace *sandbox.Workspace
	Provider  *Provider
}

var tenants atomic.Int32

// NewTenant returns a tenant of the sandbox whose Placement default is Ready on east.
func NewTenant(t testing.TB) *Tenant {
	t.Helper()
	return Shared(t).TenantOn(sandbox.East)
}

// TenantOn returns a tenant whose Placement default is Ready in the Location region=region.
func (p *Provider) TenantOn(region string) *Tenant {
	p.T.Helper()
	tenant := p.Tenant("--location-selector", sandbox.RegionLabel+"="+region)
	tenant.AwaitPlacement(Ready)
	return tenant
}

// Tenant returns a tenant who has run kubectl placement bind with these flags.
func (p *Provider) Tenant(bindFlags ...string) *Tenant {
	p.T.Helper()
	user := sandbox.TenantUser(int(tenants.Add(1)) % sandbox.TenantUsers)
	workspace, err := p.CreateTenant(p.T.Context(), "root:"+Name(p.T), user, bindFlags...)
	Check(p.T, err)
	return &Tenant{As(p.T, workspace.Account), workspace, p}
}

// ClusterNamespace returns the name that one of the tenant's namespaces has on a target's cluster.
func (u *Tenant) ClusterNamespace(target, namespace string) string {
	origin := copies.Origin{Workspace: logicalcluster.Name(u.Workspace.LogicalCluster), Namespace: namespace}
	return copies.OwnerOf(u.Provider.LogicalCluster, target).Namespace(origin)
}

// Copy names the copy of one of the tenant's objects on a target's cluster.
func (u *Tenant) Copy(target string, object Object) Object {
	if object.Namespace == "" {
		return Namespace(u.ClusterNamespace(target, object.Name))
	}
	return object.In(u.ClusterNamespace(target, object.Namespace))
}

// AwaitPlacement is AwaitNamedPlacement for the Placement default.
func (u *Tenant) AwaitPlacement(checks ...PlacementCheck) *scheduling.Placement {
	u.T.Helper()
	return u.AwaitNamedPlacement(sandbox.DefaultPlacement, checks...)
}

// AwaitNamedPlacement waits until a Placement's status answers its spec and passes
// the checks. Straight after an edit of a workload it can still be that of the
// revision before: wait for the record first, or check counts.
func (u *Tenant) AwaitNamedPlacement(name string, checks ...PlacementCheck) (p *scheduling.Placement) {
	u.T.Helper()
	Eventually(u.T, "the Placement "+name, func(ctx context.Context) error {
		p = &scheduling.Placement{}
		if err := u.Client.Get(ctx, client.ObjectKey{Name: name}, p); err != nil {
			return err
		}
		err := all(p, checks)
		if p.Status.ObservedGeneration != p.Generation {
			err = fmt.Errorf("its status is of generation %d, not %d", p.Status.ObservedGeneration, p.Generation)
		}
		if err != nil {
			status, _ := yaml.Marshal(p.Status)
			return fmt.Errorf("%w\n%s", err, status)
		}
		return nil
	})
	return p
}

// Records returns all the workspace's records, those of namespaces included, by name.
func (u *User) Records(ctx context.Context) ([]workload.SyncRecord, error) {
	var (
		namespaced workload.SyncRecordList
		clustered  workload.ClusterSyncRecordList
	)
	if err := u.Client.List(ctx, &namespaced); err != nil {
		return nil, err
	}
	if err := u.Client.List(ctx, &clustered); err != nil {
		return nil, err
	}
	for _, record := range clustered.Items {
		namespaced.Items = append(namespaced.Items, workload.SyncRecord(record))
	}
	slices.SortFunc(namespaced.Items, func(a, b workload.SyncRecord) int { return strings.Compare(a.Name, b.Name) })
	return namespaced.Items, nil
}

// Record returns an object's record on a target, or nil.
func (u *User) Record(ctx context.Context, target string, object Object) (*workload.SyncRecord, error) {
	records, err := u.Records(ctx)
	for i, record := range records {
		if record.Spec.Object.UID = ""; record.Spec.Target.Name == target && record.Spec.Object == object.Reference() {
			return &records[i], nil
		}
	}
	return nil, err
}

// AwaitRecord waits until an object's record on a target passes the checks and,
// if the object exists, is about its current revision.
func (u *Tenant) AwaitRecord(target string, object Object, checks ...RecordCheck) (status *workload.RecordStatus) {
	u.T.Helper()
	Eventually(u.T, fmt.Sprintf("the record of %s on %s", object, target), func(ctx context.Context) error {
		live, liveErr := u.Find(ctx, object)
		if client.IgnoreNotFound(liveErr) != nil {
			return liveErr
		}
		record, err := u.Record(ctx, target, object)
		if record == nil {
			return fmt.Errorf("there is none (%w)", err)
		}
		status, err = &record.Status, all(&record.Status, checks)
		if liveErr == nil && live.GetDeletionTimestamp() == nil && status.ObservedRevision != placement.RevisionOf(live) {
			err = fmt.Errorf("it is not about %s", placement.RevisionOf(live))
		}
		if err != nil {
			text, _ := yaml.Marshal(status)
			return fmt.Errorf("%w\n%s", err, text)
		}
		return nil
	})
	return status
}

// AwaitNoRecord waits until an object has no record on a target.
func (u *Tenant) AwaitNoRecord(target string, object Object) {
	u.T.Helper()
	Eventually(u.T, fmt.Sprintf("the record of %s on %s to go", object, target), func(ctx context.Context) error {
		record, err := u.Record(ctx, target, object)
		if record != nil {
			return fmt.Errorf("it is %s", record.Status.State)
		}
		return err
	})
}

// Versions returns the resource version of each Placement and record, and of the given objects.
func (u *Tenant) Versions(objects ...Object) map[string]string {
	u.T.Helper()
	versions := map[string]string{}
	records, err := u.Records(u.T.Context())
	Check(u.T, err)
	for _, record := range records {
		versions["record "+record.Namespace+"/"+record.Name] = record.ResourceVersion
	}
	placements := &unstructured.UnstructuredList{}
	placements.SetGroupVersionKind(scheduling.GroupVersion.WithKind("PlacementList"))
	Check(u.T, u.Client.List(u.T.Context(), placements))
	for _, p := range placements.Items {
		versions["Placement "+p.GetName()] = p.GetResourceVersion()
	}
	for _, object := range objects {
		versions[object.String()] = u.Get(object).GetResourceVersion()
	}
	return versions
}

// AwaitRest waits until Landfall leaves the workspace alone for longer than a
// backoff, which a loop of writes never would. It returns the Versions at rest.
func (u *Tenant) AwaitRest(objects ...Object) map[string]string {
	u.T.Helper()
	last, since := u.Versions(objects...), time.Now()
	Eventually(u.T, "writes to stop", func(context.Context) error {
		now := u.Versions(objects...)
		if diff := cmp.Diff(last, now); diff != "" {
			last, since = now, time.Now()
			return fmt.Errorf("still changing:\n%s", diff)
		}
		if rested := time.Since(since); rested < MaxBackoff+time.Second {
			return fmt.Errorf("at rest for only %s", rested)
		}
		return nil
	})
	return last
}
