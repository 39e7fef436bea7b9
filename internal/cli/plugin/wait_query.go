package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-project/landfall/internal/cli/plugin/assess"
	"github.com/landfall-project/landfall/internal/cli/plugin/manifest"
)

var goals = []string{string(assess.GoalHealthy), string(assess.GoalSynced), string(assess.GoalComplete)}

// query checks the flags and reads the manifests, which needs no server.
func (f waitFlags) query(ctx context.Context, args []string, stdin io.Reader) (assess.Query, []manifest.Object, error) {
	var manifests []manifest.Object
	files, kustomized := len(f.manifests.Filenames) > 0, f.manifests.Kustomize != ""
	query := assess.Query{Goal: assess.Goal(strings.ToLower(f.goal)), Strict: f.strict, Manifest: files || kustomized}
	err := checkAllNamespaces(f.allNamespaces, args)
	switch named, labelled := len(args) > 0, f.selector != ""; {
	case err != nil:
	case !slices.Contains(goals, string(query.Goal)):
		err = fmt.Errorf("--for is healthy, synced or complete, not %q", f.goal)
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
