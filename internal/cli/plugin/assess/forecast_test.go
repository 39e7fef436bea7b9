package assess_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/check"
	"github.com/landfall-project/landfall/internal/cli/plugin/assess"
	"github.com/landfall-project/landfall/internal/cli/plugin/catalog"
	"github.com/landfall-project/landfall/internal/cli/plugin/manifest"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
)

func propose(t *testing.T, documents ...string) (assess.Proposal, error) {
	t.Helper()
	manifests, err := manifest.Read(t.Context(), resource.FilenameOptions{Filenames: []string{"-"}}, strings.NewReader("---\n"+strings.Join(documents, "\n---\n")))
	if err != nil {
		t.Fatal(err)
	}
	return assess.Propose(catalog.Catalog{{
		GroupKind: schema.GroupKind{Group: "apps", Kind: "Deployment"}, Namespaced: true, Sync: catalog.Synced,
		Resource: schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"},
	}, {
		GroupKind: snapshot.RoleBindingKind, Namespaced: true, Sync: catalog.Unsynced, Resource: schema.GroupVersionResource{Version: "v1"},
	}, {
		GroupKind: schema.GroupKind{Kind: "Pod"}, Namespaced: true, Placeholder: true, Resource: schema.GroupVersionResource{Version: "v1"},
	}}, manifests)
}

const proposedWeb = `{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shop, name: web}}`

func TestForecast(t *testing.T) {
	const (
		binding = `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {namespace: shop, name: b}, subjects: [{kind: ServiceAccount, name: default}]}`
		stays   = `{apiVersion: scheduling.kcp.io/v1alpha1, kind: Placement, metadata: {name: default}}`
		moves   = `{apiVersion: scheduling.kcp.io/v1alpha1, kind: Placement, metadata: {name: default}, spec: {locationSelectors: [{matchLabels: {a: b}}]}}`
	)
	on := func(target string, result check.Result) check.Reply {
		return check.Reply{Target: target, Answer: check.Answer{Objects: []check.Result{result}}}
	}
	var (
		taken   = []check.Reply{on("east", check.Result{})}
		refused = on("west", check.Result{Error: &workload.SyncError{Reason: workload.ReasonInvalid}})
		silent  = check.Reply{Target: "east", Err: check.ErrSilent}
	)
	for name, c := range map[string]struct {
		more    string
		replies assess.Replies
		strict  bool
		want    string
	}{
		"taken":                       {"", assess.Replies{Replies: taken}, true, "Accepted: web Synced"},
		"given twice":                 {proposedWeb, assess.Replies{Replies: taken}, false, "Accepted: web Synced"},
		"a refusal outweighs silence": {"", assess.Replies{Replies: []check.Reply{silent, refused}}, false, "Refused: web Unknown, web Failed"},
		"silence is no pass":          {"", assess.Replies{Err: check.ErrSilent}, false, "Incomplete: web Unknown"},
		"nor is a part":               {"", assess.Replies{Replies: []check.Reply{on("east", check.Result{Unchecked: "its pod"})}}, false, "Incomplete: web Unknown"},
		"its pods are refused": {"", assess.Replies{Replies: []check.Reply{on("east", check.Result{
			Health: &workload.Health{Status: workload.HealthInProgress, Reason: workload.HealthReasonPodsRefused},
		})}}, false, "Refused: web Synced"},
		"a kind that no target syncs": {"", assess.Replies{Replies: []check.Reply{on("east", check.Result{NotSynced: true}), on("west", check.Result{NotSynced: true})}}, false, "Accepted: web KindNotSynced"},
		"a namespace nobody declares": {"", assess.Replies{Replies: taken, IsNew: true}, true, "Refused: shop Synced, web Synced"},
		"a role warns":                {binding, assess.Replies{Replies: taken}, false, "Accepted: web Synced, b KindNotSynced"},
		"strictly":                    {binding, assess.Replies{Replies: taken}, true, "Refused: web Synced, b KindNotSynced"},
		"a Placement as it is":        {stays, assess.Replies{Replies: taken}, false, "Accepted: web Synced, default KindNotSynced"},
		"one that would move":         {moves, assess.Replies{Replies: taken}, false, "Incomplete: web Synced, default Unknown"},
	} {
		proposal, err := propose(t, proposedWeb, c.more)
		if err != nil {
			t.Fatal(err)
		}
		forecast := proposal.Forecast(assess.Findings{Namespaces: []assess.Replies{c.replies}, Placements: map[string]*scheduling.Placement{"default": {}}}, c.strict)
		var parts []string
		for _, item := range forecast.Items {
			parts = append(parts, fmt.Sprint(item.Object.Name, " ", item.State))
		}
		for _, omission := range forecast.Omitted {
			parts = append(parts, omission.Object.Name+" "+omission.Reason)
		}
		if diff := cmp.Diff(c.want, fmt.Sprint(forecast.Outcome, ": ", strings.Join(parts, ", "))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestProposeRefusesWhatAWorkspaceWould(t *testing.T) {
	for document, want := range map[string]string{
		strings.Replace(proposedWeb, "apps/v1", "apps/v1beta2", 1):                      "serves its kind as apps/v1, not as apps/v1beta2",
		strings.Replace(proposedWeb, "shop", "Shop", 1):                                 "Namespace Shop: metadata.name",
		`{apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {team: "a b"}}}`: "metadata.labels",
		`{apiVersion: v1, kind: Namespace, metadata: {name: a, lables: {}}}`:            "lables",
		`{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: a}}`:                "read-only mirrors",
	} {
		if _, err := propose(t, document); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", document, err, want)
		}
	}
}
