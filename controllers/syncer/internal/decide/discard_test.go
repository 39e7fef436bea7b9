package decide

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cached"
	"github.com/landfall-project/landfall/internal/records"
)

func TestDiscardedClaimLeavesTheRecordBeforeTheCluster(t *testing.T) {
	kept := workload.VolumeClaim{Name: "data-db-0", UID: "a"}
	present := map[string]*VolumeClaim{kept.Name: {UID: kept.UID}, "data-db-1": {UID: "b", Discarded: true}}
	in := NamespaceInput{Volumes: cached.Known(present)}
	d := Decision{Stored: &records.Record{Status: workload.RecordStatus{Volumes: 2, VolumesListed: true, VolumeClaims: []workload.VolumeClaim{kept, {Name: "data-db-1", UID: "b"}}}}}
	if due := DiscardedClaims(in, d); len(due) > 0 {
		t.Fatalf("%v would be deleted while the record lists it", due)
	}
	nextLedger(in, &d.Stored.Status, &NamespaceSource{}).store(&d.Stored.Status)
	if diff := cmp.Diff([]workload.VolumeClaim{kept}, d.Stored.Status.VolumeClaims); diff != "" {
		t.Fatalf("the record's list (-want +got):\n%s", diff)
	}
	if due := DiscardedClaims(in, d); len(due) != 1 || due["data-db-1"] == nil {
		t.Errorf("got %v, want data-db-1 to be deleted", due)
	}
	if in.Paused = true; len(DiscardedClaims(in, d)) > 0 {
		t.Error("a paused target would delete it")
	}
	if delete(present, "data-db-1"); nextLedger(in, &d.Stored.Status, &NamespaceSource{}).loss != nil {
		t.Error("it counts as lost")
	}
}
