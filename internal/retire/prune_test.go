package retire

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/kcp-dev/logicalcluster/v3"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	core "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/evidence"
	"github.com/landfall-project/landfall/internal/provider"
)

func TestOrphaned(t *testing.T) {
	keeps := []*scheduling.Placement{{Status: scheduling.PlacementStatus{Targets: []scheduling.TargetStatus{{UID: "east", Role: scheduling.RoleDraining}}}}}
	seen := findings{target: "east", placements: map[logicalcluster.Name][]*scheduling.Placement{"shop": keeps, "shy": keeps}, verdicts: map[copies.Origin]evidence.Verdict{
		{Workspace: "shop", Namespace: "live"}:       evidence.Placed,
		{Workspace: "shop", Namespace: "unlabelled"}: evidence.Unplaced,
		{Workspace: "shop", Namespace: "deleted"}:    evidence.Deleted,
		{Workspace: "left", Namespace: "live"}:       evidence.Unplaced,
	}}
	for origin, want := range map[copies.Origin]Reason{
		{Workspace: "shop", Namespace: "live"}:       "",
		{Workspace: "shop", Namespace: "unlabelled"}: "", // The Placement reports it as retained.
		{Workspace: "left", Namespace: "live"}:       notPlaced,
		{Workspace: "shop", Namespace: "deleted"}:    namespaceGone,
		{Workspace: "shy", Namespace: "live"}:        "",
		{Workspace: "other", Namespace: "live"}:      noAccess,
	} {
		if got := seen.orphaned(origin); got != want {
			t.Errorf("orphaned(%v) = %q, want %q", origin, got, want)
		}
	}
}

func TestADoubtKeepsOnlyItsOwnNamespace(t *testing.T) {
	seen := findings{target: "east", verdicts: map[copies.Origin]evidence.Verdict{}}
	hidden, unread, deleted := copies.Origin{Workspace: "shop", Namespace: "a"}, copies.Origin{Workspace: "shop", Namespace: "b"}, copies.Origin{Workspace: "shop", Namespace: "c"}
	seen.note(hidden, hidden.Workspace.Path(), evidence.Unknown, nil)
	seen.note(unread, unread.Workspace.Path(), evidence.Deleted, errors.New("refused"))
	seen.note(deleted, deleted.Workspace.Path(), evidence.Deleted, nil)
	got := []Reason{seen.orphaned(hidden), seen.orphaned(unread), seen.orphaned(deleted)}
	if diff := cmp.Diff([]Reason{"", "", namespaceGone}, got); diff != "" || len(seen.doubts) != 2 {
		t.Errorf("doubts %v, reasons (-want +got):\n%s", seen.doubts, diff)
	}
}

// claimLister is a cluster whose every namespace has the same claims.
type claimLister struct {
	core.CoreV1Interface
	core.PersistentVolumeClaimInterface
	claims []corev1.PersistentVolumeClaim
	err    error
}

func (c claimLister) PersistentVolumeClaims(string) core.PersistentVolumeClaimInterface { return c }

func (c claimLister) List(context.Context, metav1.ListOptions) (*corev1.PersistentVolumeClaimList, error) {
	return &corev1.PersistentVolumeClaimList{Items: c.claims}, c.err
}

func TestOrphansAmong(t *testing.T) {
	owner, origin := copies.OwnerOf("provider", "east"), copies.Origin{Workspace: "shop", Namespace: "data"}
	stamp := map[string]string{"kcp.io/namespace-locator": fmt.Sprintf(`{"cluster":%q,"namespace":%q}`, origin.Workspace, origin.Namespace)}
	namespaces := []corev1.Namespace{
		{ObjectMeta: metav1.ObjectMeta{Name: "kube-system", Annotations: stamp}},
		{ObjectMeta: metav1.ObjectMeta{Name: owner.Namespace(origin), UID: "uid", Annotations: stamp}},
	}
	ephemeral := corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{Kind: "Pod"}}}}

	got, err := orphansAmong(t.Context(), claimLister{claims: []corev1.PersistentVolumeClaim{{}, ephemeral}}, owner, namespaces, findings{})
	want := []Orphan{{Name: owner.Namespace(origin), UID: "uid", Origin: origin, Reason: targetGone, Volumes: 1}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("error %v, orphans (-want +got):\n%s", err, diff)
	}

	refused := errors.New("refused")
	if got, err := orphansAmong(t.Context(), claimLister{err: refused}, owner, namespaces, findings{}); got != nil || !errors.Is(err, refused) {
		t.Errorf("with unreadable claims got %v and error %v, want only the error", got, err)
	}
}

// indexReader is a provider workspace with one volume index.
type indexReader struct {
	client.Reader
	stored *corev1.ConfigMap
	err    error
}

func (r indexReader) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	if key != client.ObjectKeyFromObject(r.stored) {
		return apierrors.NewNotFound(corev1.Resource("configmaps"), key.Name)
	}
	r.stored.DeepCopyInto(into.(*corev1.ConfigMap))
	return r.err
}

func TestIsUnreleased(t *testing.T) {
	var spec workload.RecordSpec
	spec.Target.Name, spec.Object.Name = "east", "data"
	stored := provider.VolumeIndex{Entries: []provider.VolumeEntry{{RecordSpec: spec, Volumes: 1}}}.ConfigMap("shop")
	indexed := copies.Origin{Workspace: "shop", Namespace: "data"}
	for reason, test := range map[string]struct {
		target  string
		origin  copies.Origin
		volumes int
		err     error
		want    bool
	}{
		"the index has its volumes":  {target: "east", origin: indexed, volumes: 1, want: true},
		"it has no volumes left":     {target: "east", origin: indexed},
		"those of another target":    {target: "west", origin: indexed, volumes: 1},
		"those of another namespace": {target: "east", origin: copies.Origin{Workspace: "shop", Namespace: "web"}, volumes: 1},
		"its workspace has no index": {target: "east", origin: copies.Origin{Workspace: "other", Namespace: "data"}, volumes: 1},
		"the index cannot be read":   {target: "east", origin: indexed, volumes: 1, err: errors.New("refused")},
	} {
		got, err := isUnreleased(t.Context(), indexReader{stored: stored, err: test.err}, test.target, Orphan{Origin: test.origin, Volumes: test.volumes})
		if got != test.want || !errors.Is(err, test.err) {
			t.Errorf("%s: got %t and error %v", reason, got, err)
		}
	}
}
