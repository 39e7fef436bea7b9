package main

import (
	"context"
	"errors"
	"log/slog"
	"path"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/placement"
	"github.com/landfall-project/landfall/report"
)

// workspace is one pass over one tenant's workspace.
type workspace struct {
	*syncer
	name, url string
	binding   binding
	writer    report.Writer
}

// item is an object or a namespace that belongs on the target.
type item struct {
	reference workload.ObjectReference
	attempt   placement.Attempt
	// object is nil for a namespace.
	object *unstructured.Unstructured
}

func (w *workspace) sync(ctx context.Context, target workload.TargetReference, kinds []kind) error {
	c, err := w.connect(w.url)
	if err != nil {
		return err
	}
	w.writer = report.Writer{Client: c, Target: target}
	items, err := w.placed(ctx, kinds)
	if err != nil {
		return err
	}
	records, err := w.records(ctx)
	if err != nil {
		return err
	}
	// If the binding is as it was before the lists, then they are complete, and what they lack may be deleted.
	var now binding
	if err := w.get(ctx, w.url, kcpAPI+"apibindings/"+w.export, &now); err != nil {
		return err
	}
	if now.Metadata.UID != w.binding.Metadata.UID || now.Metadata.Generation != w.binding.Metadata.Generation || !now.inForce() {
		return nil
	}

	var errs []error
	keep := map[string]bool{}
	for _, item := range items {
		name := report.RecordName(item.reference, target)
		errs = append(errs, w.attempt(ctx, item, records[name]))
		delete(records, name)
		keep[w.path(item.reference)] = true
	}
	// A record goes after its copy, never before.
	if err := w.files.prune(w.name, keep); err != nil {
		return errors.Join(append(errs, err)...)
	}
	for _, record := range records {
		errs = append(errs, w.writer.Remove(ctx, record.Spec.Object))
	}
	return errors.Join(errs...)
}

// placed returns what the hub expects a record of, namespaces first.
func (w *workspace) placed(ctx context.Context, kinds []kind) ([]item, error) {
	var (
		placements struct{ Items []*scheduling.Placement }
		namespaces corev1.NamespaceList
	)
	if err := errors.Join(
		w.get(ctx, w.url, "/apis/"+scheduling.GroupVersion.String()+"/placements", &placements),
		w.writer.Client.List(ctx, &namespaces),
	); err != nil {
		return nil, err
	}
	var items []item
	routes, assigned := placement.NewRoutes(placements.Items), map[string]placement.Assignment{}
	for _, namespace := range namespaces.Items {
		if assignment := routes.Assign(w.writer.Target.UID, namespace.Labels); assignment.Placed() && namespace.DeletionTimestamp == nil {
			assigned[namespace.Name] = assignment
			items = append(items, item{
				reference: workload.ObjectReference{Kind: "Namespace", Name: namespace.Name, UID: namespace.UID},
				attempt:   placement.Attempt{Revision: placement.RevisionOf(&namespace), RetryToken: assignment.RetryToken},
			})
		}
	}
	for _, kind := range kinds {
		var list unstructured.UnstructuredList
		if err := w.get(ctx, w.url, kind.path(), &list); err != nil {
			return nil, err
		}
		for _, object := range list.Items {
			assignment := assigned[object.GetNamespace()]
			if !assignment.Placed() || placement.Skip(schema.GroupKind{Group: kind.Group, Kind: kind.Kind}, &object) != placement.NotSkipped {
				continue
			}
			items = append(items, item{
				reference: workload.ObjectReference{Group: kind.Group, Kind: kind.Kind, Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID()},
				attempt:   placement.Attempt{Revision: placement.RevisionOf(&object), RetryToken: assignment.RetryToken},
				object:    &object,
			})
		}
	}
	return items, nil
}

// records returns the target's records by name.
func (w *workspace) records(ctx context.Context) (map[string]workload.SyncRecord, error) {
	var (
		ours         = client.MatchingLabels{workload.TargetUIDLabel: string(w.writer.Target.UID)}
		ofObjects    workload.SyncRecordList
		ofNamespaces workload.ClusterSyncRecordList
	)
	err := errors.Join(w.writer.Client.List(ctx, &ofObjects, ours), w.writer.Client.List(ctx, &ofNamespaces, ours))
	records := map[string]workload.SyncRecord{}
	for _, record := range ofObjects.Items {
		records[record.Name] = record
	}
	for _, record := range ofNamespaces.Items {
		records[record.Name] = workload.SyncRecord(record)
	}
	return records, err
}

// attempt applies an item and reports the result. Writing a file is cheap, so it
// tries at every pass, where a syncer to a cluster would wait for Policy.RetryAfter.
func (w *workspace) attempt(ctx context.Context, item item, record workload.SyncRecord) error {
	result := report.Result{Revision: item.attempt.Revision, RetryToken: item.attempt.RetryToken}
	operation, file := workload.OperationCreate, w.path(item.reference)
	if record.Spec.Object.UID == item.reference.UID && record.Status.AppliedRevision != "" {
		// If this attempt fails, the file stays as it is.
		operation, result.Applied = workload.OperationUpdate, record.Status.AppliedRevision
	}
	var err error
	switch {
	case item.object == nil:
		err = w.files.root.MkdirAll(file, 0o750)
	case file == "":
		err = refusal{workload.ReasonAPINotServed, "this target takes only ConfigMaps"}
	default:
		err = w.files.write(file, item.object)
	}

	if refused, ok := errors.AsType[refusal](err); ok {
		result.Error = report.NewError(operation, refused.reason, refused.message)
	} else if err != nil {
		// The operator gets the error, and the tenant only what is safe to show.
		slog.Error("Cannot write", "file", file, "error", err)
		redactor := report.Redactor{Object: item.object, Hidden: []string{w.files.root.Name()}}
		result.Error = redactor.Describe(operation, err)
	} else {
		result.Applied = result.Revision
	}
	_, err = w.writer.Report(ctx, item.reference, result)
	return err
}

// path returns where an object's copy is, or nothing for a kind that has none.
func (w *workspace) path(object workload.ObjectReference) string {
	if object.Namespace != "" && (object.Group != configMaps.Group || object.Kind != configMaps.Kind) {
		return ""
	}
	return path.Join(w.name, object.Namespace, object.Name)
}
