package decide_test

import (
	"testing"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
)

func TestANamespaceKeepsTheNameThatItStartedWith(t *testing.T) {
	original, hashed := workload.NamespacePolicy{Naming: workload.NamingOriginal}, workload.NamespacePolicy{}
	reserving := workload.NamespacePolicy{Naming: workload.NamingOriginal, Reserved: []string{"sh*"}}
	for name, c := range map[string]struct {
		policy workload.NamespacePolicy
		record workload.RecordStatus
		want   bool
	}{
		"new":                      {original, workload.RecordStatus{}, true},
		"new, by default":          {hashed, workload.RecordStatus{}, false},
		"new and reserved":         {reserving, workload.RecordStatus{}, false},
		"taken is no reason":       {original, workload.RecordStatus{Error: &workload.SyncError{Reason: workload.ReasonConflict}}, true},
		"started hashed":           {original, workload.RecordStatus{AppliedDigest: "d"}, false},
		"retained hashed":          {original, workload.RecordStatus{AppliedRevision: "r"}, false},
		"started original":         {hashed, workload.RecordStatus{AppliedDigest: "d", OriginalNameUID: "u"}, true},
		"lost, and reserved since": {reserving, workload.RecordStatus{AppliedDigest: "d", OriginalNameUID: "u"}, false},
	} {
		if got := decide.TakesOriginalName(c.policy, "shop", &c.record); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
