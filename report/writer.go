package report

import (
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/digest"
)

// RecordName returns the name of an object's record on a target. The hub ignores a
// record under any other name. It does not depend on the object's UID, so an
// object made again takes over its predecessor's record.
func RecordName(object workload.ObjectReference, target workload.TargetReference) string {
	const longestPrefix = 49 // The whole name then fits a DNS label.
	prefix := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, strings.ToLower(object.Kind+"-"+object.Name))
	prefix = strings.TrimRight(prefix[:min(len(prefix), longestPrefix)], "-")
	return prefix + "-" + digest.Of(13, object.Group, object.Kind, object.Namespace, object.Name, string(target.UID))
}

// Writer writes one target's records. An object with no namespace gets a
// ClusterSyncRecord, and any other a SyncRecord.
type Writer struct {
	// Client reaches the object's workspace, through the target's virtual workspace.
	Client client.Client
	Target workload.TargetReference
	Policy Policy
}

// Report reads an object's record, and writes it if the result changes it. It
// returns the status that the record then has.
func (w Writer) Report(ctx context.Context, object workload.ObjectReference, result Result) (workload.RecordStatus, error) {
	record, spec, stored := w.emptyRecord(object)
	if err := w.Client.Get(ctx, client.ObjectKeyFromObject(record), record); client.IgnoreNotFound(err) != nil {
		return workload.RecordStatus{}, fmt.Errorf("reading the record of %s: %w", object, err)
	}
	previous := stored
	if record.GetResourceVersion() == "" || spec.Object.UID != object.UID {
		previous = nil
	}
	next := w.Policy.Next(previous, result, time.Now())
	if equality.Semantic.DeepEqual(previous, &next) {
		return next, nil
	}
	_, err := w.Write(ctx, object, record.GetResourceVersion(), next)
	return next, err
}

// Write stores a status in one request, for a syncer that caches its records, and
// returns the record. resourceVersion is that of the record, or empty to create it.
func (w Writer) Write(ctx context.Context, object workload.ObjectReference, resourceVersion string, status workload.RecordStatus) (client.Object, error) {
	record, spec, stored := w.emptyRecord(object)
	*spec, *stored = workload.RecordSpec{Object: object, Target: w.Target}, *status.DeepCopy()
	record.SetLabels(map[string]string{workload.TargetUIDLabel: string(w.Target.UID)})
	record.SetResourceVersion(resourceVersion)

	var err error
	if resourceVersion == "" {
		err = w.Client.Create(ctx, record)
	} else {
		err = w.Client.Update(ctx, record)
	}
	if err != nil {
		return nil, fmt.Errorf("writing the record of %s: %w", object, err)
	}
	return record, nil
}

// Remove deletes an object's record, once the cluster has no copy of it.
func (w Writer) Remove(ctx context.Context, object workload.ObjectReference) error {
	record, _, _ := w.emptyRecord(object)
	if err := w.Client.Delete(ctx, record); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting the record of %s: %w", object, err)
	}
	return nil
}

func (w Writer) emptyRecord(object workload.ObjectReference) (client.Object, *workload.RecordSpec, *workload.RecordStatus) {
	meta := metav1.ObjectMeta{Namespace: object.Namespace, Name: RecordName(object, w.Target)}
	if object.Namespace == "" {
		record := &workload.ClusterSyncRecord{ObjectMeta: meta}
		return record, &record.Spec, &record.Status
	}
	record := &workload.SyncRecord{ObjectMeta: meta}
	return record, &record.Spec, &record.Status
}
