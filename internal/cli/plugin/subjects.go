package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/manifest"
	"github.com/landfall-project/landfall/internal/cli/plugin/observe"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/placement"
)

func checkAllNamespaces(all bool, args []string) error {
	if all && slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "/") }) {
		return errors.New("KIND/NAME is in one namespace: use -n, not -A")
	}
	return nil
}

// subjects resolves the arguments, or the objects of the manifests, in a workspace.
func (s session) subjects(args []string, manifests []manifest.Object) ([]snapshot.Ref, map[snapshot.Ref]placement.SkipReason, error) {
	var subjects []snapshot.Ref
	if len(args) > 1 && !strings.Contains(args[0], "/") {
		if _, err := s.kinds.Resolve(args[0]); err == nil {
			return nil, nil, fmt.Errorf("write %s/%s: a name alone is a Placement", args[0], args[1])
		}
	}
	for _, arg := range args {
		ref, err := s.subject(arg)
		if err != nil {
			return nil, nil, err
		}
		subjects = append(subjects, ref)
	}
	skipped := map[snapshot.Ref]placement.SkipReason{}
	for _, object := range manifests {
		ref, err := s.locate(object.Ref)
		if err != nil {
			return nil, nil, err
		}
		skipped[ref] = object.Skip
		subjects = append(subjects, ref)
	}
	return subjects, skipped, nil
}

// subject reads NAME, which is a Placement, or KIND/NAME.
func (s session) subject(arg string) (snapshot.Ref, error) {
	typed, name, qualified := strings.Cut(arg, "/")
	switch {
	case !qualified && arg != "":
		return snapshot.Ref{GroupKind: snapshot.PlacementKind, Name: arg}, nil
	case typed == "" || name == "" || strings.Contains(name, "/"):
		return snapshot.Ref{}, fmt.Errorf("%q is neither NAME nor KIND/NAME", arg)
	}
	kind, err := s.kinds.Resolve(typed)
	ref := snapshot.Ref{GroupKind: kind.GroupKind, Name: name}
	if kind.Namespaced {
		ref.Namespace = s.namespace
	}
	return ref, err
}

// locate gives an object of a manifest the namespace that "kubectl apply" would.
func (s session) locate(ref snapshot.Ref) (snapshot.Ref, error) {
	kind, served := s.kinds.ByKind(ref.GroupKind)
	switch {
	case !served:
		// Taking it for a kind that is not synced would let a misspelt one pass.
		return ref, fmt.Errorf("%s cannot exist: this workspace does not serve %s", ref, ref.GroupKind)
	case !kind.Namespaced:
		ref.Namespace = ""
	case ref.Namespace == "":
		ref.Namespace = s.namespace
	case s.namespaceGiven && s.namespace != ref.Namespace:
		return ref, fmt.Errorf("%s is not in the namespace %s that -n names", ref, s.namespace)
	}
	return ref, nil
}

// namespaceOf returns the namespace to read whole, or none for all. Placements are not in
// a namespace, so they are seen whole unless -n or the user's rights narrow them.
func (s session) namespaceOf(ctx context.Context, scope observe.Scope, allNamespaces bool) (string, error) {
	switch {
	case !scope.Everything:
		return scope.Objects[0].Home(), nil
	case allNamespaces:
		return "", nil
	case s.namespaceGiven:
		return s.namespace, nil
	}
	records := s.Metadata.Resource(workload.GroupVersion.WithResource(provider.SyncRecords.Resource))
	if _, err := records.List(ctx, metav1.ListOptions{Limit: 1}); apierrors.IsForbidden(err) {
		return s.namespace, nil
	} else if err != nil {
		return "", fmt.Errorf("listing %s: %w", provider.SyncRecords, err)
	}
	return "", nil
}

// firstSnapshot watches what the scope's Objects need, or everything if it has none, until
// ctx ends. It returns the first snapshot unless setup ends before.
func (s session) firstSnapshot(ctx, setup context.Context, scope observe.Scope,
	allNamespaces bool) (*observe.Observer, *snapshot.Snapshot, error) {
	scope.Everything = len(scope.Objects) == 0 ||
		slices.ContainsFunc(scope.Objects, func(ref snapshot.Ref) bool { return ref.GroupKind == snapshot.PlacementKind })
	var err error
	scope.Namespace, err = s.namespaceOf(setup, scope, allNamespaces)
	if err != nil {
		return nil, nil, err
	}
	observer := observe.Start(ctx, s.Client, s.kinds, scope)
	first, err := observer.Next(setup)
	switch {
	case apierrors.IsForbidden(err):
		err = withFix(err, "Name a namespace of yours with -n, or ask an admin of the workspace for list and watch on syncrecords.workload.kcp.io.")
	case errors.Is(err, context.DeadlineExceeded):
		err = fmt.Errorf("%s did not list the workspace's objects in time", s.Config().Host)
	}
	return observer, first, err
}
