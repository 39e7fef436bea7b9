package observe

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/records"
	"github.com/landfall-project/landfall/report"
)

func TestOnlyRecordsThatTheHubCountsAreRead(t *testing.T) {
	spec := workload.RecordSpec{
		Object: workload.ObjectReference{Kind: "ConfigMap", Namespace: "shop", Name: "settings"},
		Target: workload.TargetReference{Name: "east", UID: "uid"},
	}
	name, labels := report.RecordName(spec.Object, spec.Target), map[string]string{workload.TargetUIDLabel: "uid"}
	for reason, c := range map[string]struct {
		meta metav1.ObjectMeta
		want bool
	}{
		"as a syncer writes it": {metav1.ObjectMeta{Namespace: "shop", Name: name, Labels: labels}, true},
		"under another name":    {metav1.ObjectMeta{Namespace: "shop", Name: "copy", Labels: labels}, false},
		"in another namespace":  {metav1.ObjectMeta{Namespace: "lab", Name: name, Labels: labels}, false},
		"without its label":     {metav1.ObjectMeta{Namespace: "shop", Name: name}, false},
	} {
		if got := records.From(&workload.SyncRecord{ObjectMeta: c.meta, Spec: spec}) != nil; got != c.want {
			t.Errorf("%s: read is %t, want %t", reason, got, c.want)
		}
	}
}
