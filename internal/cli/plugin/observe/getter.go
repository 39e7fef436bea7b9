package observe

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/landfall-project/landfall/internal/cli/plugin/catalog"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
	"github.com/landfall-project/landfall/placement"
)

const getInterval = 2 * time.Second

// getter reads named objects one by one, for a user who cannot watch their
// kind. "kubectl apply" needs get but not watch, so pipelines' accounts are often so.
type getter struct {
	observer *Observer
	kind     catalog.Kind
	refs     []snapshot.Ref
	start    sync.Once

	mu      sync.Mutex
	answers map[snapshot.Ref]answer // nil until the first round ends
}

type answer struct {
	object *snapshot.Object
	err    error
}

func (o *Observer) newGetter(kind catalog.Kind, namespace string) *getter {
	g := &getter{observer: o, kind: kind}
	for _, ref := range o.scope.Objects {
		if ref.GroupKind == kind.GroupKind && (namespace == "" || namespace == ref.Namespace) {
			g.refs = append(g.refs, ref)
		}
	}
	return g
}

// fill adds the last answers, and starts asking if it has not yet. complete is
// true if the user may get every object.
func (g *getter) fill(ctx context.Context, s *snapshot.Snapshot) (answered, complete bool) {
	if len(g.refs) == 0 {
		return true, true
	}
	g.start.Do(func() { go wait.UntilWithContext(ctx, g.getAll, getInterval) })
	g.mu.Lock()
	defer g.mu.Unlock()
	complete = true
	for ref, a := range g.answers {
		switch {
		case a.err == nil:
			s.Read[ref], s.Objects[ref] = true, *a.object
		case apierrors.IsNotFound(a.err):
			s.Read[ref] = true
		case apierrors.IsForbidden(a.err):
			complete = false
		default:
			s.Behind = cmp.Or(s.Behind, fmt.Sprintf("cannot read %s: %v", ref, a.err))
		}
	}
	return g.answers != nil, complete
}

func (g *getter) getAll(ctx context.Context) {
	answers := make(map[snapshot.Ref]answer, len(g.refs))
	for _, ref := range g.refs {
		object, err := g.observer.client.GetOutline(ctx, g.kind.Resource, ref.Namespace, ref.Name)
		if err != nil {
			answers[ref] = answer{err: err}
			continue
		}
		answers[ref] = answer{object: objectOf(object, placement.Skip(ref.GroupKind, object))}
	}
	g.mu.Lock()
	g.answers = answers
	g.mu.Unlock()
	g.observer.notify()
}
