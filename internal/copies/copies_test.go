package copies_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/redact"
)

var (
	owner  = copies.OwnerOf("provider", "east")
	origin = copies.Origin{Workspace: "tenant", Namespace: "shop"}
	hashed = copies.Place{Origin: origin, Name: owner.Namespace(origin)}
)

func parse(t *testing.T, manifest string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	if err := utilyaml.Unmarshal([]byte(manifest), &object.Object); err != nil {
		t.Fatal(err)
	}
	return object
}

// These are stored on clusters and in kcp, so they must never change.
func TestStoredForms(t *testing.T) {
	source := parse(t, `
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  namespace: shop
  uid: u
  resourceVersion: "7"
  finalizers: [example.com/hold]
  ownerReferences: [{apiVersion: v1, kind: Secret, name: s, uid: s}]
  labels: {app: a, workload.kcp.io/owner: forged, claimed.internal.apis.kcp.io/x: "y"}
  annotations: {note: hello, deployment.kubernetes.io/revision: "3", kcp.io/cluster: tenant, kcp.io/namespace-locator: forged, kubectl.kubernetes.io/last-applied-configuration: secret}
data: {a: b}
status: {forged: true}`)
	want := parse(t, `
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  namespace: kcp-emi94imj2217
  labels: {app: a, workload.kcp.io/owner: s53jk7lbhxogzpq4}
  annotations:
    note: hello
    kcp.io/namespace-locator: '{"cluster":"tenant","namespace":"shop"}'
    workload.kcp.io/source-uid: u
    workload.kcp.io/source-revision: v1:u:r7
    workload.kcp.io/source-generation: "0"
data: {a: b}`)
	stamp := copies.StampFor(origin, source)
	got, _ := owner.Copy(source, hashed)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	damaged := copies.Stamp{Origin: origin}
	for reason, c := range map[string]struct {
		uid, applied string
		want         copies.Stamp
	}{
		"intact":                  {"u", copies.SourceUIDAnnotation, stamp},
		"removed":                 {"", "note", damaged},
		"changed by admission":    {"other", copies.SourceUIDAnnotation, damaged},
		"written by someone else": {"u", "note", damaged},
	} {
		annotations := got.GetAnnotations()
		annotations[copies.SourceUIDAnnotation] = c.uid
		got.SetAnnotations(annotations)
		got.SetManagedFields([]metav1.ManagedFieldsEntry{{
			Manager: copies.FieldManager, Operation: metav1.ManagedFieldsOperationApply,
			FieldsV1: metav1.NewFieldsV1(`{"f:metadata":{"f:annotations":{"f:` + c.applied + `":{}}}}`),
		}})
		if read, ours := owner.StampOf(got); !ours || read != c.want {
			t.Errorf("%s: the stamp reads back as %+v, %v", reason, read, ours)
		}
	}
	if got, want := provider.TargetName("eu.east", "u"), "landfall-target-eu-east-5puz8gr2"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWhatIsNotOurs(t *testing.T) {
	source := parse(t, `{apiVersion: batch/v1, kind: Job, metadata: {name: a, uid: u}}`)
	for name, edit := range map[string]func(*unstructured.Unstructured){
		"no stamp": func(u *unstructured.Unstructured) { u.SetAnnotations(nil) },
		"another workspace's namespace": func(u *unstructured.Unstructured) {
			u.SetNamespace(owner.Namespace(copies.Origin{Workspace: "other", Namespace: "shop"}))
		},
		"another target's namespace": func(u *unstructured.Unstructured) {
			u.SetNamespace(copies.OwnerOf("provider", "west").Namespace(origin))
		},
		"another original name": func(u *unstructured.Unstructured) { u.SetNamespace("blog") },
		"another target's, under its original name": func(u *unstructured.Unstructured) {
			u.SetNamespace(origin.Namespace)
			u.SetLabels(map[string]string{copies.OwnerLabel: string(copies.OwnerOf("provider", "west"))})
		},
		"a name that no copy has": func(u *unstructured.Unstructured) {
			u.SetNamespace("kube-system")
			u.SetAnnotations(map[string]string{"kcp.io/namespace-locator": `{"cluster":"tenant","namespace":"kube-system"}`})
		},
		"made by a controller": func(u *unstructured.Unstructured) {
			u.SetOwnerReferences(parse(t, `metadata: {ownerReferences: [{kind: CronJob, name: a}]}`).GetOwnerReferences())
		},
	} {
		object, _ := owner.Copy(source, hashed)
		edit(object)
		if _, ours := owner.StampOf(object); ours {
			t.Errorf("%s: it passes for a copy", name)
		}
	}
}

func TestRulesOfKinds(t *testing.T) {
	for name, c := range map[string]struct {
		apiVersion, kind, body, want string
		warnings                     []string
	}{
		"kcp's tokens": {"v1", "ServiceAccount", `secrets: [{name: a-token-x1}, {name: registry}]`, `secrets: [{name: registry}]`, nil},
		"job template": {
			"batch/v1", "CronJob", `spec: {jobTemplate: {metadata: {labels: {a: b, workload.kcp.io/owner: x}}}}`, `spec: {jobTemplate: {metadata: {labels: {a: b}}}}`, nil,
		},
		"claims": {
			"apps/v1", "StatefulSet",
			`spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}, volumeClaimTemplates: [{metadata: {annotations: {kcp.io/namespace-locator: x}}}]}`,
			`spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain}, volumeClaimTemplates: [{metadata: {annotations: {}}}]}`,
			[]string{"spec.persistentVolumeClaimRetentionPolicy.whenDeleted is applied as Retain: only deleting a claim, its namespace or its workspace destroys a volume"},
		},
		"odd shapes":            {"apps/v1", "StatefulSet", `spec: {template: 1, volumeClaimTemplates: [2]}`, "", nil},
		"nulls":                 {"v1", "Service", `spec: {clusterIP: null, ports: [{port: 80, nodePort: null}], externalIPs: [null]}`, `spec: {ports: [{port: 80}], externalIPs: [null]}`, nil},
		"a custom kind's nulls": {"example.com/v1", "Widget", `spec: {size: null}`, "", nil},
		"the workspace's partition": {
			"apps/v1", "StatefulSet", `spec: {updateStrategy: {type: OnDelete, rollingUpdate: {partition: 0}}}`, `spec: {updateStrategy: {type: OnDelete}}`, nil,
		},
		"the tenant's partition": {"apps/v1", "StatefulSet", `spec: {updateStrategy: {type: OnDelete, rollingUpdate: {partition: 2}}}`, "", nil},
	} {
		source := parse(t, "{apiVersion: "+c.apiVersion+", kind: "+c.kind+", metadata: {name: a, namespace: shop}, "+c.body+"}")
		before := source.DeepCopy()
		got, warnings := owner.Copy(source, hashed)
		for _, key := range []string{"apiVersion", "kind", "metadata"} {
			delete(got.Object, key)
		}
		if c.want == "" {
			c.want = c.body
		}
		if diff := cmp.Diff(parse(t, c.want), got) + cmp.Diff(c.warnings, warnings) + cmp.Diff(before, source); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestStatusInTheWorkspacesTerms(t *testing.T) {
	status := copies.Status(parse(t, `
observedGeneration: 9
active: [{namespace: `+owner.Namespace(origin)+`}]
conditions: [{type: A, observedGeneration: 8, message: at 10.0.0.1}]`).Object)
	scrubber := redact.New(redact.Scope{Renames: map[string]string{owner.Namespace(origin): origin.Namespace}})
	status = status.ToWorkspace(copies.Stamp{Origin: origin, Generation: 3}, 9, scrubber.Status)
	want := parse(t, `{observedGeneration: 3, active: [{namespace: shop}], conditions: [{type: A, observedGeneration: 2, message: "at [address]"}]}`)
	if diff := cmp.Diff(copies.Status(want.Object), status); diff != "" {
		t.Error(diff)
	}
}
