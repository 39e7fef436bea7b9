package plugin

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/catalog"
	"github.com/landfall-project/landfall/internal/requests"
)

// answerTimeout is well within a request's lifetime.
const answerTimeout = 30 * time.Second

// errNoAnswer ends a command with ExitTimeout.
var errNoAnswer = errors.New("no answer")

func addTargetFlag(flags *pflag.FlagSet, spec *api.RequestSpec) {
	flags.StringVar(&spec.Target, "target", "", "The cluster to ask, if the namespace is on several; by default the one whose pods kubectl shows")
}

// requestKind returns a request's kind, if the workspace serves it.
func (s session) requestKind(request api.Request) (catalog.Kind, error) {
	gvk, err := s.GroupVersionKindFor(request)
	if err != nil {
		return catalog.Kind{}, err
	}
	kind, served := s.kinds.ByKind(gvk.GroupKind())
	if !served {
		return kind, withFix(fmt.Errorf("this workspace serves no %s", gvk.Kind), "Ask the operator to upgrade Landfall.")
	}
	return kind, nil
}

func rightsToAsk(kind catalog.Kind) string {
	where := "in the namespace"
	if !kind.Namespaced {
		where = "in a ClusterRole"
	}
	return fmt.Sprintf(`It takes create, get and delete on %s %s, from an admin of the workspace, and the operator's "landfall grant".`, kind.Resource.GroupResource(), where)
}

// ask makes a request in the session's namespace, and returns its answer if that is a success.
func (s session) ask(ctx context.Context, request api.Request) (api.RequestStatus, error) {
	kind, err := s.requestKind(request)
	if err != nil {
		return api.RequestStatus{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	err = requests.Ask(ctx, s, s.namespace, request)
	switch answer := *request.Answer(); {
	case err == nil, answer.Phase == api.PhaseFailed:
		return answer, err
	case apierrors.IsForbidden(err):
		return answer, withFix(err, "%s", rightsToAsk(kind))
	case errors.Is(err, context.DeadlineExceeded) && answer.Phase == api.PhaseAccepted:
		return answer, fmt.Errorf("%w in %s: the syncer has accepted the request, and may yet carry it out", errNoAnswer, answerTimeout)
	case errors.Is(err, context.DeadlineExceeded):
		return answer, withFix(fmt.Errorf("%w in %s", errNoAnswer, answerTimeout), `The target's syncer may have just gone silent: see "kubectl placement status".`)
	default:
		return answer, fmt.Errorf("making a %s: %w", kind.Kind, err)
	}
}
