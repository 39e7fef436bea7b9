package syncer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	authenticationclient "k8s.io/client-go/kubernetes/typed/authentication/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/roster"
)

var (
	namespacesResource  = provider.Namespaces.WithVersion("v1")
	claimsResource      = schema.GroupVersionResource{Version: "v1", Resource: "persistentvolumeclaims"}
	autoscalersResource = schema.GroupVersionResource{Group: "autoscaling", Version: "v2", Resource: "horizontalpodautoscalers"}
)

// cluster mirrors what the syncer has made on its cluster, which is its inventory.
type cluster struct {
	host           string
	dynamic        dynamic.Interface
	metadata       metadata.Interface
	core           corev1client.CoreV1Interface
	authentication authenticationclient.AuthenticationV1Interface

	namespaces *mirror.Mirror[copied]
	copies     roster.Roster[provider.Kind, *mirror.Mirror[copied]]
	guardrails map[string]*mirror.Mirror[guardrail] // by kind
	// claims and autoscalers include those that the syncer did not make.
	claims      *mirror.Mirror[struct{}]
	autoscalers *mirror.Mirror[scaled]

	// reachableSince is nil while the last probe has failed.
	reachableSince atomic.Pointer[time.Time]
	// identity holds the names of the syncer's account.
	identity atomic.Pointer[[]string]
}

func (s *syncer) newCluster(config *rest.Config) (*cluster, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // Workers bound the load, and the server has its own limits.
	config.WarningHandlerWithContext = warningCollector{}
	url, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, fmt.Errorf("reading the cluster's address: %w", err)
	}
	c := &cluster{host: url.Hostname(), guardrails: map[string]*mirror.Mirror[guardrail]{}}
	var errs [4]error
	c.dynamic, errs[0] = dynamic.NewForConfig(config)
	c.metadata, errs[1] = metadata.NewForConfig(config)
	c.core, errs[2] = corev1client.NewForConfig(config)
	c.authentication, errs[3] = authenticationclient.NewForConfig(config)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, fmt.Errorf("making a client for the cluster: %w", err)
	}

	c.namespaces = mirror.New(mirror.Config[copied]{
		Name: "namespaces", Convert: s.convertCopy, OnState: s.lookAgain,
		Source: mirror.FromResource(c.dynamic.Resource(namespacesResource)).Labelled(copies.OwnerLabel, string(s.owner)),
		OnChange: func(_ mirror.Key, before, after *copied) {
			origin := cmp.Or(after, before).stamp.Origin
			s.wake(namespaceTask(origin.Workspace, origin.Namespace))
		},
	})
	c.claims = mirror.New(mirror.Config[struct{}]{
		Name: claimsResource.Resource, OnState: s.lookAgain,
		Source: mirror.FromResource(c.metadata.Resource(claimsResource)),
		Convert: func(claim client.Object) *struct{} {
			if !isCopyNamespace(claim.GetNamespace()) || !copies.HoldsData(claim) {
				return nil
			}
			return &struct{}{}
		},
		OnChange: func(key mirror.Key, _, _ *struct{}) { s.wakeNamespaceOf(key) },
	})
	c.autoscalers = mirror.New(mirror.Config[scaled]{
		Name: autoscalersResource.Resource, Convert: scaledBy, OnState: s.lookAgain,
		Source:   mirror.FromResource(c.dynamic.Resource(autoscalersResource)),
		OnChange: s.autoscalerChanged,
	})
	for kind, resource := range guardrailResources {
		c.guardrails[kind] = mirror.New(mirror.Config[guardrail]{
			Name: resource.Resource + " (guardrails)", Convert: guardrailFrom, OnState: s.lookAgain,
			Source:   mirror.FromResource(c.metadata.Resource(resource)).Labelled(copies.GuardrailLabel, string(s.owner)),
			OnChange: func(key mirror.Key, _, _ *guardrail) { s.wakeNamespaceOf(key) },
		})
	}
	return c, nil
}

func (s *syncer) newCopies(kind provider.Kind) *mirror.Mirror[copied] {
	return mirror.New(mirror.Config[copied]{
		Name: kind.GroupResource().String() + " (copies)", Convert: s.convertCopy,
		Source:  mirror.FromResource(s.cluster.dynamic.Resource(kind.GroupVersionResource())).Labelled(copies.OwnerLabel, string(s.owner)),
		OnState: func() { s.lookAgain(); s.askForHeartbeat() },
		OnChange: func(key mirror.Key, before, after *copied) {
			origin := cmp.Or(after, before).stamp.Origin
			s.wake(task{origin.Workspace, origin.Namespace, kind.GroupKind(), key.Name})
			if after == nil && s.standings.get(origin).phase == unplaced {
				s.wake(namespaceTask(origin.Workspace, origin.Namespace))
			}
		},
	})
}

// watchCluster waits for the first settings, without which tasks are dropped. The
// namespaces of a workspace that has left are known from the cluster alone, so
// nothing would wake them again.
func (s *syncer) watchCluster(ctx context.Context) {
	if wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(context.Context) (bool, error) { return s.settings.Load() != nil, nil }) != nil {
		return
	}
	c := s.cluster
	runners := []roster.Runner{c.namespaces, c.claims, c.autoscalers}
	for _, guardrails := range c.guardrails {
		runners = append(runners, guardrails)
	}
	roster.RunAll(log.IntoContext(ctx, log.FromContext(ctx).WithValues("side", "cluster")), runners...)
}

func isCopyNamespace(name string) bool { return strings.HasPrefix(name, "kcp-") }

func scaledBy(object client.Object) *scaled {
	if !isCopyNamespace(object.GetNamespace()) {
		return nil
	}
	return new(targetOf(object.(*unstructured.Unstructured)))
}

func (s *syncer) autoscalerChanged(key mirror.Key, before, after *scaled) {
	namespace := s.cluster.namespaces.Get(mirror.Key{Name: key.Namespace})
	for _, object := range []*scaled{before, after} {
		if namespace != nil && object != nil && object.kind != copies.NamespaceKind {
			s.wake(task{namespace.stamp.Workspace, namespace.stamp.Namespace, object.kind, object.name})
		}
	}
}

// wakeNamespaceOf wakes the namespace of an object on the cluster, if it is the syncer's.
func (s *syncer) wakeNamespaceOf(key mirror.Key) {
	if namespace := s.cluster.namespaces.Get(mirror.Key{Name: key.Namespace}); namespace != nil {
		s.wake(namespaceTask(namespace.stamp.Workspace, namespace.stamp.Namespace))
	}
}
