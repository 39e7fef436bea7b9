package assess

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/catalog"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
)

func rbac(kind, namespace, name string) snapshot.Ref {
	return snapshot.Ref{GroupKind: schema.GroupKind{Group: snapshot.RoleBindingKind.Group, Kind: kind}, Namespace: namespace, Name: name}
}

// bound runs web as the account shop/app, and binds a role to some account.
func bound(binding snapshot.Ref, namespace, name string) change {
	return func(s *snapshot.Snapshot) {
		s.Accounts = map[snapshot.Ref]snapshot.Account{web: {Namespace: "shop", Name: "app"}}
		s.Bindings = append(s.Bindings, &snapshot.Binding{
			Ref: binding, Role: rbac("ClusterRole", "", "view"), Accounts: []snapshot.Account{{Namespace: namespace, Name: name}},
		})
	}
}

func warning(status workload.RecordStatus) workload.RecordStatus {
	status.Warnings = []string{"old field"}
	return status
}

var (
	reader   = rbac("RoleBinding", "shop", "reader")
	needRole = bound(reader, "shop", "app")
)

func TestWarningsOfAWorkload(t *testing.T) {
	const gives = " gives ClusterRole view to its ServiceAccount app"
	const byReader = "RBAC: RoleBinding shop/reader" + gives
	for reason, c := range map[string]struct {
		workspace *snapshot.Snapshot
		want      []string
	}{
		"its account":              {workspace(needRole), lines(byReader)},
		"another account":          {workspace(bound(reader, "shop", "default")), nil},
		"a namesake":               {workspace(bound(reader, "lab", "app")), nil},
		"its namespace's accounts": {workspace(bound(reader, "shop", "")), lines(byReader)},
		"several, in order":        {workspace(needRole, bound(rbac("RoleBinding", "lab", "a"), "shop", "app")), lines("RBAC: RoleBinding lab/a"+gives, byReader)},
		"a skipped binding":        {workspace(needRole, func(s *snapshot.Snapshot) { s.Bindings[0].Skipped = true }), nil},
		"after the record's":       {workspace(needRole, recorded(web, "east", warning(synced("r1")))), lines("old field", byReader)},
		"by records alone":         {workspace(needRole, namespaceOnly), lines(byReader)},
		"a copy that is to go":     {workspace(needRole, deselected), nil},
		"a failed attempt's":       {workspace(recorded(web, "east", warning(invalid("r1")))), lines("old field")},
		"an earlier revision's":    {workspace(recorded(web, "east", warning(synced("r0")))), nil},
	} {
		status, err := StatusOf(c.workspace, web)
		if err != nil {
			t.Fatal(err)
		}
		targets := status.Recorded
		for _, p := range status.Placements {
			targets = append(targets, p.Targets...)
		}
		var got []string
		for _, text := range targets[0].Items[0].Warnings {
			start, _, _ := strings.Cut(text, ",")
			got = append(got, start)
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: -want +got:\n%s", reason, diff)
		}
	}
}

func TestStrictWait(t *testing.T) {
	strictly := func(refs ...snapshot.Ref) Query { return Query{Goal: GoalHealthy, Strict: true, Objects: refs} }
	warned := recorded(web, "east", warning(synced("r1")))
	runWaits(t, []waitCase{
		{"no warning", workspace(), strictly(), lines("won")},
		{"not strict", workspace(warned, needRole), on(), lines("won")},
		{"a record's warning", workspace(warned), strictly(), lines("lost")},
		{"the plugin's warning", workspace(needRole), strictly(web), lines("lost")},
		{"another object's", workspace(warned, needRole), strictly(settings), lines("won")},
		{"it waits first", workspace(warned, edited(settings)), strictly(), lines("waiting", "settings@east Pending")},
		{"bindings that cannot be read", workspace(func(s *snapshot.Snapshot) { s.Unchecked = lines("rolebindings") }), strictly(), lines("won")},
	})
}

func TestWarningConditionIsNotNarrowed(t *testing.T) {
	s := workspace(firstPlacement(func(p *scheduling.Placement) {
		p.Status.Conditions = append(p.Status.Conditions, metav1.Condition{Type: scheduling.ConditionWarning, Status: metav1.ConditionTrue, Message: "why"})
	}))
	for subject, want := range map[snapshot.Ref]string{{}: "why", byDefault: "why", settings: ""} {
		if status, err := StatusOf(s, subject); err != nil || status.Placements[0].Warning != want {
			t.Errorf("%s: got %+v and %v, want the warning %q", subject, status.Placements, err, want)
		}
	}
}

func TestOmissionsLeaveOutWhatServesTheWorkspace(t *testing.T) {
	agent := rbac("ClusterRoleBinding", "", "agent")
	s := workspace(bound(agent, "lab", "app"))
	for _, ref := range []snapshot.Ref{
		reader, agent, rbac("ClusterRole", "", "scraper"), rbac("ClusterRoleBinding", "", "people"),
		rbac("ClusterRole", "", "system:kcp:tenancy:reader"), rbac("ClusterRole", "", "landfall-hub"),
	} {
		s.Kinds = append(s.Kinds, catalog.Kind{GroupKind: ref.GroupKind, Sync: catalog.Unsynced})
		s.Read[snapshot.Ref{GroupKind: ref.GroupKind}], s.Objects[ref] = true, snapshot.Object{Revision: "r1"}
	}
	want := lines("default True", "east 3/3", "scraper KindNotSynced", "agent KindNotSynced", "reader KindNotSynced")
	if diff := cmp.Diff(want, outline(StatusOf(s, snapshot.Ref{}))); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
