package observe

import (
	"context"
	"maps"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landfall-project/landfall/internal/builtin"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/placement"
)

const roleBindings, clusterRoleBindings = "rolebindings", "clusterrolebindings"

// watchRights watches what tells whether the workloads of some parts count on a role.
// Most do not, and that takes only the two watches of bindings.
func (o *Observer) watchRights(ctx context.Context, parts []snapshot.Ref) {
	if !o.scope.Everything && !slices.ContainsFunc(parts, func(part snapshot.Ref) bool { return builtin.HasPodTemplate(part.GroupKind) }) {
		return
	}
	// A RoleBinding can name an account of any namespace.
	o.watchBindings(ctx, roleBindings, &rbacv1.RoleBindingList{}, "")
	o.watchBindings(ctx, clusterRoleBindings, &rbacv1.ClusterRoleBindingList{}, "")
	started := sets.New[snapshot.Ref]()
	o.extend = func(s *snapshot.Snapshot) bool {
		missing := furtherWatches(s, parts).Difference(started)
		for part := range missing {
			started.Insert(part)
			if part.GroupKind == snapshot.RoleBindingKind {
				o.watchBindings(ctx, roleBindings, &rbacv1.RoleBindingList{}, part.Namespace)
			} else {
				o.watchAccounts(ctx, part)
			}
		}
		return len(missing) > 0
	}
}

// furtherWatches returns those of the parts with a workload that a binding could name, and
// for a user who may not see all RoleBindings, those of the parts' namespaces.
func furtherWatches(s *snapshot.Snapshot, parts []snapshot.Ref) sets.Set[snapshot.Ref] {
	workloads, needed := sets.New[snapshot.Ref](), sets.New[snapshot.Ref]()
	for ref, object := range s.Objects {
		if object.Skip == placement.NotSkipped {
			workloads.Insert(snapshot.Ref{GroupKind: ref.GroupKind, Namespace: ref.Namespace})
		}
	}
	for here := range workloads {
		index := slices.IndexFunc(parts, func(part snapshot.Ref) bool { return part == here || part == snapshot.Ref{GroupKind: here.GroupKind} })
		if index < 0 || !builtin.HasPodTemplate(here.GroupKind) {
			continue
		}
		part := parts[index]
		if part.Namespace != "" && slices.Contains(s.Unchecked, roleBindings) {
			needed.Insert(snapshot.Ref{GroupKind: snapshot.RoleBindingKind, Namespace: part.Namespace})
		}
		if slices.ContainsFunc(s.Bindings, func(b *snapshot.Binding) bool {
			return !b.Skipped && b.Names(snapshot.Account{Namespace: here.Namespace})
		}) {
			needed.Insert(part)
		}
	}
	return needed
}

func (o *Observer) watchBindings(ctx context.Context, resource string, list client.ObjectList, namespace string) {
	bindings := follow(ctx, o, mirror.FromClient(o.client, list, namespace),
		func(object client.Object) *snapshot.Binding { return snapshot.BindingOf(object) })
	o.feeds = append(o.feeds, feed{
		resource: resource, state: bindings.State, optional: true,
		fill: func(s *snapshot.Snapshot) { s.Bindings = slices.AppendSeq(s.Bindings, maps.Values(bindings.All())) },
	})
}

// watchAccounts watches a part's workloads whole, since their outlines have no pod template.
func (o *Observer) watchAccounts(ctx context.Context, part snapshot.Ref) {
	kind, _ := o.kinds.ByKind(part.GroupKind)
	accounts := follow(ctx, o, mirror.FromResource(o.client.Dynamic.Resource(kind.Resource).Namespace(part.Namespace)), accountOf)
	o.feeds = append(o.feeds, feed{
		resource: kind.Resource.GroupResource().String(), state: accounts.State, optional: true,
		fill: func(s *snapshot.Snapshot) {
			for key, account := range accounts.All() {
				s.Accounts[snapshot.Ref{GroupKind: part.GroupKind, Namespace: key.Namespace, Name: key.Name}] = *account
			}
		},
	})
}

func accountOf(object client.Object) *snapshot.Account {
	return &snapshot.Account{Namespace: object.GetNamespace(), Name: builtin.ServiceAccountOf(object.(*unstructured.Unstructured))}
}

// hasWorkload reports whether a snapshot has an object that a binding could matter to.
func hasWorkload(s *snapshot.Snapshot) bool {
	kinds := sets.New[schema.GroupKind]()
	for ref := range s.Objects {
		kinds.Insert(ref.GroupKind)
	}
	return slices.ContainsFunc(kinds.UnsortedList(), builtin.HasPodTemplate)
}
