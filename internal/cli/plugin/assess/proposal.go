package assess

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/landfall-project/landfall/internal/builtin"
	"github.com/landfall-project/landfall/internal/check"
	"github.com/landfall-project/landfall/internal/cli/plugin/catalog"
	"github.com/landfall-project/landfall/internal/cli/plugin/manifest"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/placement"
)

// Proposal is some manifests, sorted by what a check does with each.
type Proposal struct {
	// Namespaces are those that the manifests have, or have an object in that is copied.
	Namespaces []check.Namespace
	// declared names those that they have.
	declared []string
	// copied has the objects to ask about, by namespace.
	copied     map[string][]manifest.Object
	placements []manifest.Object
	// bindings has nil for one that names no ServiceAccount.
	bindings map[snapshot.Ref]*snapshot.Binding
	omitted  []Omission
}

// Propose takes manifests that have their namespaces. Of two for one object the last counts, as when they are applied.
// An error is for one that the workspace would refuse.
func Propose(kinds catalog.Catalog, manifests []manifest.Object) (Proposal, error) {
	p, last := Proposal{copied: map[string][]manifest.Object{}, bindings: map[snapshot.Ref]*snapshot.Binding{}}, map[snapshot.Ref]int{}
	for i, object := range manifests {
		last[object.Ref] = i
	}
	for i, object := range manifests {
		if last[object.Ref] != i {
			continue
		}
		kind, _ := kinds.ByKind(object.GroupKind)
		if err := p.add(kind, object); err != nil {
			return p, fmt.Errorf("%s: %w", object.Ref, err)
		}
	}
	for _, namespace := range p.Namespaces {
		meta := metav1.ObjectMeta{Name: namespace.Name, Labels: namespace.Labels, Annotations: namespace.Annotations}
		if faults := validation.ValidateObjectMeta(&meta, false, validation.ValidateNamespaceName, field.NewPath("metadata")); len(faults) > 0 {
			return p, fmt.Errorf("%s: %w", snapshot.NamespaceRef(namespace.Name), faults.ToAggregate())
		}
	}
	return p, nil
}

func (p *Proposal) add(kind catalog.Kind, object manifest.Object) error {
	switch version := object.Content.GroupVersionKind().Version; {
	case object.GroupKind == snapshot.NamespaceKind:
		var declared corev1.Namespace
		if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Content.Object, &declared, true); err != nil {
			return err
		}
		namespace := p.namespace(object.Name)
		namespace.Labels, namespace.Annotations, p.declared = declared.Labels, declared.Annotations, append(p.declared, object.Name)
	case object.GroupKind == snapshot.PlacementKind:
		p.placements = append(p.placements, object)
	case version != kind.Resource.Version && (kind.Sync == catalog.Synced || builtin.IsGroup(kind.Group)):
		return fmt.Errorf("this workspace serves its kind as %s, not as %s", kind.Resource.GroupVersion(), object.Content.GetAPIVersion())
	case kind.Placeholder:
		return errors.New("this workspace has only read-only mirrors of that kind: use a Deployment or a Job")
	case !kind.Sync.Copied():
		p.omitted = append(p.omitted, Omission{object.Ref, kindNotSynced})
		return p.addBinding(object)
	case object.Skip != placement.NotSkipped:
		p.omitted = append(p.omitted, Omission{object.Ref, Cause{string(object.Skip), skipMessages[object.Skip]}})
	default:
		if namespace := p.namespace(object.Namespace); object.GroupKind == copies.ServiceKind {
			namespace.Services = append(namespace.Services, object.Name)
		}
		p.copied[object.Namespace] = append(p.copied[object.Namespace], object)
	}
	return nil
}

func (p *Proposal) addBinding(object manifest.Object) error {
	binding, isBinding := map[string]metav1.Object{
		snapshot.RoleBindingKind.String(): &rbacv1.RoleBinding{}, snapshot.ClusterRoleBindingKind.String(): &rbacv1.ClusterRoleBinding{},
	}[object.GroupKind.String()]
	if !isBinding {
		return nil
	}
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Content.Object, binding)
	binding.SetNamespace(object.Namespace)
	p.bindings[object.Ref] = snapshot.BindingOf(binding)
	return err
}

// namespace returns one, which it adds if need be.
func (p *Proposal) namespace(name string) *check.Namespace {
	i := slices.IndexFunc(p.Namespaces, func(namespace check.Namespace) bool { return namespace.Name == name })
	if i < 0 {
		i, p.Namespaces = len(p.Namespaces), append(p.Namespaces, check.Namespace{Name: name})
	}
	return &p.Namespaces[i]
}

// Question returns what to ask about a namespace.
func (p Proposal) Question(namespace string) check.Question {
	question := check.Question{Namespaces: p.Namespaces}
	for _, object := range p.copied[namespace] {
		question.Objects = append(question.Objects, object.Content)
	}
	return question
}

// PlacementNames returns those of the Placements among the manifests.
func (p Proposal) PlacementNames() (names []string) {
	for _, object := range p.placements {
		names = append(names, object.Name)
	}
	return names
}

// NamespacesWithPods returns those with a workload, to which a role could matter.
func (p Proposal) NamespacesWithPods() (names []string) {
	for _, namespace := range p.Namespaces {
		if slices.ContainsFunc(p.copied[namespace.Name], func(object manifest.Object) bool { return builtin.HasPodTemplate(object.GroupKind) }) {
			names = append(names, namespace.Name)
		}
	}
	return names
}
