// Package decide says what a syncer does about an object or a namespace. It has no
// client and no clock. Each input that comes from a cache comes with that cache's
// state, and each result is data.
package decide

import (
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/builtin"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/digest"
	"github.com/landfall-project/landfall/internal/health"
	"github.com/landfall-project/landfall/internal/hostnames"
	"github.com/landfall-project/landfall/internal/leftover"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/placement"
	"github.com/landfall-project/landfall/report"
)

// Target is what every decision needs to know of the syncer and its cluster.
type Target struct {
	Paused bool
	// ReachableSince is zero while the last probe of the cluster has failed.
	ReachableSince time.Time
	// SecretsLoading is true until the Secrets that a cluster's text may quote have had their first list.
	SecretsLoading bool
	Policy         report.Policy
	Redactor       Redactor
}

// Redactor makes a cluster's words safe for the tenant, as [report.Redactor] does.
type Redactor interface {
	Text(text string) string
	Describe(operation workload.Operation, err error) *workload.SyncError
}

// Source is an object in a workspace.
type Source struct {
	UID      types.UID
	Version  string
	Revision workload.Revision
	Skipped  bool
	// Finished is set for a Job whose status says that it has ended.
	Finished *workload.Health
	// AdoptsVolume is true for a claim that may take over its predecessor's volume.
	AdoptsVolume bool
	// ClaimCreated is set for a claim.
	ClaimCreated *metav1.Time
	// Terminating is true while it is being deleted, and Orphans if that is without its dependents.
	Terminating, Orphans bool
	// Replicas is spec.replicas, if it has that, and Running is status.replicas.
	Replicas *int64
	Running  int64
	// Scales is set for an autoscaler.
	Scales *Scaled
	// Account is the ServiceAccount of its pods, if it can have any.
	Account string
	Seen    time.Time
	// Size is that of Content, which is nil where a cache does not keep it.
	Size    int64
	Content copies.Packed
	// ShowsImmutable is true if its status tells of an edit that was refused so.
	ShowsImmutable bool
	// SelectsNamespaces is true if it has a selector or a list of them, and Mentions has those that its text may name.
	SelectsNamespaces bool
	Mentions          hostnames.Mentions
}

// With returns the same source with, or without, its content.
func (s Source) With(content copies.Packed) *Source {
	s.Content = content
	return &s
}

// NewSource keeps what the syncer needs of an object, which it may change.
func NewSource(kind provider.Kind, u *unstructured.Unstructured, now time.Time) *Source {
	s := &Source{
		UID:          u.GetUID(),
		Version:      u.GetResourceVersion(),
		Revision:     placement.RevisionOf(u),
		Skipped:      placement.Skip(kind.GroupKind(), u) != placement.NotSkipped,
		Finished:     health.Finished(u),
		AdoptsVolume: placement.IsTrue(u.GetAnnotations()[workload.AdoptVolumeAnnotation]),
		Account:      builtin.ServiceAccountOf(u),
		Seen:         now,
	}
	s.Terminating = u.GetDeletionTimestamp() != nil
	s.Orphans = s.Terminating && slices.Contains(u.GetFinalizers(), metav1.FinalizerOrphanDependents)
	if kind.GroupKind() == copies.ClaimKind {
		s.ClaimCreated = new(u.GetCreationTimestamp())
	}
	if s.Skipped && !kind.HasStatus { // With a status, there may be one to clear.
		return s
	}
	if asked, found, _ := unstructured.NestedInt64(u.Object, "spec", "replicas"); found {
		s.Replicas = &asked
	}
	s.Running, _, _ = unstructured.NestedInt64(u.Object, "status", "replicas")
	if kind.GroupKind() == AutoscalerKind && !s.Skipped {
		s.Scales = ScaledBy(u)
	}
	s.SelectsNamespaces, s.Mentions = copies.SelectsNamespaces(u), hostnames.MentionsIn(u)
	u.SetManagedFields(nil)
	if !kind.HasStatus {
		// A status write sends the metadata back whole; nothing else needs this.
		unstructured.RemoveNestedField(u.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	}
	s.Content = copies.Pack(u.Object)
	s.Size, s.ShowsImmutable = int64(len(s.Content)), copies.StatusOf(u).FailedWith(workload.ReasonImmutable)
	return s
}

// AutoscalerKind is that of the objects which take over others' replicas.
var AutoscalerKind = schema.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}

