package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/leftover"
)

// probeTimeout leaves time for the apply, when a webhook hangs on both.
const probeTimeout = 10 * time.Second

// prepareEdit readies a copy and desired, so that the apply gives what a fresh create
// would. It returns that fresh create, or nil if it is not known or not needed. Only
// a new revision is mended: a repair must not roll a workload out.
func (o Object) prepareEdit(ctx context.Context, copied *decide.Copy, desired *unstructured.Unstructured, newRevision bool) (*unstructured.Unstructured, error) {
	if (copied == nil || copied.AsApplied) && !o.isDefaultAccount() {
		return nil, nil
	}
	live, err := o.resource.Get(ctx, o.name, metav1.GetOptions{})
	if kcp.IsMissing(err, o.name) || err == nil && copied != nil && live.GetUID() != copied.UID {
		return nil, nil // The apply finds out what is there.
	} else if err != nil {
		return nil, err
	}
	edit := leftover.Edit{Live: live, Desired: desired}
	if o.isDefaultAccount() {
		if contested := edit.Yield(); len(contested) > 0 {
			return nil, Refusal{workload.ReasonConflict, strings.Join(contested, ", ") +
				": the cluster's default ServiceAccount has a value of its own: remove yours, or give your pods another account"}
		}
	}
	if err := edit.Check(); err != nil {
		return nil, Refusal{workload.ReasonImmutable, err.Error()}
	}
	if copied == nil || !edit.Any() {
		return nil, nil
	}
	quiet, _ := CollectWarnings(ctx) // The apply gets its own.
	fresh, probeErr := o.probe(quiet, edit)
	if !newRevision {
		return fresh, nil
	}
	if probeErr != nil {
		// Either the edit is bad, or only a create is refused, as by a full quota. A
		// field that is invalid in an update, and not in a create, may be a stale one.
		update := desired.DeepCopy()
		update.SetUID(live.GetUID())
		_, err := forceApply(quiet, o.resource, update, copies.FieldManager, metav1.DryRunAll)
		if err != nil && sets.New(causeFields(probeErr)...).HasAll(causeFields(err)...) {
			return nil, err
		}
		if edit.Removes() {
			warn(ctx, "the cluster refused a dry run of a create, so the copy may lack what its admission would set in place of a removed field")
		}
	}
	return fresh, o.adopt(quiet, live, edit.Mend(fresh))
}

func (o Object) probe(ctx context.Context, edit leftover.Edit) (*unstructured.Unstructured, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	probe := edit.Probe()
	probe.SetResourceVersion(createOnly)
	answer, err := forceApply(ctx, o.resource, probe, copies.FieldManager, metav1.DryRunAll)
	if err != nil {
		return nil, err
	}
	return edit.Fresh(answer)
}

// adopt makes the syncer the only manager of stale fields. It sets no resource
// version, which a rollout's status would outdate faster than a slow webhook answers.
func (o Object) adopt(ctx context.Context, live *unstructured.Unstructured, stale *fieldpath.Set) error {
	if stale.Empty() {
		return nil
	}
	entries, err := leftover.Adopt(live, stale)
	if err != nil {
		return err
	}
	patch, err := json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{UID: live.GetUID(), ManagedFields: entries}})
	if err != nil {
		return fmt.Errorf("encoding managed fields: %w", err)
	}
	_, err = o.resource.Patch(ctx, o.name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: copies.FieldManager})
	return err
}
