package syncer

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/workqueue"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/pods"
	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/internal/health"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/requests"
)

const (
	// mostRestarts is how many pods one request deletes.
	mostRestarts = 20
	// logTimeout is for one container's log, so that a node that is away costs no other's.
	logTimeout = 5 * time.Second
	logWorkers = 5
)

// findPods returns, in the order for logs, the pods that a request names and may reach. If there is none, it
// returns the answer. That is the same for a pod that does not exist, and for one that is not the tenant's.
func findPods(ctx context.Context, m *makers, choice api.PodChoice) (found []pods.Pod, refusal api.RequestStatus, err error) {
	selector, err := labels.Parse(choice.Selector)
	if err != nil || choice.Object == nil && selector.Empty() {
		return nil, requests.Failed(workload.ReasonInvalid, "the request has neither an object nor a valid selector"), nil //nolint:nilerr // That is its answer.
	}
	for _, pod := range m.caches.cluster.scenes.pods.List("", m.clusterNamespace) {
		maker, chain := m.of(pod.outline.Link)
		if maker == nil {
			continue
		}
		matches := slices.ContainsFunc(chain, func(link health.Reference) bool {
			return choice.Object != nil && link.Kind == schema.GroupKind{Group: choice.Object.Group, Kind: choice.Object.Kind} && link.Name == choice.Object.Name
		})
		if choice.Object == nil {
			template, err := maker.template(ctx)
			if err != nil {
				return nil, refusal, err
			}
			matches = selector.Matches(labels.Set(template.LabelsOf(pod.outline.Labels)))
		}
		if matches {
			found = append(found, pod.outline)
		}
	}
	// With no answer, the request waits for the caches.
	if pods.SortForLogs(found); len(found) == 0 && !m.unsure {
		refusal = noSuchPod(m.subject, choice)
	}
	return found, refusal, nil
}

func noSuchPod(s subject, choice api.PodChoice) api.RequestStatus {
	which := "with those labels"
	if choice.IsPod() {
		which = "of that name"
	} else if choice.Object != nil {
		which = fmt.Sprintf("of a %s %s", choice.Object.Kind, choice.Object.Name)
	}
	return requests.Failed(api.ReasonNotFound, "the namespace %s has no pod %s on %s", s.namespace, which, s.caches.target.Name)
}

func acceptRestart(ctx context.Context, s subject, choice api.PodChoice) (api.RequestStatus, error) {
	found, answer, err := findPods(ctx, newMakers(s), choice)
	if len(found) == 0 {
		return answer, err
	}
	if found, answer.Message = pods.ChooseRestarts(found, choice.IsPod()); len(found) == 0 {
		return requests.Failed(workload.ReasonInvalid, "%s", answer.Message), nil
	}
	answer.Phase = api.PhaseAccepted
	for _, pod := range found[:min(len(found), mostRestarts)] {
		answer.Deletes = append(answer.Deletes, api.Deletion{Name: pod.Name, UID: pod.UID})
	}
	if more := len(found) - mostRestarts; more > 0 {
		answer.Message = fmt.Sprintf("%d more are not ready, but one request takes only %d", more, mostRestarts)
	}
	return answer, nil
}

func deletePod(ctx context.Context, s subject, pod api.Deletion) (done bool, err error) {
	err = s.caches.cluster.client.DeletePod(ctx, s.clusterNamespace, pod)
	return err == nil, err
}

// chosenLog is one that is to be read, with what redacts a failure to.
type chosenLog struct {
	requests.Log
	redactor redactor
}

func answerLogs(ctx context.Context, s subject, spec api.LogRequestSpec) (api.RequestStatus, error) {
	if _, err := (requests.Logs{}).Seal(spec.PublicKey); err != nil {
		return requests.Failed(workload.ReasonInvalid, "spec.publicKey: %v", err), nil
	}
	m := newMakers(s)
	found, refusal, err := findPods(ctx, m, spec.PodChoice)
	if len(found) == 0 {
		return refusal, err
	}
	if spec.Object != nil || spec.OnePod {
		found = found[:1]
	}
	var (
		logs   requests.Logs
		chosen []chosenLog
	)
	for _, pod := range found {
		if len(chosen) >= requests.MaxLogContainers {
			logs.Omitted++
			continue
		}
		maker, _ := m.of(pod.Link)
		// A log is read by name, so the name must still be this pod's.
		live, err := s.caches.cluster.client.Core.Pods(s.clusterNamespace).Get(ctx, pod.Name, metav1.GetOptions{})
		if kcp.IsMissing(err, pod.Name) || err == nil && live.UID != pod.UID {
			continue
		} else if err != nil {
			return clusterFailure(ctx, s.redactor(), err), nil
		}
		chosen = append(chosen, maker.chooseLogs(live, spec)...)
	}
	if len(chosen) == 0 {
		return noSuchPod(s, spec.PodChoice), nil
	}
	logs.Containers = make([]requests.Log, min(len(chosen), requests.MaxLogContainers))
	logs.Omitted += len(chosen) - len(logs.Containers)
	workqueue.ParallelizeUntil(ctx, logWorkers, len(logs.Containers), func(i int) {
		logs.Containers[i] = readLog(ctx, s, chosen[i], spec, requests.MaxLogBytes/len(logs.Containers))
	})
	sealed, err := logs.Seal(spec.PublicKey)
	return api.RequestStatus{Phase: api.PhaseSucceeded, Sealed: sealed}, err
}

func (m *maker) chooseLogs(pod *corev1.Pod, spec api.LogRequestSpec) (chosen []chosenLog) {
	template := pods.Template{Containers: m.copy.Containers}
	for _, log := range pods.ChooseLogs(pod, template, spec) {
		chosen = append(chosen, chosenLog{log, m.redactorFor(pod, template)})
	}
	return chosen
}

func readLog(ctx context.Context, s subject, chosen chosenLog, spec api.LogRequestSpec, limit int) requests.Log {
	if chosen.Problem != "" {
		return chosen.Log
	}
	ctx, cancel := context.WithTimeout(ctx, logTimeout)
	defer cancel()
	log, err := s.caches.cluster.client.ReadLog(ctx, s.clusterNamespace, chosen.Log, spec, limit)
	if err != nil {
		log.Problem = clusterFailure(ctx, chosen.redactor, err).Message
	} else if log.Problem != "" {
		log.Problem = chosen.redactor.Text(log.Problem)
	}
	return log
}
