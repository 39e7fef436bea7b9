package naming_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/naming"
)

func TestWhichNamesAreKept(t *testing.T) {
	free := strings.Fields("shop redis db c c2 argocd kube defaults community monitoring-2 my-istio-system")
	reserved := strings.Fields("default kube-system kcp-0123456789ab landfall-east com org io de uk za dev svc internal monitoring istio-system")
	for setting, want := range map[workload.NamespaceNaming][]string{"": {}, workload.NamingHashed: {}, workload.NamingOriginal: free} {
		policy := workload.NamespacePolicy{Naming: setting, Reserved: []string{"monitoring", "istio-*"}}
		got := slices.DeleteFunc(slices.Concat(free, reserved), func(name string) bool { return !naming.IsKept(policy, name) })
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%q: %s", setting, diff)
		}
	}
}
