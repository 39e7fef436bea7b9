package check

import (
	"context"
	"crypto/hpke"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/internal/requests"
)

const (
	// greetingTimeout tells a silent syncer from a slow cluster: a greeting takes no work.
	greetingTimeout = 10 * time.Second
	// travelTime is left for a question and its answer to pass through kcp.
	travelTime = 2 * time.Second
)

// ErrSilent means that a syncer has not answered, though the hub has not found it silent yet.
var ErrSilent = errors.New("the target's syncer does not answer, and may have just gone silent")

// IsForAsker reports whether an error is in Landfall's own words, which are meant for the tenant.
func IsForAsker(err error) bool {
	_, isRefusal := errors.AsType[requests.RefusedError](err)
	return isRefusal || errors.Is(err, ErrSilent) || errors.Is(err, ErrTooLarge)
}

// Reply is one target's answer, or why it has given none.
type Reply struct {
	Target string
	Answer
	Err error
}

// Ask puts a question to each Active target of a namespace, through requests in home. ctx must
// have a deadline. An error means that not even the targets are known.
func Ask(ctx context.Context, c client.Client, home string, namespace Namespace, question Question) ([]Reply, error) {
	key, err := requests.NewKey()
	if err != nil {
		return nil, err
	}
	a := asker{c, home, namespace, key}
	first, err := a.greet(ctx, "")
	if err != nil {
		return nil, err
	}
	// The target that answers for the namespace is Active, so there is always a reply.
	targets := slices.Compact(slices.Sorted(slices.Values(append(first.Active, first.Target))))
	replies := make([]Reply, len(targets))
	var asking sync.WaitGroup
	for i, target := range targets {
		asking.Go(func() {
			greeting, reply := first, Reply{Target: target}
			if target != first.Target {
				greeting, reply.Err = a.greet(ctx, target)
			}
			if reply.Err == nil {
				reply.Answer, reply.Err = a.ask(ctx, greeting, question)
			}
			replies[i] = reply
		})
	}
	asking.Wait()
	return replies, nil
}

type asker struct {
	client    client.Client
	home      string
	namespace Namespace
	key       hpke.PrivateKey
}

func timeLeft(ctx context.Context) time.Duration {
	deadline, _ := ctx.Deadline()
	return time.Until(deadline)
}

func (a asker) greet(ctx context.Context, target string) (Greeting, error) {
	return exchange[Greeting](ctx, a, target, nil, min(greetingTimeout, timeLeft(ctx)/2))
}

func (a asker) ask(ctx context.Context, greeting Greeting, question Question) (Answer, error) {
	left := timeLeft(ctx)
	question.Timeout = min(MaxTimeout, max(left-travelTime, left/2))
	sealed, err := question.Seal(greeting.PublicKey, a.key.PublicKey().Bytes())
	if err != nil {
		return Answer{}, err
	}
	answer, err := exchange[Answer](ctx, a, greeting.Target, sealed, MaxTimeout+greetingTimeout)
	if err == nil && len(answer.Objects) != len(question.Objects) {
		return Answer{}, fmt.Errorf("the answer has %d results for %d objects", len(answer.Objects), len(question.Objects))
	}
	return answer, err
}

func exchange[T Greeting | Answer](ctx context.Context, a asker, target string, sealed []byte, timeout time.Duration) (reply T, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request := &api.CheckRequest{Spec: api.CheckRequestSpec{
		RequestSpec: api.RequestSpec{Target: target}, Namespace: a.namespace.Name, Labels: a.namespace.Labels,
		PublicKey: a.key.PublicKey().Bytes(), Sealed: sealed,
	}}
	if err := requests.Ask(ctx, a.client, a.home, request); errors.Is(err, context.DeadlineExceeded) && request.UID != "" {
		return reply, ErrSilent
	} else if err != nil {
		return reply, err
	}
	if _, err := open(&reply, a.key, replyInfo, request.Status.Sealed); err != nil {
		return reply, fmt.Errorf("reading the answer: %w", err)
	}
	return reply, nil
}
