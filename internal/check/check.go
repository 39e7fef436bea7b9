// Package check holds what a CheckRequest carries, and puts one to each Active target of a
// namespace, for the plugin and for the hub's admission endpoint.
//
// A check takes two requests for each target. The first gets its syncer's key, and the
// names of the other targets. The second has the objects, encrypted for that key.
package check

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// MaxTimeout is the longest that a syncer works on one question. It is well within a request's lifetime.
const MaxTimeout = 30 * time.Second

// Namespace is one as some manifests would leave it.
type Namespace struct {
	Name string `json:"name"`
	// Labels and Annotations are added to those that it has.
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	// Services names those that the manifests put in it.
	Services []string `json:"services,omitempty"`
}

// Question is the objects of one namespace.
type Question struct {
	Objects []*unstructured.Unstructured `json:"objects,omitempty"`
	// Namespaces are all those of the manifests, in the order in which they would be made.
	Namespaces []Namespace `json:"namespaces,omitempty"`
	// Partial is true if the objects may come with others, of which the asker does not know.
	Partial bool `json:"partial,omitempty"`
	// Timeout is when the syncer answers with what it has.
	Timeout time.Duration `json:"timeout"`
}

// Greeting answers a request that has no question.
type Greeting struct {
	Target string `json:"target"`
	// PublicKey lasts for as long as the syncer runs.
	PublicKey []byte `json:"publicKey"`
	// Active names all the Active targets of the namespace.
	Active []string `json:"active"`
}

// Answer is one target's.
type Answer struct {
	Namespace Result `json:"namespace"`
	// Objects is in the order of the question.
	Objects []Result `json:"objects"`
}

// Result is what an object's record would say. Its texts are as safe for the tenant as a record's.
type Result struct {
	Error *workload.SyncError `json:"error,omitempty"`
	// Health is set if the cluster would take the object, and refuse its pods.
	Health   *workload.Health `json:"health,omitempty"`
	Warnings []string         `json:"warnings,omitempty"`
	// Unchecked says why the object, or a part of it, could not be checked.
	Unchecked string `json:"unchecked,omitempty"`
	// Notes say where the dry run differed from a real apply.
	Notes []string `json:"notes,omitempty"`
	// NotSynced is true if no target syncs the object's kind.
	NotSynced bool `json:"notSynced,omitempty"`
}
