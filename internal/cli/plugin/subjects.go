package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/landfall-project/landfall/internal/cli/plugin/catalog"
	"github.com/landfall-project/landfall/internal/cli/plugin/observe"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
)

// session is a connection to a bound workspace.
type session struct {
	workspace
	kinds catalog.Catalog
}

func (e *environment) open(ctx context.Context) (session, error) {
	ws, err := e.connect(ctx)
	if err != nil {
		return session{}, err
	}
	kinds, err := catalog.Read(ctx, ws.Client)
	return session{ws, kinds}, err
}

// namespaces is what -n and -A say.
type namespaces struct {
	// given is the value of -n.
	given string
	all   bool
}

func (n namespaces) check(args []string) error {
	if n.all && slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "/") }) {
		return errors.New("KIND/NAME is in one namespace: use -n, not -A")
	}
	return nil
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
func (s session) locate(ref snapshot.Ref, given string) (snapshot.Ref, error) {
	kind, served := s.kinds.ByKind(ref.GroupKind)
	switch {
	case !served:
		// Taking it for a kind that is not synced would let a misspelt one pass.
		return ref, fmt.Errorf("%s cannot exist: this workspace does not serve %s", ref, ref.GroupKind)
	case !kind.Namespaced:
		ref.Namespace = ""
	case ref.Namespace == "":
		ref.Namespace = s.namespace
	case given != "" && given != ref.Namespace:
		return ref, fmt.Errorf("%s is not in the namespace %s that -n names", ref, given)
	}
	return ref, nil
}

// scope returns what must be watched for some subjects, or for none. Placements are
// not in a namespace, so they are seen whole unless -n or the user's rights narrow them.
func (s session) scope(subjects []snapshot.Ref, n namespaces) observe.Scope {
	scope := observe.Scope{Objects: subjects, Namespace: s.namespace}
	scope.Everything = len(subjects) == 0 ||
		slices.ContainsFunc(subjects, func(ref snapshot.Ref) bool { return ref.GroupKind == snapshot.PlacementKind })
	switch {
	case n.all:
		scope.Namespace = ""
	case scope.Everything && n.given == "":
		scope.Namespace, scope.Fallback = "", s.namespace
	}
	return scope
}

// firstSnapshot watches until ctx ends, and returns the first snapshot unless setup ends before.
func (s session) firstSnapshot(ctx, setup context.Context, scope observe.Scope) (*observe.Observer, *snapshot.Snapshot, error) {
	scope, err := observe.Narrow(setup, s.Client, scope)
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
