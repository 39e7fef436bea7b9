package hub

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/report"
)

func TestRecordKeepsOneWarning(t *testing.T) {
	spec := workload.RecordSpec{Object: workload.ObjectReference{Kind: "Namespace", Name: "shop"}, Target: workload.TargetReference{Name: "east", UID: "east"}}
	metadata := metav1.ObjectMeta{Name: report.RecordName(spec.Object, spec.Target), Labels: map[string]string{workload.TargetUIDLabel: "east"}}
	for name, c := range map[string]struct{ warnings, want []string }{
		"none":      {},
		"the first": {[]string{"a", "b"}, []string{"a"}},
		"DNS":       {[]string{"a", "DNS: b", "DNS: c"}, []string{"DNS: b"}},
	} {
		record := recordFrom(&workload.ClusterSyncRecord{ObjectMeta: metadata, Spec: spec, Status: workload.RecordStatus{Warnings: c.warnings}})
		if diff := cmp.Diff(c.want, record.Status.Warnings); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
