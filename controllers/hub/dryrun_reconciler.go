package hub

import (
	"context"
	"fmt"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/records"
	"github.com/landfall-project/landfall/placement"
	"github.com/landfall-project/landfall/report"
)

// dryRunWorkers is how many dry runs can be under way.
const dryRunWorkers = 8

const letRecordsThrough = "the workspace's admin must let records through, or the operator if the rule is not the workspace's"

// dryRun asks whether kcp would store one object's record.
type dryRun struct {
	shard     *shard
	workspace logicalcluster.Name
	target    workload.TargetReference
	sample    placement.Sample
	check     *recordCheck
}

// Workspace makes a dryRun a paths.InWorkspace.
func (d dryRun) Workspace() logicalcluster.Name { return d.workspace }

// dryRunReconciler has workers of its own, so that a slow webhook holds up no Placement.
type dryRunReconciler struct {
	enqueueWorkspace func(logicalcluster.Name)
}

func (r *dryRunReconciler) Reconcile(ctx context.Context, run dryRun) (time.Duration, error) {
	defer run.check.running.Store(false)
	if refusal, known := recordRefusal(run.target.Name, run.sample.Object, run.write(ctx)); known && *run.check.refusal.Swap(&refusal) != refusal {
		r.enqueueWorkspace(run.workspace)
	}
	return 0, nil
}

// write creates or updates the record, as its syncer would.
func (d dryRun) write(ctx context.Context) error {
	object, stored := d.sample.Object, d.shard.records
	if object.Namespace == "" {
		stored = d.shard.namespaceRecords
	}
	var version string
	if record := stored.Get(mirror.Key{Cluster: d.workspace, Namespace: object.Namespace, Name: report.RecordName(object, d.target)}); record != nil {
		object, version = record.Object, record.ResourceVersion
	}
	status := workload.RecordStatus{State: workload.StateSynced, ObservedRevision: d.sample.Revision, AppliedRevision: d.sample.Revision}
	_, err := report.Writer{Client: client.NewDryRunClient(d.shard.client), Target: d.target}.Write(kcp.In(ctx, d.workspace), object, version, status)
	return err
}

// recordRefusal turns a dry run's result into the Placement's message, which is empty
// if it passed. known is false if the error says nothing about admission.
func recordRefusal(target string, object workload.ObjectReference, err error) (message string, known bool) {
	failure := records.Refusal(err)
	if failure == nil {
		return "", err == nil
	}
	advice := letRecordsThrough
	if failure.Reason == workload.ReasonQuotaExceeded {
		advice = "the workspace's admin must raise its quota"
	}
	// The advice comes first, since a long message loses its end.
	return fmt.Sprintf("kcp refuses the record of %s on %s, so %s: %s", object, target, advice, failure.Message), true
}
