package soak_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

// What is right is worked out here from the workspace alone, with none of Landfall's own logic.

// compare returns every way in which copies, records and Placements are not true to the workspaces.
func compare(ctx context.Context, tenants []*tenant, clusters map[string]*h.Cluster) error {
	time.Sleep(500 * time.Millisecond) // It reads everything, and must leave the servers time to work.
	copies := map[string]map[string]objects{}
	for name, cluster := range clusters {
		var err error
		if copies[name], err = copiesOn(ctx, cluster); err != nil {
			return err
		}
	}
	var errs []error
	for _, u := range tenants {
		sources, err := u.sources(ctx)
		if err != nil {
			return err
		}
		for name := range clusters {
			for object := range copies[name][u.Workspace.LogicalCluster] {
				if (name != u.target() || sources[object] == nil) && !u.mayLeaveBehind(object.Reference()) {
					errs = append(errs, u.about(object, errors.New("its copy is orphaned on "+name)))
				}
			}
		}
		own := copies[u.target()][u.Workspace.LogicalCluster]
		for object, source := range sources {
			errs = append(errs, u.about(object, compareCopy(source, own[object])))
		}
		errs = append(errs, u.compareRecords(ctx, sources, own), u.about(h.Placement(sandbox.DefaultPlacement), u.comparePlacement(ctx, sources)))
	}
	return errors.Join(errs...)
}

// mayLeaveBehind reports whether an object's copy and record may stay on a former target.
func (u *tenant) mayLeaveBehind(object workload.ObjectReference) bool {
	return u.releases && (object == volume.Reference() || object == h.Namespace(volume.Namespace).Reference())
}

func (u *tenant) about(object fmt.Stringer, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s (%s): %s: %w", u.name, u.Workspace.LogicalCluster, object, err)
}

func compareCopy(source, copied *unstructured.Unstructured) error {
	switch {
	case source.GetDeletionTimestamp() != nil:
		return errors.New("it is still terminating")
	case copied == nil && isRefused(source):
		return nil
	case copied == nil || copied.GetDeletionTimestamp() != nil:
		return errors.New("its copy is lost")
	case checkStamp(copied) != nil:
		return checkStamp(copied)
	case copied.GetAnnotations()["workload.kcp.io/source-uid"] != string(source.GetUID()):
		return errors.New("its copy is of a former object")
	case isRefused(source) || source.GetKind() == "Namespace":
		return nil
	case !holds(copied.Object["spec"], source.Object["spec"]) || !holds(copied.Object["data"], source.Object["data"]):
		return errors.New("its copy differs")
	case source.GetKind() == "Deployment":
		return errors.Join(h.Field("1", "status", "availableReplicas")(copied), h.Field("1", "status", "availableReplicas")(source),
			h.Field(fmt.Sprint(source.GetGeneration()), "status", "observedGeneration")(source))
	case source.GetKind() == volume.Kind:
		return errors.Join(h.Field("Bound", "status", "phase")(copied), h.Field("Bound", "status", "phase")(source))
	default:
		return nil
	}
}

func (u *tenant) compareRecords(ctx context.Context, sources, copies objects) error {
	records, err := u.Records(ctx)
	errs := []error{err}
	unrecorded := map[workload.ObjectReference]h.Object{}
	for object := range sources {
		unrecorded[object.Reference()] = object
	}
	for _, record := range records {
		reference := record.Spec.Object
		reference.UID = ""
		object, wanted := unrecorded[reference]
		if record.Spec.Target.Name != u.target() && record.Status.State == workload.StateRetained && u.mayLeaveBehind(reference) {
			continue
		}
		if !wanted || record.Spec.Target.Name != u.target() {
			errs = append(errs, u.about(reference, fmt.Errorf("a %s record is left over on %s", record.Status.State, record.Spec.Target.Name)))
			continue
		}
		delete(unrecorded, reference)
		if err := compareRecord(&record, sources[object], copies[object]); err != nil {
			errs = append(errs, u.about(object, fmt.Errorf("%w, in the record %+v with the error %+v", err, record.Status, record.Status.Error)))
		}
	}
	for reference := range unrecorded {
		errs = append(errs, u.about(reference, errors.New("it has no record")))
	}
	return errors.Join(errs...)
}

func compareRecord(record *workload.SyncRecord, source, copied *unstructured.Unstructured) error {
	status, applied, operation := &record.Status, "", workload.OperationCreate
	if copied != nil {
		applied, operation = copied.GetAnnotations()["workload.kcp.io/source-revision"], workload.OperationUpdate
	}
	current := string(status.ObservedRevision) == fmt.Sprintf("v1:%s:r%s", source.GetUID(), source.GetResourceVersion()) ||
		strings.HasPrefix(string(status.ObservedRevision), fmt.Sprintf("v1:%s:g%d-", source.GetUID(), source.GetGeneration()))
	switch {
	case record.Spec.Object.UID != source.GetUID() || !current:
		return errors.New("want the current revision")
	case string(status.AppliedRevision) != applied:
		return fmt.Errorf("want %q applied", applied)
	case isRefused(source):
		return h.Failed(operation, workload.ReasonInvalid, workload.ActorUser)(status)
	case status.Error != nil || status.AppliedRevision != status.ObservedRevision:
		return errors.New("want the current revision applied")
	default:
		return h.Synced(status)
	}
}

func (u *tenant) comparePlacement(ctx context.Context, sources objects) error {
	p, err := u.placement(ctx)
	if err != nil {
		return err
	}
	if err := h.Roles(u.target() + "=Active")(p); err != nil {
		return fmt.Errorf("%w: %+v", err, p.Status.Conditions)
	}
	var failed int32
	for _, source := range sources {
		if isRefused(source) {
			failed++
		}
	}
	errs := []error{h.Counts(int32(len(sources))-failed, 0, failed)(p)}
	if p.Status.ObservedGeneration != p.Generation {
		errs = append(errs, errors.New("its status is of an old generation"))
	}
	scheduled := u.target() == u.selected
	for conditionType, want := range map[string]bool{
		scheduling.ConditionReady:       scheduled && failed == 0,
		scheduling.ConditionScheduled:   scheduled,
		scheduling.ConditionSynced:      failed == 0,
		scheduling.ConditionHealthy:     true,
		scheduling.ConditionStalled:     failed > 0,
		scheduling.ConditionReconciling: false,
	} {
		status := map[bool]metav1.ConditionStatus{true: metav1.ConditionTrue, false: metav1.ConditionFalse}[want]
		errs = append(errs, h.Condition(conditionType, status, "")(p))
	}

	listed := p.Status.Targets[0].Errors
	if len(listed) != int(min(failed, 10)) {
		errs = append(errs, fmt.Errorf("it lists %d errors of %d", len(listed), failed))
	}
	for _, e := range listed {
		e.Object.UID = ""
		isTrue := false
		for object, source := range sources {
			isTrue = isTrue || object.Reference() == e.Object && isRefused(source) && !e.Stale
		}
		if !isTrue {
			errs = append(errs, fmt.Errorf("it lists %+v", e))
		}
	}
	return errors.Join(errs...)
}
