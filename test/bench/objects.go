package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// writers is how many of the tenants' writes are under way while objects are loaded.
const writers = 16

const (
	namespace    = metav1.NamespaceDefault
	objectPrefix = "object-"
	// probeName is the Deployment that latency samples break and fix.
	probeName  = "probe"
	firstImage = "example.com/app:1"
)

var (
	configMaps  = corev1.SchemeGroupVersion.WithResource("configmaps")
	deployments = schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"}
)

// refusalPolicy makes failures that the syncer retries. Invalid objects would be
// paused, and disturb nobody.
const refusalPolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: refused}
spec:
  matchConstraints:
    objectSelector: {matchLabels: {refused: "true"}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps]}]
  validations: [{expression: "false", message: this object is labelled to be refused}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: refused}
spec: {policyName: refused, validationActions: [Deny]}
`

var refusedLabels = map[string]string{"refused": "true"}

func objectName(i int) string { return fmt.Sprint(objectPrefix, i) }

// data is new each time, so that every write is a change and nothing can share it.
func data(size int) map[string]string {
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(rand.Text())
	}
	return map[string]string{"data": text.String()[:size]}
}

func (t *tenant) create(ctx context.Context, name string, size int, labels map[string]string) error {
	t.objects.Add(1)
	return t.client.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: labels}, Data: data(size)})
}

// mark adds an object. A Placement that counts it is newer than every earlier edit.
func (t *tenant) mark(ctx context.Context) error {
	return t.create(ctx, fmt.Sprintf("mark-%d", t.objects.Load()), 1, nil)
}

// sweep returns once the hub and the syncer have dealt with all that came before.
func (t *tenant) sweep(ctx context.Context) error {
	if err := t.mark(ctx); err != nil {
		return err
	}
	return t.await(ctx, t.allSynced())
}

func (t *tenant) patch(ctx context.Context, resource schema.GroupVersionResource, name string, patch map[string]any) error {
	encoded, err := json.Marshal(patch)
	if err == nil {
		_, err = t.client.Dynamic.Resource(resource).Namespace(t.namespace).Patch(ctx, name, types.MergePatchType, encoded, metav1.PatchOptions{})
	}
	return err
}

func (t *tenant) edit(ctx context.Context, name string, size int) error {
	return t.patch(ctx, configMaps, name, map[string]any{"data": data(size)})
}

// enlarge leaves an object as client-side kubectl apply would, with its data in its metadata too.
func (t *tenant) enlarge(ctx context.Context, name string, size int) error {
	content := data(size)
	manifest, err := json.Marshal(corev1.ConfigMap{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}, ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Data: content,
	})
	if err != nil {
		return err
	}
	annotations := map[string]string{corev1.LastAppliedConfigAnnotation: string(manifest)}
	return t.patch(ctx, configMaps, name, map[string]any{"data": content, "metadata": map[string]any{"annotations": annotations}})
}

func (t *tenant) createProbe(ctx context.Context) error { return t.createDeployment(ctx, probeName, 1) }

func (t *tenant) createDeployment(ctx context.Context, name string, replicas int) error {
	labels := map[string]any{"app": name}
	t.objects.Add(1)
	_, err := t.client.Dynamic.Resource(deployments).Namespace(t.namespace).Create(ctx, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "apps/v1", "kind": "Deployment", "metadata": map[string]any{"name": name},
		"spec": map[string]any{
			"replicas": int64(replicas),
			// It must stay above any minReadySeconds.
			"progressDeadlineSeconds": int64(1 << 30),
			"selector":                map[string]any{"matchLabels": labels},
			"template": map[string]any{
				"metadata": map[string]any{"labels": labels},
				"spec":     podSpec(firstImage),
			},
		},
	}}, metav1.CreateOptions{})
	return err
}

// enterNamespace creates the one that the tenant's Deployments go into from now on.
func (t *tenant) enterNamespace(ctx context.Context, name string) error {
	t.objects.Add(1)
	t.namespace = name
	return t.client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
}

func podSpec(image string) map[string]any {
	return map[string]any{"containers": []any{map[string]any{"name": "app", "image": image}}}
}

func (t *tenant) setImage(ctx context.Context, name, image string) error {
	return t.patch(ctx, deployments, name, map[string]any{"spec": map[string]any{"template": map[string]any{"spec": podSpec(image)}}})
}

// setMinReady breaks the probe with a negative value, which kcp takes and the cluster does not.
func (t *tenant) setMinReady(ctx context.Context, seconds int) error {
	return t.patch(ctx, deployments, probeName, map[string]any{"spec": map[string]any{"minReadySeconds": seconds}})
}
