package hub

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/placement"
	"github.com/landfall-project/landfall/report"
)

// leaveWordForDropped tells the targets that a deleted Placement is about to stop
// listing. After that write, nothing may be left to remind the hub of them.
func (p *pass) leaveWordForDropped(ctx context.Context, stored, next *scheduling.Placement) error {
	routes := placement.NewRoutes(slices.DeleteFunc(slices.Clone(p.placements), func(other *scheduling.Placement) bool { return other == stored }))
	for _, entry := range stored.Status.Targets {
		t := p.fleet.targets[entry.UID]
		stays := slices.ContainsFunc(next.Status.Targets, func(kept scheduling.TargetStatus) bool { return kept.UID == entry.UID })
		if t == nil || t.claims == nil || stays || !p.deleted && routes.Keeps(entry.UID) {
			continue
		}
		if err := p.leaveWord(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

// leaveWord tells a target that the workspace has left it. It is told even if it
// seems to have removed everything: a copy can exist whose record never did.
func (p *pass) leaveWord(ctx context.Context, t *target) error {
	word := provider.Departure{Workspace: p.name, WorkspaceDeleted: p.deleted}.ConfigMap(t.access)
	err := p.provider.Create(ctx, word.DeepCopy())
	if apierrors.IsAlreadyExists(err) {
		if err = nil; p.deleted {
			err = p.provider.Update(ctx, word)
		}
	}
	if err != nil {
		return fmt.Errorf("leaving word for %s: %v", t.Name, err) //nolint:errorlint // Callers must not take a 404 here for success.
	}
	return nil
}

// takeWordBack withdraws a departure before the workspace returns to the target.
func (p *pass) takeWordBack(ctx context.Context, t *target) error {
	if err := p.provider.Delete(ctx, provider.Departure{Workspace: p.name}.ConfigMap(t.access)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("taking back the word for %s: %w", t.Name, err)
	}
	return nil
}

// clearRecords removes the records that a target which the workspace has left did
// not. That of a namespace with volumes stays, to say where they are.
func (p *pass) clearRecords(ctx context.Context, uid types.UID) error {
	p.mu.Lock()
	left := p.ledger.Leftovers(uid, p.fleet.targets[uid] != nil)
	p.mu.Unlock()
	if left.None() || !p.due(request{"records", uid}) {
		return nil
	}

	c := p.shard.client
	recordOf := func(namespace string) *workload.ClusterSyncRecord {
		name := report.RecordName(workload.ObjectReference{Kind: "Namespace", Name: namespace}, workload.TargetReference{UID: uid})
		return &workload.ClusterSyncRecord{ObjectMeta: metav1.ObjectMeta{Name: name}}
	}
	var errs []error
	for _, namespace := range left.Objects {
		errs = append(errs, c.DeleteAllOf(ctx, &workload.SyncRecord{}, client.InNamespace(namespace), client.MatchingLabels{workload.TargetUIDLabel: string(uid)}))
	}
	for _, namespace := range left.Namespaces {
		errs = append(errs, client.IgnoreNotFound(c.Delete(ctx, recordOf(namespace))))
	}
	retained := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":{"state":%q,"error":null}}`, workload.StateRetained))
	for _, namespace := range left.Unmarked {
		errs = append(errs, client.IgnoreNotFound(c.Patch(ctx, recordOf(namespace), retained)))
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("clearing a former target's records: %w", err)
	}
	return nil
}