// Scaled is the object that an autoscaler targets.
type Scaled struct {
	Kind schema.GroupKind
	Name string
}

// ScaledBy returns an autoscaler's target.
func ScaledBy(autoscaler *unstructured.Unstructured) *Scaled {
	reference, _, _ := unstructured.NestedStringMap(autoscaler.Object, "spec", "scaleTargetRef")
	return &Scaled{schema.FromAPIVersionAndKind(reference["apiVersion"], reference["kind"]).GroupKind(), reference["name"]}
}

// Copy is an object or a namespace on the cluster that the syncer made.
type Copy struct {
	Stamp      copies.Stamp
	UID        types.UID
	Version    string
	Generation int64
	// Deletion is set once it has been deleted, for as long as it stays.
	Deletion *Deletion
	// Fields changes when something else changes a field that the syncer applied.
	Fields string
	// AsApplied is true if it holds only what the syncer alone has applied.
	AsApplied bool
	// Standby is true for a CronJob that is suspended while another target runs it.
	Standby bool
	// OriginalName is true for a namespace that has its own name, and Unselectable for one that lacks the labels for selectors.
	OriginalName, Unselectable bool
	// Suspended is its spec.suspend.
	Suspended bool
	// Containers names those of its pod template, if it has one.
	Containers []string

	Replicas *Replicas
	Health   *workload.Health
	Stage    workload.Stage
	// Assessment is nil if Health says it all.
	Assessment *health.Assessment
	Status     copies.Packed
	// Secret is kept for a Secret, whose older values a refusal can quote.
	Secret copies.Packed
}

// Deletion is what holds a deleted copy on the cluster.
type Deletion struct {
	Since      time.Time
	Finalizers []string
}

// Replicas is a copy's spec.replicas.
type Replicas struct {
	Count int64
	// Applied is true until something else, such as an autoscaler, has changed the count.
	Applied bool
}

// Most copies are healthy, and share this.
var healthy = &workload.Health{Status: workload.HealthCurrent}

// NewCopy keeps what the syncer needs of an object on the cluster.
func NewCopy(u *unstructured.Unstructured, stamp copies.Stamp) *Copy {
	fields := copies.AppliedFields(u, copies.FieldManager)
	c := &Copy{
		Stamp:      stamp,
		UID:        u.GetUID(),
		Version:    u.GetResourceVersion(),
		Generation: u.GetGeneration(),
		Fields:     digest.Of(13, string(u.GetUID()), string(fields)),
		AsApplied:  !leftover.Possible(u),
		Standby:    u.GroupVersionKind().GroupKind() == copies.CronJobKind && copies.IsStandby(u),
		Containers: builtin.ContainersOf(u),
		Health:     healthy,
		Stage:      health.StageOf(u),
		Status:     copies.Pack(copies.StatusOf(u)),
	}
	if u.GroupVersionKind().GroupKind() == copies.NamespaceKind {
		c.OriginalName, c.Unselectable = u.GetName() == stamp.Namespace, !copies.IsSelectable(u)
	}
	c.Suspended, _, _ = unstructured.NestedBool(u.Object, "spec", "suspend")
	if deleted := u.GetDeletionTimestamp(); deleted != nil {
		c.Deletion = &Deletion{deleted.Time, u.GetFinalizers()}
	}
	if assessed := health.Assess(u); assessed.NeedsScene() || assessed.Report != (health.Report{Health: *healthy}) {
		c.Health, c.Assessment = &assessed.Health, &assessed
	}
	if count, found, _ := unstructured.NestedInt64(u.Object, "spec", "replicas"); found {
		var applied struct {
			Spec struct {
				Replicas *struct{} `json:"f:replicas"`
			} `json:"f:spec"`
		}
		c.Replicas = &Replicas{count, json.Unmarshal(fields, &applied) == nil && applied.Spec.Replicas != nil}
	}
	if u.GroupVersionKind().GroupKind() == copies.SecretKind {
		c.Secret = copies.Pack(map[string]any{
			"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"name": u.GetName()}, "data": u.Object["data"],
		})
	}
	return c
}
