package syncer

import (
	"context"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/features"
	featuretesting "k8s.io/client-go/features/testing"
	clienttesting "k8s.io/client-go/testing"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/cluster"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/provider"
)

func TestTextWaitsForTheSecretsThatItMayQuote(t *testing.T) {
	const value, encoded = "a-long-password", "YS1sb25nLXBhc3N3b3Jk"
	owner, origin := copies.OwnerOf("provider", "east"), copies.Origin{Workspace: "tenant", Namespace: "shop"}
	source := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Secret", "data": map[string]any{"key": encoded}}}
	source.SetName("db")
	secret, _ := owner.Copy(source, copies.Place{Origin: origin, Name: owner.Namespace(origin)})

	featuretesting.SetFeatureDuringTest(t, features.WatchListClient, false) // The fake cannot stream a list.
	answers := make(chan error, 1)
	client := fake.NewSimpleDynamicClient(runtime.NewScheme(), secret)
	client.PrependReactor("list", "secrets", func(clienttesting.Action) (bool, runtime.Object, error) {
		select {
		case err := <-answers:
			if err != nil {
				return true, nil, err
			}
			list := &unstructured.UnstructuredList{Items: []unstructured.Unstructured{*secret}}
			list.SetResourceVersion("1")
			return true, list, nil
		case <-t.Context().Done():
			return true, nil, t.Context().Err()
		}
	})
	c := &caches{cluster: &inventory{client: &cluster.Client{Owner: owner, Dynamic: client}, queue: newQueue(1)}}
	s := subject{key: objectKey(origin, copies.DeploymentKind, "web"), caches: c, settings: &settings{kinds: provider.NativeKinds()}, clusterNamespace: owner.Namespace(origin)}
	kind, _ := s.settings.kind(copies.SecretKind)
	c.cluster.copies.Set(t.Context(), []provider.Kind{kind}, c.cluster.newCopies)

	refusal := apierrors.NewBadRequest("the webhook dislikes " + value)
	says := func(want string) {
		t.Helper()
		full := s.redactor()
		for _, text := range []string{full.Text(refusal.Error()), full.forOperator(refusal), full.Describe(workload.OperationUpdate, refusal).Message} {
			if strings.Contains(text, value) || !strings.Contains(text, want) {
				t.Errorf("it says %q, want %q", text, want)
			}
		}
	}
	if !s.secretsLoading() {
		t.Error("nothing waits for the first list")
	}
	answers <- apierrors.NewForbidden(schema.GroupResource{Resource: "secrets"}, "", nil)
	eventually(t, "the failed list", func() bool { return !s.secretsLoading() })
	says("withheld")
	answers <- nil
	eventually(t, "the list", func() bool { return !s.blind() })
	says("dislikes [redacted]")
}

func TestRefusalHidesASecretThatHasChangedSinceItWasSent(t *testing.T) {
	secret := func(encoded string) copies.Packed {
		return copies.Pack(map[string]any{"apiVersion": "v1", "kind": "Secret", "data": map[string]any{"key": encoded}})
	}
	origin := copies.Origin{Workspace: "tenant", Namespace: "shop"}
	// The caches hold neither value any longer.
	c := &caches{cluster: &inventory{client: &cluster.Client{}}}
	s := subject{key: objectKey(origin, copies.SecretKind, "db"), caches: c, settings: &settings{}, clusterNamespace: "kcp-shop"}
	d := decide.Decision{
		Operation: workload.OperationUpdate,
		Source:    &decide.Source{Content: secret("YS1sb25nLXBhc3N3b3Jk")},
		Copy:      &decide.Copy{Secret: secret("YW4tb2xkLXBhc3N3b3Jk")},
	}
	d = attempt(t.Context(), s, d, func(context.Context) (decide.Outcome, error) {
		return decide.Outcome{}, apierrors.NewBadRequest("cannot replace an-old-password with a-long-password")
	})
	if got, want := d.Result.Error.Message, "cannot replace [redacted] with [redacted]"; got != want {
		t.Errorf("it says %q, want %q", got, want)
	}
}

func TestSecretWhoseContentIsNotCachedIsStillItsOwn(t *testing.T) {
	s := besideSecrets(t, secretHolding("db", []byte("s3cr3t")))
	s.key = objectKey(s.origin(), copies.SecretKind, "db")
	d := decide.Decision{Source: &decide.Source{}, Copy: s.secretCopy()}
	if diff := cmp.Diff("keeps [redacted]", s.requestRedactor(d).Text("keeps s3cr3t")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
