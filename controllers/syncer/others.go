package syncer

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/records"
)

// readOthers reads live what other targets have recorded of the subject's namespace.
func readOthers(ctx context.Context, s subject) (*decide.Others, error) {
	notOurs, err := labels.NewRequirement(workload.TargetUIDLabel, selection.NotEquals, []string{string(s.caches.target.UID)})
	if err != nil {
		return nil, err
	}
	theirs := client.MatchingLabelsSelector{Selector: labels.NewSelector().Add(*notOurs)}
	var namespaces workload.ClusterSyncRecordList
	if err := s.home.Client.List(ctx, &namespaces, theirs); err != nil {
		return nil, fmt.Errorf("reading other targets' records: %w", err)
	}
	var found []client.Object
	for i, record := range namespaces.Items {
		if record.Spec.Object.Name == s.namespace {
			found = append(found, &namespaces.Items[i])
		}
	}
	// Most namespaces have never been anywhere else.
	if len(found) > 0 {
		var objects workload.SyncRecordList
		if err := s.home.Client.List(ctx, &objects, theirs, client.InNamespace(s.namespace)); err != nil {
			return nil, fmt.Errorf("reading other targets' records: %w", err)
		}
		for i := range objects.Items {
			found = append(found, &objects.Items[i])
		}
	}

	others, routes := &decide.Others{}, s.home.routes()
	namespace, _ := s.home.namespace(s.namespace).Get()
	for _, object := range found {
		if record := records.From(object); record != nil {
			others.Records = append(others.Records, decide.OtherRecord{
				Record:      record,
				Active:      namespace != nil && routes.Assign(record.Target.UID, namespace.Labels).Active,
				Predecessor: record.Target.Name == s.caches.target.Name,
			})
		}
	}
	return others, nil
}
