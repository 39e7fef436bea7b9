package syncer

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/kcp-dev/logicalcluster/v3"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/cached"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/records"
	"github.com/landfall-project/landfall/report"
)

func TestQuotaOfBytes(t *testing.T) {
	type verb string
	const (
		create       verb = "create"
		has          verb = "has"
		edit         verb = "edit"
		refusedEdit  verb = "edit, which was refused before a restart,"
		invalidEdit  verb = "edit, which the cluster refuses,"
		deleteObject verb = "delete"
	)
	type step struct {
		verb verb
		name string
		size int64
	}
	// The limit is 100 bytes.
	for name, c := range map[string]struct {
		steps       []step
		wantRefused []string
	}{
		"new objects stop at the limit": {[]step{{create, "a", 60}, {create, "b", 41}, {create, "c", 40}}, []string{"create b 41"}},
		"a delete makes room":           {[]step{{create, "a", 60}, {deleteObject, "a", 0}, {create, "b", 100}}, nil},
		"a second attempt counts once":  {[]step{{create, "a", 60}, {create, "a", 100}}, nil},
		"and cannot pass the limit":     {[]step{{create, "a", 60}, {create, "a", 101}}, []string{"create a 101"}},
		"edits stop at twice the limit": {[]step{{has, "a", 1}, {has, "b", 1}, {edit, "a", 150}, {edit, "b", 51}, {edit, "b", 50}}, []string{"edit b 51"}},
		"far past it, edits go on":      {[]step{{has, "a", 900}, {edit, "a", 1000}, {edit, "a", 1001}}, []string{"edit a 1001"}},
		"shrinking is never refused":    {[]step{{has, "a", 900}, {edit, "a", 1000}, {edit, "a", 999}}, nil},
		"what is freed can grow again":  {[]step{{has, "a", 900}, {edit, "a", 1000}, {edit, "a", 900}, {edit, "a", 1000}}, nil},
		"an edit makes room":            {[]step{{has, "a", 90}, {edit, "a", 1}, {create, "b", 90}}, nil},
		"unless it fails":               {[]step{{has, "a", 90}, {invalidEdit, "a", 1}, {create, "b", 90}}, []string{"create b 90"}},
		"a restart lets no more in":     {[]step{{has, "a", 900}, {refusedEdit, "b", 101}}, []string{string(refusedEdit) + " b 101"}},
	} {
		q := &quotas{limit: decide.Usage{Objects: 9, Bytes: 100}, queue: newQueue(1), byWorkspace: map[logicalcluster.Name]*quota{}}
		var refused []string
		for _, step := range c.steps {
			source := &decide.Source{Revision: "2", Size: step.size}
			d := decide.Decision{Action: decide.Apply, Source: source}
			if step.verb != create {
				d.Copy = &decide.Copy{Stamp: copies.Stamp{Revision: "1"}}
			}
			switch step.verb {
			case has:
				d.Action = ""
			case deleteObject:
				d, source = decide.Decision{}, nil
			case refusedEdit:
				d.Stored = &records.Record{Status: workload.RecordStatus{Error: report.NewError(workload.OperationUpdate, workload.ReasonQuotaExceeded, "full")}}
			default:
			}
			s := subject{key: objectKey(shop, copies.DeploymentKind, step.name), home: &workspace{shard: &shard{}}}
			s.home.shard.placements = mirror.New(mirror.Config[scheduling.Placement]{})
			in := decide.ObjectInput{Namespace: decide.NamespaceState{Phase: decide.Placed}, Source: cached.Known(source)}
			if q.enforce(s, in, d).Result.Error != nil {
				refused = append(refused, fmt.Sprintf("%s %s %d", step.verb, step.name, step.size))
			} else if step.verb == edit {
				d.Copy.Stamp.Revision = source.Revision
			}
			q.settle(s, d)
		}
		if diff := cmp.Diff(c.wantRefused, refused); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
