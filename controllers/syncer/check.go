package syncer

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/workqueue"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/cluster"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/controllers/syncer/internal/forecast"
	"github.com/landfall-project/landfall/internal/check"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/requests"
)

// A check takes the reconcilers' own steps with what the workspace would hold: it observes,
// asks the package decide, and makes the request as a dry run. It writes no record, and logs nothing.

const (
	// checkWorkers is how many dry runs one check has under way.
	checkWorkers = 4
	// mostDecisions bounds how often a check decides on one object: each but the last has asked for a live read.
	mostDecisions = 4

	outOfTime  = "the cluster did not answer in time"
	notSettled = "the syncer is still changing the copy, or has yet to load its caches: try again"
	noDryRuns  = "does not support dry run"
)

// proposal is what a check adds to a subject. It is nil outside one.
type proposal struct {
	check.Question
	// secrets are the question's, which the cluster's words can quote.
	secrets []*unstructured.Unstructured
	// place is where dry runs are made: the namespace's copy, or a stand-in while it has none.
	place copies.Place
}

// namespace returns one that the manifests have objects in.
func (p *proposal) namespace(name string) (check.Namespace, bool) {
	if p != nil {
		if i := slices.IndexFunc(p.Namespaces, func(namespace check.Namespace) bool { return namespace.Name == name }); i >= 0 {
			return p.Namespaces[i], true
		}
	}
	return check.Namespace{}, false
}

// proposedNamespace returns one of the subject's workspace as the manifests would leave it.
func (s subject) proposedNamespace(proposed check.Namespace) *metav1.PartialObjectMetadata {
	stored, _ := s.home.namespace(proposed.Name).Get()
	namespace := cmp.Or(stored, &metav1.PartialObjectMetadata{}).DeepCopy()
	namespace.Name = proposed.Name
	namespace.Labels = requests.Subject{Name: proposed.Name, Added: proposed.Labels}.Labels(namespace.Labels)
	namespace.Annotations = labels.Merge(namespace.Annotations, proposed.Annotations)
	return namespace
}

func (s subject) wouldPlace(proposed check.Namespace) bool {
	return s.home.routes().Assign(s.caches.target.UID, s.proposedNamespace(proposed).Labels).Placed()
}

// checker answers one question. Its subject is the namespace.
type checker struct {
	subject
	about    requests.Subject
	standIns *standIns
	// account is the workspace's against the target's limits, with the objects so far.
	account *quota
	// others reads what other targets have recorded, once.
	others func() (*decide.Others, error)
}

func newChecker(s subject, about requests.Subject, question check.Question, standIns *standIns) *checker {
	s.proposal = &proposal{Question: question, place: s.place()}
	secrets, _ := s.settings.kind(copies.SecretKind)
	for _, manifest := range question.Objects {
		if manifest.GroupVersionKind().GroupKind() != copies.SecretKind {
			continue
		}
		if secret, err := forecast.Source(secrets, manifest, nil); err == nil { // Any other is never sent.
			s.proposal.secrets = append(s.proposal.secrets, secret)
		}
	}
	return &checker{subject: s, about: about, standIns: standIns, account: s.caches.quotas.clone(s)}
}

func (c *checker) run(ctx context.Context) (answer check.Answer) {
	c.others = sync.OnceValues(func() (*decide.Others, error) { return readOthers(ctx, c.subject) })
	var state decide.NamespaceState
	state, answer.Namespace = c.checkNamespace(ctx)

	trials := make([]forecast.Trial, len(c.proposal.Objects))
	for i := range trials {
		trials[i].Unchecked = cmp.Or(answer.Namespace.Unchecked, outOfTime)
	}
	if answer.Namespace.Unchecked == "" {
		workqueue.ParallelizeUntil(ctx, checkWorkers, len(trials), func(i int) { trials[i] = c.checkObject(ctx, state, c.proposal.Objects[i]) })
	}
	answer.Objects = c.together(ctx, trials)
	for _, result := range append(slices.Clip(answer.Objects), answer.Namespace) {
		if result.Error != nil {
			result.Error.Since = metav1.NewTime(time.Now())
		}
	}
	return answer
}

// together adds up the objects that the cluster has taken one by one.
func (c *checker) together(ctx context.Context, trials []forecast.Trial) []check.Result {
	if !slices.ContainsFunc(trials, func(trial forecast.Trial) bool { return trial.Change != nil }) {
		return forecast.Together(trials, nil, nil)
	}
	client, namespace, pods := c.caches.cluster.client, c.proposal.place.Name, &unstructured.UnstructuredList{}
	quotas, err := client.Core.ResourceQuotas(namespace).List(ctx, metav1.ListOptions{})
	if err == nil && len(quotas.Items) > 0 {
		pods, err = client.Dynamic.Resource(provider.Pods.GroupVersionResource()).Namespace(namespace).List(ctx, metav1.ListOptions{})
	}
	if err == nil {
		return forecast.Together(trials, quotas.Items, pods.Items)
	}
	unchecked := "the namespace's quotas cannot be read: " + c.redactor().Describe(workload.OperationUpdate, err).Message
	for i := range trials {
		if trials[i].Change != nil {
			trials[i].Unchecked = cmp.Or(trials[i].Unchecked, unchecked)
		}
	}
	return forecast.Together(trials, nil, nil)
}

// dryRun is attempt for a check.
func dryRun(ctx context.Context, s subject, d decide.Decision, request func(context.Context) (decide.Outcome, error)) decide.Decision {
	ctx, warnings := cluster.CollectWarnings(ctx)
	outcome, err := request(ctx)
	if outcome.Postponed == 0 {
		redactor := s.requestRedactor(d)
		outcome.Warnings, outcome.Error = redactor.distinct(*warnings), describe(s, redactor, d.Operation, err)
	}
	return d.After(outcome, time.Now())
}

// resultOf returns what a final decision would put on a record. An outage is no answer.
func resultOf(d decide.Decision) check.Result {
	result := check.Result{Warnings: d.Warnings()}
	switch failure := d.Result.Error; {
	case failure != nil && isNoAnswer(failure):
		result.Unchecked = failure.Message
	case failure != nil:
		result.Error = failure
	case d.Record != decide.WriteRecord || d.State != workload.StateSynced || d.Action != "":
		result.Unchecked = notSettled
	}
	return result
}

func isNoAnswer(failure *workload.SyncError) bool {
	return failure.Reason == workload.ReasonTargetUnavailable || strings.HasSuffix(failure.Message, noDryRuns)
}
