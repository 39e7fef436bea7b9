package setup

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall-project/landfall/internal/provider"
)

func TestRights(t *testing.T) {
	kinds := []provider.Kind{{Group: "apps", Resource: "deployments", HasStatus: true}, {Group: "example.com", Resource: "notes"}}
	const (
		write  = "create update patch delete deletecollection"
		sync   = "get list watch create patch delete"
		ask    = "create delete deletecollection"
		mirror = "create update delete deletecollection"
	)
	for reason, test := range map[string]struct {
		rules []rbacv1.PolicyRule
		want  map[string]string
	}{
		"a tenant writes neither status nor records": {tenantPolicy(kinds), map[string]string{
			"placements": write, "deployments": write, "deployments/scale": "update patch", "notes": write, "notes/scale": "update patch",
			"logrequests": ask, "restartrequests": ask, "checkrequests": ask, "claimdeleterequests": ask, "locationrequests": ask,
		}},
		"a syncer writes nothing else": {syncerPolicy(kinds), map[string]string{
			"syncrecords": "create update delete", "clustersyncrecords": "create update delete", "deployments/status": "update",
			"pods": mirror, "replicasets": mirror, "logrequests/status": "update", "restartrequests/status": "update", "checkrequests/status": "update", "claimdeleterequests/status": "update",
		}},
		"nor pods, once those are the tenant's": {syncerPolicy([]provider.Kind{provider.Pods}), map[string]string{
			"syncrecords": "create update delete", "clustersyncrecords": "create update delete",
			"replicasets": mirror, "logrequests/status": "update", "restartrequests/status": "update", "checkrequests/status": "update", "claimdeleterequests/status": "update",
		}},
		"on its cluster it changes only listed kinds and guardrails, and deletes pods": {
			(&Syncer{Resources: []schema.GroupResource{{Resource: "persistentvolumeclaims"}}}).clusterRules(),
			map[string]string{
				"persistentvolumeclaims": sync, "namespaces": sync, "resourcequotas": sync, "limitranges": sync, "networkpolicies": sync,
				"horizontalpodautoscalers": "list watch", "events": "list watch", "jobs": "list watch",
				"pods": "get list watch delete", "pods/log": "get", "replicasets": "get list watch",
				"mutatingadmissionpolicies": "list watch", "mutatingadmissionpolicybindings": "list watch", "mutatingwebhookconfigurations": "list watch",
				"validatingadmissionpolicies": "list watch", "validatingadmissionpolicybindings": "list watch", "validatingwebhookconfigurations": "list watch",
				"clusterroles": "list watch", "clusterrolebindings": "list watch", "roles": "list watch", "rolebindings": "list watch",
			},
		},
	} {
		got := map[string]string{}
		for _, rule := range test.rules {
			for _, resource := range rule.Resources {
				got[resource] = strings.Join(append(strings.Fields(got[resource]), rule.Verbs...), " ")
			}
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", reason, diff)
		}
	}
}

func TestSyncerReachesOnlyItsOwnObjects(t *testing.T) {
	for _, rule := range syncerRules("east", "its-export") {
		if len(rule.Resources) > 0 && len(rule.ResourceNames) != 1 {
			t.Errorf("the rule on %v names %v, want one object", rule.Resources, rule.ResourceNames)
		}
	}
}

func TestNoGrantIncludesASyncer(t *testing.T) {
	for _, name := range []string{
		"system:authenticated", "system:serviceaccounts", "system:cluster:provider",
		"system:serviceaccounts:" + provider.HubNamespace, "system:serviceaccounts:" + provider.TargetName("east", "uid"),
	} {
		if (Tenant{Groups: []string{"shop", name}}).validate("provider") == nil {
			t.Errorf("the group %s was accepted", name)
		}
	}
	if (Tenant{Users: []string{"system:serviceaccount:ci:deployer"}}).validate("provider") == nil {
		t.Error("a ServiceAccount was accepted as a user")
	}
	for _, text := range []string{"root:landfall/" + provider.TargetName("east", "uid") + "/syncer", "ci/deployer", "root:shop/ci/"} {
		if _, _, err := parseAccount(text); err == nil {
			t.Errorf("the ServiceAccount %s was accepted", text)
		}
	}
	if err := (Tenant{Users: []string{"alice"}, Groups: []string{"shop", "system:cluster:shop"}}).validate("provider"); err != nil {
		t.Errorf("an ordinary tenant was refused: %v", err)
	}
}
