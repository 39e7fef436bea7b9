package assess

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
	"github.com/landfall-project/landfall/placement"
)

// outline is a Status without its synced items.
func outline(status Status, err error) []string {
	if err != nil {
		return lines(err.Error())
	}
	var out []string
	add := func(targets []Target) {
		for _, target := range targets {
			counts := Count(target.Items)
			out = append(out, fmt.Sprintf("%s %d/%d", target.Name, counts.Synced, counts.Total))
			for _, item := range target.Items {
				if item.State != workload.StateSynced {
					out = append(out, describe(item))
				}
			}
		}
	}
	for _, p := range status.Placements {
		out = append(out, p.Name+" "+string(p.Ready))
		add(p.Targets)
	}
	add(status.Recorded)
	for _, omission := range status.Omitted {
		out = append(out, omission.Object.Name+" "+omission.Reason)
	}
	return out
}

func TestStatusOf(t *testing.T) {
	var (
		everything snapshot.Ref
		broken     = recorded(web, "east", invalid("r1"))
		skip       = func(reason placement.SkipReason) *snapshot.Snapshot {
			return workspace(object(settings, snapshot.Object{Revision: "r1", Skip: reason}), unrecorded(settings, "east"))
		}
		moved = firstPlacement(func(p *scheduling.Placement) {
			p.Status.Targets = []scheduling.TargetStatus{entry("west", scheduling.RoleActive), entry("east", scheduling.RoleRemoving)}
		})
		system   = snapshot.Ref{GroupKind: snapshot.NamespaceKind, Name: "kube-system"}
		inSystem = snapshot.Ref{GroupKind: settings.GroupKind, Namespace: system.Name, Name: "mine"}
		onlyShop = firstPlacement(func(p *scheduling.Placement) {
			p.Spec.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"name": "shop"}}
			p.Status.NamespaceSelector = p.Spec.NamespaceSelector
		})
		byDefaultSelector = firstPlacement(func(p *scheduling.Placement) {
			p.Status.NamespaceSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: "kubernetes.io/metadata.name", Operator: metav1.LabelSelectorOpNotIn, Values: []string{system.Name}},
			}}
		})
		namedSystem = object(system, snapshot.Object{Revision: "r1", Labels: map[string]string{"kubernetes.io/metadata.name": system.Name}})
		retained    = recorded(shop, "east", inState(workload.StateRetained, synced("r1")))
	)
	for _, c := range []struct {
		reason    string
		workspace *snapshot.Snapshot
		subject   snapshot.Ref
		want      []string
	}{
		{"all is well", workspace(), everything, lines("default True", "east 3/3")},
		{"a failure", workspace(broken), everything, lines("default False", "east 2/3", "web@east Failed Invalid")},
		{"an edit is pending at once", workspace(edited(web)), everything, lines("default Unknown", "east 2/3", "web@east Pending")},
		{"an unanswered spec", workspace(specEdited), everything, lines("default Unknown", "east 3/3")},
		{"a lost watch", workspace(func(s *snapshot.Snapshot) { s.Behind = "away" }), everything, lines("default Unknown", "east 3/3")},
		{"a silent target", workspace(silent, broken), web, lines("default Unknown", "east 0/1", "web@east Unknown Invalid stale")},
		{"a silent target's last counts", workspace(silent), web, lines("default Unknown", "east 1/1", "web@east Unknown")},
		{"one object", workspace(broken), settings, lines("default True", "east 1/1")},
		{"one Placement", workspace(also(placed("second", "west"))), byDefault, lines("default True", "east 3/3")},
		{"a move", workspace(moved, recorded(web, "west", synced("r1"))), web, lines("default True", "west 1/1", "east 0/1", "web@east Pending deleting")},
		{"a skipped object", skip(placement.SkippedByAnnotation), everything, lines("default True", "east 2/2", "settings Annotated")},
		{"what every namespace has", skip(placement.SkippedClusterDefault), everything, lines("default True", "east 2/2")},
		{"the same, by name", skip(placement.SkippedClusterDefault), settings, lines("settings ClusterDefault")},
		{"kcp's own namespace", workspace(onlyShop, edited(system)), everything, lines("default True", "east 3/3")},
		{"the same, with an object", workspace(onlyShop, edited(system), edited(inSystem)), everything, lines("default True", "east 3/3", "kube-system NotSelected")},
		{"the same, under the default selector", workspace(byDefaultSelector, namedSystem, edited(inSystem)), everything, lines("default True", "east 3/3", "kube-system NotSelected")},
		{"a kind that is not synced", workspace(edited(widget)), everything, lines("default True", "east 3/3", "w KindNotSynced")},
		{
			"a deselected namespace", workspace(deselected, retained, unrecorded(settings, "east")), everything,
			lines("default False", "east 0/1", "shop@east Retained", "web@east Pending deleting", "shop NotSelected"),
		},
		{
			"a record of a target that is gone", workspace(recorded(web, "old", invalid("r1"))), everything,
			lines("default True", "east 3/3", "old 0/1", "web@old Unknown deleting Invalid stale"),
		},
		{"one namespace's rights", workspace(namespaceOnly, unrecorded(settings, "east")), everything, lines(" 0/1", "settings@ Pending", "east 1/1")},
		{"no such object", workspace(deleted(web), unrecorded(web, "east")), web, lines("Deployment shop/web does not exist")},
	} {
		t.Run(c.reason, func(t *testing.T) {
			if diff := cmp.Diff(c.want, outline(StatusOf(c.workspace, c.subject))); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}
