// Package requests holds what the plugin, the hub and syncers agree on about requests.
package requests

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/placement"
)

// Lifetime is the age at which the hub deletes a request.
const Lifetime = 50 * time.Second

// Subject is the namespace that a request is about.
type Subject struct {
	Name string
	// IsNew is true if it is not the request's own. Nobody has authorized that, so it must not exist.
	IsNew bool
	// Added are the labels that it would be given.
	Added map[string]string
}

// SubjectOf returns the request's own namespace, unless that is a check of another.
func SubjectOf(request api.Request) Subject {
	own := request.GetNamespace()
	if check, ok := request.(*api.CheckRequest); ok {
		name := cmp.Or(check.Spec.Namespace, own)
		return Subject{Name: name, IsNew: name != own, Added: check.Spec.Labels}
	}
	return Subject{Name: own}
}

// Labels returns those by which the subject is placed, given those that it has if it is not new.
func (s Subject) Labels(stored map[string]string) map[string]string {
	if s.IsNew {
		stored = nil
	}
	all := labels.Merge(stored, s.Added)
	all[corev1.LabelMetadataName] = s.Name
	return all
}

// IsFor reports whether a target is the one to answer, given what it must do with the request's namespace.
func IsFor(asked, target string, assignment placement.Assignment) bool {
	return asked == "" && assignment.WritesStatus || asked == target && assignment.Placed()
}

// Failed returns the answer to a request that is refused.
func Failed[R ~string](reason R, format string, args ...any) api.RequestStatus {
	return api.RequestStatus{Phase: api.PhaseFailed, Reason: api.Reason(reason), Message: fmt.Sprintf(format, args...)}
}
