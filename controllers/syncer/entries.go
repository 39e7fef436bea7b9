package syncer

import (
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/digest"
	"github.com/landfall-project/landfall/internal/health"
	"github.com/landfall-project/landfall/internal/leftover"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/placement"
)

// packed is a JSON object as text, which takes a fraction of the memory of its maps.
type packed []byte

func pack(content map[string]any) packed {
	if len(content) == 0 {
		return nil
	}
	encoded, err := json.Marshal(content)
	if err != nil {
		panic(fmt.Errorf("encoding what was decoded from JSON: %w", err))
	}
	return encoded
}

func (p packed) unpack() map[string]any {
	content := map[string]any{}
	if p == nil {
		return content
	}
	if err := utiljson.Unmarshal(p, &content); err != nil {
		panic(fmt.Errorf("decoding what was encoded as JSON: %w", err))
	}
	return content
}

func (p packed) object() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: p.unpack()}
}

// source is an object in a workspace.
type source struct {
	uid      types.UID
	version  string
	revision workload.Revision
	skipped  bool
	// finished is set for a Job whose status says that it has ended.
	finished *workload.Health
	// adopts is true for a claim that may take over its predecessor's volume.
	adopts  bool
	seen    time.Time
	content packed
}

func sourceFrom(kind provider.Kind, object client.Object) *source {
	u := object.(*unstructured.Unstructured)
	s := &source{
		uid:      u.GetUID(),
		version:  u.GetResourceVersion(),
		revision: placement.RevisionOf(u),
		skipped:  placement.Skip(kind.GroupKind(), u) != placement.NotSkipped,
		finished: health.Finished(u),
		adopts:   placement.IsTrue(u.GetAnnotations()[workload.AdoptVolumeAnnotation]),
		seen:     time.Now(),
	}
	if s.skipped && !kind.HasStatus { // With a status, there may be one to take back.
		return s
	}
	u.SetManagedFields(nil)
	if !kind.HasStatus {
		// A status write sends the metadata back whole; nothing else needs this.
		unstructured.RemoveNestedField(u.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	}
	s.content = pack(u.Object)
	return s
}

// copied is an object or a namespace on the cluster that the syncer made.
type copied struct {
	stamp      copies.Stamp
	uid        types.UID
	version    string
	generation int64
	deleting   bool
	// lingering is set while finalizers hold a deleted copy.
	lingering *lingering
	// fields changes when something else changes a field that the syncer applied.
	fields string
	// asApplied is true if it holds only what the syncer alone has applied.
	asApplied bool

	replicas *replicas
	health   *workload.Health
	inquiry  *health.Inquiry
	status   packed
	// secret is kept for a Secret, whose older values a refusal can quote.
	secret packed
}

type replicas struct {
	count int64
	// ours is true until something else, such as an autoscaler, has changed the count.
	ours bool
}

var healthy = &workload.Health{Status: workload.HealthCurrent}

func copiedFrom(u *unstructured.Unstructured, stamp copies.Stamp) *copied {
	fields := copies.AppliedFields(u, copies.FieldManager)
	c := &copied{
		stamp:      stamp,
		uid:        u.GetUID(),
		version:    u.GetResourceVersion(),
		generation: u.GetGeneration(),
		deleting:   u.GetDeletionTimestamp() != nil,
		fields:     digest.Of(13, string(u.GetUID()), string(fields)),
		asApplied:  !leftover.Possible(u),
		health:     healthy,
	}
	if c.deleting {
		c.lingering = &lingering{u.GetDeletionTimestamp().Time, u.GetFinalizers()}
	}
	assessed, inquiry := health.Assess(u)
	if c.inquiry = inquiry; assessed != *healthy {
		c.health = &assessed
	}
	if status, ok := u.Object["status"].(map[string]any); ok {
		c.status = pack(status)
	}
	if count, found, _ := unstructured.NestedInt64(u.Object, "spec", "replicas"); found {
		var owned struct {
			Spec struct {
				Replicas *struct{} `json:"f:replicas"`
			} `json:"f:spec"`
		}
		c.replicas = &replicas{count, json.Unmarshal(fields, &owned) == nil && owned.Spec.Replicas != nil}
	}
	if u.GroupVersionKind().GroupKind() == copies.SecretKind {
		c.secret = pack(map[string]any{
			"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"name": u.GetName()}, "data": u.Object["data"],
		})
	}
	return c
}

// convertCopy is the Convert of the mirrors of copies.
func (s *syncer) convertCopy(object client.Object) *copied {
	stamp, ours := s.owner.StampOf(object)
	if !ours {
		return nil
	}
	return copiedFrom(object.(*unstructured.Unstructured), stamp)
}
