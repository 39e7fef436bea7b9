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
	"github.com/landfall-project/landfall/internal/workers"
)

// probeTimeout leaves time for the apply, when a webhook hangs on both.
const probeTimeout = 10 * time.Second

// plan is an apply that gives what a fresh create would. Its Live is nil unless the copy had to be read.
type plan struct {
	leftover.Edit
	// fresh is that create, or nil if it is not known or not needed.
	fresh *unstructured.Unstructured
	// stale are the fields that the apply removes only once the syncer has adopted them. It may be nil.
	stale *fieldpath.Set
}

func (p plan) hasStale() bool { return p.stale != nil && !p.stale.Empty() }

func (p plan) warnOfDifferences(ctx context.Context, applied *unstructured.Unstructured) {
	if p.fresh == nil {
		return
	}
	if paths := (leftover.Edit{Live: applied, Desired: p.Desired}).Differences(p.fresh); len(paths) > 0 {
		warn(ctx, "the cluster set these fields when it made the copy, and a fresh create would now get other values: "+strings.Join(paths, ", "))
	}
}

// planEdit mends only a new revision: a repair must not roll a workload out.
func (o Object) planEdit(ctx context.Context, copied *decide.Copy, desired *unstructured.Unstructured, newRevision bool) (plan, error) {
	p := plan{Edit: leftover.Edit{Desired: desired}}
	if (copied == nil || copied.AsApplied) && !o.isDefaultAccount() {
		return p, nil
	}
	quiet, _ := CollectWarnings(ctx) // The apply gets its own.
	var probe func() (*unstructured.Unstructured, error)
	if copied != nil && copied.Containers != nil {
		// A pod template always has defaults, so its probe need not wait for the read.
		early, cancel := context.WithCancel(quiet)
		defer cancel()
		probe = o.startProbe(early, desired, copied.UID)
	}
	live, err := o.resource.Get(ctx, o.name, metav1.GetOptions{})
	if kcp.IsMissing(err, o.name) || err == nil && copied != nil && live.GetUID() != copied.UID {
		return p, nil // The apply finds out what is there.
	} else if err != nil {
		return p, err
	}
	if p.Live = live; o.isDefaultAccount() {
		if contested := p.Yield(); len(contested) > 0 {
			return p, Refusal{workload.ReasonConflict, strings.Join(contested, ", ") +
				": the cluster's default ServiceAccount has a value of its own: remove yours, or give your pods another account"}
		}
	}
	if err := p.Check(); err != nil {
		return p, Refusal{workload.ReasonImmutable, err.Error()}
	}
	if copied == nil || !p.Any() {
		return p, nil
	}
	if probe == nil {
		probe = o.startProbe(quiet, desired, copied.UID)
	}
	answer, probeErr := probe()
	if probeErr == nil {
		p.fresh, probeErr = p.Fresh(answer)
	}
	if !newRevision {
		return p, nil
	}
	if probeErr != nil {
		// Either the edit is bad, or only a create is refused, as by a full quota. A
		// field that is invalid in an update, and not in a create, may be a stale one.
		update := desired.DeepCopy()
		update.SetUID(live.GetUID())
		_, err := forceApply(quiet, o.resource, update, copies.FieldManager, metav1.DryRunAll)
		if err != nil && sets.New(causeFields(probeErr)...).HasAll(causeFields(err)...) {
			return p, err
		}
		if p.Removes() {
			warn(ctx, "the cluster refused a dry run of a create, so the copy may lack what its admission would set in place of a removed field")
		}
	}
	p.stale = p.Mend(p.fresh)
	return p, nil
}

// startProbe dry-runs a fresh create, and returns a function that waits for the answer.
func (o Object) startProbe(ctx context.Context, desired *unstructured.Unstructured, copied types.UID) func() (*unstructured.Unstructured, error) {
	probe := leftover.Probe(desired, copied)
	probe.SetResourceVersion(createOnly)
	return workers.Start(func() (*unstructured.Unstructured, error) {
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		return forceApply(ctx, o.resource, probe, copies.FieldManager, metav1.DryRunAll)
	})
}

// adopt makes the syncer the only manager of stale fields. It sets no resource
// version, which a rollout's status would outdate faster than a slow webhook answers.
func (o Object) adopt(ctx context.Context, p plan) error {
	if !p.hasStale() {
		return nil
	}
	entries, err := leftover.Adopt(p.Live, p.stale)
	if err != nil {
		return err
	}
	patch, err := json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{UID: p.Live.GetUID(), ManagedFields: entries}})
	if err != nil {
		return fmt.Errorf("encoding managed fields: %w", err)
	}
	quiet, _ := CollectWarnings(ctx)
	_, err = o.resource.Patch(quiet, o.name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: copies.FieldManager})
	return err
}
