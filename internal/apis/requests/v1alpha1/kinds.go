package v1alpha1

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Request is one of any kind.
//
// +kubebuilder:object:generate=false
type Request interface {
	client.Object
	// TargetName is empty for the target that writes the status of the namespace's objects.
	TargetName() string
	// Answer returns the status itself, and no copy.
	Answer() *RequestStatus
}

// Kind is a kind of Request. There is one for each right.
//
// +kubebuilder:object:generate=false
type Kind struct {
	Name    string
	New     func() Request
	NewList func() client.ObjectList
}

// Kinds returns those that a syncer answers. They are namespaced, and each target claims them.
func Kinds() []Kind {
	return []Kind{
		{"LogRequest", func() Request { return &LogRequest{} }, func() client.ObjectList { return &LogRequestList{} }},
		{"RestartRequest", func() Request { return &RestartRequest{} }, func() client.ObjectList { return &RestartRequestList{} }},
		{"ClaimDeleteRequest", func() Request { return &ClaimDeleteRequest{} }, func() client.ObjectList { return &ClaimDeleteRequestList{} }},
		{"CheckRequest", func() Request { return &CheckRequest{} }, func() client.ObjectList { return &CheckRequestList{} }},
	}
}

// LocationKind returns the one that the hub answers. It is cluster-scoped, and no target sees it.
func LocationKind() Kind {
	return Kind{"LocationRequest", func() Request { return &LocationRequest{} }, func() client.ObjectList { return &LocationRequestList{} }}
}

// AllKinds returns every kind that a tenant can make.
func AllKinds() []Kind { return append(Kinds(), LocationKind()) }

// Resource returns the kind's.
func (k Kind) Resource() schema.GroupResource {
	return schema.GroupResource{Group: GroupVersion.Group, Resource: strings.ToLower(k.Name) + "s"}
}
