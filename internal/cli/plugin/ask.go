package plugin

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
)

const (
	// answerTimeout is well within a request's lifetime.
	answerTimeout = 30 * time.Second
	// withdrawTimeout bounds the deletion of a request, which the hub would see to anyway.
	withdrawTimeout = 2 * time.Second
)

// errNoAnswer ends a command with ExitTimeout.
var errNoAnswer = errors.New("no answer")

// refusedError is a request's failure.
type refusedError struct{ api.RequestStatus }

func (e refusedError) Error() string { return string(e.Reason) + ": " + e.Message }

func addTargetFlag(flags *pflag.FlagSet, spec *api.RequestSpec) {
	flags.StringVar(&spec.Target, "target", "", "The cluster to ask, if the namespace is on several; by default the one whose pods kubectl shows")
}

// ask makes a request in the session's namespace, returns its answer if that is a success, and deletes it.
func (s session) ask(ctx context.Context, request api.Request) (api.RequestStatus, error) {
	gvk, err := s.GroupVersionKindFor(request)
	if err != nil {
		return api.RequestStatus{}, err
	}
	kind, served := s.kinds.ByKind(gvk.GroupKind())
	if !served {
		return api.RequestStatus{}, withFix(fmt.Errorf("this workspace serves no %s", gvk.Kind), "Ask the operator to upgrade Landfall.")
	}
	request.SetNamespace(s.namespace)
	request.SetGenerateName("request-")
	waiting, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	if err = s.Create(waiting, request); err == nil {
		defer s.withdraw(ctx, request)
		err = s.awaitAnswer(waiting, request)
	}
	switch answer := *request.Answer(); {
	case apierrors.IsForbidden(err):
		return answer, withFix(err, "It takes create, get and delete on %s in the namespace, from an admin of the workspace, and the operator's \"landfall grant\".", kind.Resource.GroupResource())
	case errors.Is(err, context.DeadlineExceeded) && answer.Phase == api.PhaseAccepted:
		return answer, fmt.Errorf("%w in %s: the syncer has accepted the request, and may yet carry it out", errNoAnswer, answerTimeout)
	case errors.Is(err, context.DeadlineExceeded):
		return answer, withFix(fmt.Errorf("%w in %s", errNoAnswer, answerTimeout), `The target's syncer may have just gone silent: see "kubectl placement status".`)
	case err != nil:
		return answer, fmt.Errorf("making a %s: %w", gvk.Kind, err)
	case answer.Phase == api.PhaseFailed:
		return answer, refusedError{answer}
	default:
		return answer, nil
	}
}

// awaitAnswer polls, so that it needs no right to see other people's requests.
func (s session) awaitAnswer(ctx context.Context, request api.Request) error {
	delays := wait.Backoff{Duration: 40 * time.Millisecond, Factor: 1.3, Steps: 20, Cap: 500 * time.Millisecond}.DelayFunc()
	return delays.Until(ctx, false, true, func(ctx context.Context) (bool, error) {
		err := s.Get(ctx, client.ObjectKeyFromObject(request), request)
		return request.Answer().IsFinal(), err
	})
}

// withdraw also runs after an interrupt, so that no syncer acts on a request whose maker has given up.
func (s session) withdraw(ctx context.Context, request api.Request) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), withdrawTimeout)
	defer cancel()
	_ = s.Delete(ctx, request)
}
