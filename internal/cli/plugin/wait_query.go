package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-project/landfall/internal/cli/plugin/assess"
	"github.com/landfall-project/landfall/internal/cli/plugin/manifest"
	"github.com/landfall-project/landfall/internal/cli/plugin/observe"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
	"github.com/landfall-project/landfall/placement"
)

// query checks the flags and reads the manifests, which needs no server.
func (f waitFlags) query(ctx context.Context, args []string, stdin io.Reader) (assess.Query, []manifest.Object, error) {
	var manifests []manifest.Object
	files, kustomized := len(f.manifests.Filenames) > 0, f.manifests.Kustomize != ""
	query := assess.Query{Goal: assess.Goal(strings.ToLower(f.goal)), Manifest: files || kustomized}
	err := f.namespaces.check(args)
	switch named, labelled := len(args) > 0, f.selector != ""; {
	case err != nil:
	case query.Goal != assess.GoalHealthy && query.Goal != assess.GoalSynced:
		err = fmt.Errorf("--for is healthy or synced, not %q", f.goal)
	case f.timeout < 0:
		err = errors.New("--timeout is negative")
	case named && labelled, named && query.Manifest, labelled && query.Manifest, files && kustomized:
		err = errors.New("give only one of names, -f, -k and -l")
	case labelled:
		if query.Selector, err = labels.Parse(f.selector); err != nil {
			err = fmt.Errorf("--selector %q: %w", f.selector, err)
		}
	case query.Manifest:
		manifests, err = manifest.Read(ctx, f.manifests, stdin)
	}
	return query, manifests, err
}

// subjects resolves the arguments, or the objects of the manifests, in a workspace.
func (f waitFlags) subjects(s session, args []string, manifests []manifest.Object) ([]snapshot.Ref, map[snapshot.Ref]placement.SkipReason, error) {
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
		ref, err := s.locate(object.Ref, f.namespaces.given)
		if err != nil {
			return nil, nil, err
		}
		skipped[ref] = object.Skip
		subjects = append(subjects, ref)
	}
	return subjects, skipped, nil
}

func (f waitFlags) scope(s session, query assess.Query) observe.Scope {
	n := f.namespaces
	if query.Selector != nil {
		// As for kubectl, labels select within one namespace unless -A is given.
		n.given = s.namespace
	}
	return s.scope(query.Objects, n)
}
