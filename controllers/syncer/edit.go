package syncer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/leftover"
)

// probeTimeout leaves a pass the time for its apply, when a webhook hangs on both.
const probeTimeout = 10 * time.Second

// prepareEdit readies the pass's copy, if it has one, for an apply of desired.
func (o *objectPass) prepareEdit(ctx context.Context, desired *unstructured.Unstructured, newRevision bool) (fresh *unstructured.Unstructured, err error) {
	if (o.copy == nil || o.copy.asApplied) && !o.task.isDefaultAccount() {
		return nil, nil
	}
	live, err := o.resource().Get(ctx, o.task.name, metav1.GetOptions{})
	if isMissing(err, o.task.name) || err == nil && o.copy != nil && live.GetUID() != o.copy.uid {
		return nil, nil // The apply finds out what is there.
	}
	if err != nil {
		return nil, err
	}
	edit := leftover.Edit{Live: live, Desired: desired}
	if o.task.isDefaultAccount() {
		if contested := edit.Yield(); len(contested) > 0 {
			return nil, refusal{workload.ReasonConflict, strings.Join(contested, ", ") +
				": the cluster's default ServiceAccount has a value of its own: remove yours, or give your pods another account"}
		}
	}
	if o.copy == nil {
		return nil, nil
	}
	return editor{o.resource()}.prepare(ctx, edit, newRevision)
}

// editor makes the requests by which an edited copy comes to equal a fresh create.
type editor struct {
	resource dynamic.ResourceInterface
}

// prepare readies a copy and edit.Desired for the apply. It returns what a fresh
// create gives, or nil if that is not known or not needed. Only a new revision is
// mended: a repair must not roll a workload out.
func (e editor) prepare(ctx context.Context, edit leftover.Edit, newRevision bool) (*unstructured.Unstructured, error) {
	if err := edit.Check(); err != nil {
		return nil, refusal{workload.ReasonImmutable, err.Error()}
	}
	if !edit.Any() {
		return nil, nil
	}
	fresh, probeErr := e.probe(ctx, edit)
	if !newRevision {
		return fresh, nil
	}
	if probeErr != nil {
		// Either the edit is bad, or only a create is refused, as by a full quota.
		update := edit.Desired.DeepCopy()
		update.SetUID(edit.Live.GetUID())
		// A field that is invalid in an update, and not in a create, may be a stale one.
		if _, err := e.dryRun(ctx, update); err != nil && invalidFields(probeErr).IsSuperset(invalidFields(err)) {
			return nil, err
		}
		if edit.Removes() {
			warn(ctx, "the cluster refused a dry run of a create, so the copy may lack what its admission would set in place of a removed field")
		}
	}
	return fresh, e.adopt(ctx, edit.Live, edit.Mend(fresh))
}

func invalidFields(err error) sets.Set[string] {
	fields := sets.New[string]()
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsInvalid(err) && status.ErrStatus.Details != nil {
		for _, cause := range status.ErrStatus.Details.Causes {
			fields.Insert(cause.Field)
		}
	}
	return fields.Delete("")
}

func (e editor) probe(ctx context.Context, edit leftover.Edit) (*unstructured.Unstructured, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	probe := edit.Probe()
	probe.SetResourceVersion(createOnly)
	answer, err := e.dryRun(ctx, probe)
	if err != nil {
		return nil, err
	}
	return edit.Fresh(answer)
}

func (e editor) dryRun(ctx context.Context, desired *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	ctx, _ = collectWarnings(ctx) // The real apply gets its own.
	return forceApply(ctx, e.resource, desired, copies.FieldManager, metav1.DryRunAll)
}

// adopt makes the syncer the only manager of stale fields. It sets no resource
// version, which a rollout's status would outdate faster than a slow webhook answers.
func (e editor) adopt(ctx context.Context, live *unstructured.Unstructured, stale *fieldpath.Set) error {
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
	ctx, _ = collectWarnings(ctx)
	_, err = e.resource.Patch(ctx, live.GetName(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: copies.FieldManager})
	return err
}

// warnOfDifferences tells the tenant what could not be mended.
func warnOfDifferences(ctx context.Context, applied leftover.Edit, fresh *unstructured.Unstructured) {
	if paths := applied.Differences(fresh); len(paths) > 0 {
		warn(ctx, "the cluster set these fields when it made the copy, and a fresh create would now get other values: "+strings.Join(paths, ", "))
	}
}
