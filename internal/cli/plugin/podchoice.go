package plugin

import (
	"context"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/provider"
)

// checkPodChoice needs no server. subject is empty if there is no argument.
func checkPodChoice(subject, selector string) error {
	if (subject == "") == (strings.TrimSpace(selector) == "") {
		return errors.New("give either POD, KIND/NAME or a selector with -l")
	}
	if _, err := labels.Parse(selector); err != nil {
		return fmt.Errorf("--selector %q: %w", selector, err)
	}
	return nil
}

// podChoice reads a subject as "kubectl logs" does: a name alone is a pod's, and a Service stands for its selector.
func (s session) podChoice(ctx context.Context, subject, selector string) (api.PodChoice, error) {
	if subject == "" {
		return api.PodChoice{Selector: selector}, nil
	}
	if !strings.Contains(subject, "/") {
		subject = provider.Pods.Resource + "/" + subject
	}
	ref, err := s.subject(subject)
	if err != nil || ref.GroupKind != copies.ServiceKind {
		return api.PodChoice{Object: &api.Object{Group: ref.Group, Kind: ref.Kind, Name: ref.Name}}, err
	}
	kind, _ := s.kinds.ByKind(copies.ServiceKind)
	service, err := s.Dynamic.Resource(kind.Resource).Namespace(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return api.PodChoice{}, err
	}
	pairs, _, _ := unstructured.NestedStringMap(service.Object, "spec", "selector")
	if len(pairs) == 0 {
		return api.PodChoice{}, fmt.Errorf("%s has no selector, and so no pods", ref)
	}
	return api.PodChoice{Selector: labels.Set(pairs).String()}, nil
}

// podNames offers pods and "KIND/", and after the slash that kind's objects.
func podNames(ctx context.Context, s session, typed string) []string {
	if strings.Contains(typed, "/") {
		return subjectNames(ctx, s, typed)
	}
	return append(s.names(ctx, provider.Pods.Resource, ""), "pods/", "deployments/", "statefulsets/", "jobs/", "cronjobs/")
}
