package syncer

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"strconv"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/features"
	featuretesting "k8s.io/client-go/features/testing"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/cluster"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/redact"
	"github.com/landfall-project/landfall/report"
)

func secretHolding(name string, value []byte) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "Secret",
		"metadata": map[string]any{"name": name, "resourceVersion": "1"},
		"data":     map[string]any{"key": base64.StdEncoding.EncodeToString(value)},
	}}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if wait.PollUntilContextTimeout(t.Context(), time.Millisecond, time.Minute, true, func(context.Context) (bool, error) { return holds(), nil }) != nil {
		t.Fatal("timed out waiting for " + what)
	}
}

// besideSecrets returns a Deployment whose namespace has copies of these Secrets on a fake cluster.
func besideSecrets(t testing.TB, secrets ...*unstructured.Unstructured) subject {
	t.Helper()
	owner, origin := copies.OwnerOf("provider", "east"), copies.Origin{Workspace: "tenant", Namespace: "shop"}
	var stored []runtime.Object
	for _, source := range secrets {
		copied, _ := owner.Copy(source, copies.Place{Origin: origin, Name: owner.Namespace(origin)})
		stored = append(stored, copied)
	}
	featuretesting.SetFeatureDuringTest(t, features.WatchListClient, false) // The fake cannot stream a list.
	lists := map[schema.GroupVersionResource]string{{Version: "v1", Resource: "secrets"}: "SecretList"}
	client := fake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), lists, stored...)
	c := &caches{cluster: &inventory{client: &cluster.Client{Owner: owner, Dynamic: client}, queue: newQueue(1)}}
	s := subject{key: objectKey(origin, copies.DeploymentKind, "web"), caches: c, settings: &settings{kinds: provider.NativeKinds()}, clusterNamespace: owner.Namespace(origin)}
	kind, _ := s.settings.kind(copies.SecretKind)
	c.cluster.copies.Set(t.Context(), []provider.Kind{kind}, c.cluster.newCopies)
	t.Cleanup(c.cluster.copies.Stop)
	eventually(t, "the list", func() bool { return !s.blind() })
	return s
}

func TestSecretsAreIndexedOnceAndForgottenWhenGone(t *testing.T) {
	s := besideSecrets(t, secretHolding("db", []byte("a-long-password")))
	indexed := func() *secretIndex { return s.caches.secrets.byNamespace[s.origin()] }
	if got, want := s.redactor().Text("tried a-long-password"), "tried [redacted]"; got != want {
		t.Fatalf("it says %q, want %q", got, want)
	}
	first := indexed().index
	if s.redactor().Text("again"); indexed().index != first {
		t.Error("a second text built another index")
	}

	source := secretHolding("api", []byte("a-newer-token"))
	newer, _ := s.caches.cluster.client.Owner.Copy(source, s.place())
	newer.SetResourceVersion("100")
	s.copies(copies.SecretKind).Observe(newer)
	if got, want := s.redactor().Text("a-long-password, a-newer-token"), "[redacted], [redacted]"; got != want {
		t.Errorf("with a new Secret it says %q, want %q", got, want)
	}

	s.key = objectKey(s.origin(), copies.SecretKind, "db")
	s.caches.cluster.copies.Stop()
	s.forgetOldSecret()
	if indexed().index != nil {
		t.Error("an index is held for a Secret that no cache has")
	}
}

func TestLargeIndexDisplacesNoOther(t *testing.T) {
	value := make([]byte, 32<<20)
	_, _ = rand.Read(value)
	large, small := besideSecrets(t, secretHolding("large", value)), secretHolding("db", []byte("a-long-password"))
	other := copies.Origin{Workspace: "other", Namespace: "shop"}
	copied, _ := large.caches.cluster.client.Owner.Copy(small, copies.Place{Origin: other, Name: large.caches.cluster.client.Owner.Namespace(other)})
	copied.SetResourceVersion("100")
	large.copies(copies.SecretKind).Observe(copied)
	neighbour := large
	neighbour.key, neighbour.clusterNamespace = objectKey(other, copies.DeploymentKind, "web"), copied.GetNamespace()

	subjects := []subject{neighbour, large}
	first := []*redact.Index{neighbour.secretIndex(foreignSet{}), large.secretIndex(foreignSet{})}
	for i, s := range subjects {
		if index := s.secretIndex(foreignSet{}); index == nil || index != first[i] {
			t.Errorf("the index of %s was not kept", s.workspace)
		}
	}
}

// BenchmarkRefusal describes one refusal beside a namespace's Secrets: as the
// syncer does, with its index, and by a search of them all.
func BenchmarkRefusal(b *testing.B) {
	refusal := apierrors.NewBadRequest(`admission webhook "policy.example.com" denied the request: every container needs a memory limit`)
	for _, size := range []struct{ count, bytes int }{{1, 32}, {10, 1 << 20}, {1000, 10 << 10}} {
		secrets := make([]*unstructured.Unstructured, size.count)
		for i := range secrets {
			value := make([]byte, size.bytes)
			_, _ = rand.Read(value)
			secrets[i] = secretHolding("s"+strconv.Itoa(i), value)
		}
		name := fmt.Sprintf("%dx%dB", size.count, size.bytes)
		b.Run(name+"/indexed", func(b *testing.B) {
			s := besideSecrets(b, secrets...)
			s.redactor().Text("the first text builds the index")
			for b.Loop() {
				s.redactor().Describe(workload.OperationCreate, refusal)
			}
		})
		b.Run(name+"/searched", func(b *testing.B) {
			for b.Loop() {
				report.Redactor{Secrets: secrets}.Describe(workload.OperationCreate, refusal)
			}
		})
	}
}
