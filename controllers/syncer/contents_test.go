package syncer

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/kcp-dev/logicalcluster/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic/fake"
	metadatafake "k8s.io/client-go/metadata/fake"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
)

func TestContentIsCachedOnlyWherePlacedAndWithinTheBudget(t *testing.T) {
	client := fake.NewSimpleDynamicClient(runtime.NewScheme())
	c := idleCaches(client)
	c.contents.limit = 2500
	s := newShard("", &kcp.Client{Dynamic: client, Metadata: metadatafake.NewSimpleMetadataClient(runtime.NewScheme())}, c.target.UID, c.queue, &c.paths)
	// The shard does not run, so its sources never list.
	s.sources.Set(t.Context(), []provider.Kind{deployments}, func(kind provider.Kind) *mirror.Mirror[decide.Source] { return s.newSources(kind, c) })
	t.Cleanup(s.sources.Stop)
	sources, _ := s.sources.Get(deployments)

	version := 0
	store := func(object metav1.Object, workspace, namespace, name string) {
		version++
		object.SetNamespace(namespace)
		object.SetName(name)
		object.SetResourceVersion(fmt.Sprint(version))
		object.SetAnnotations(map[string]string{logicalcluster.AnnotationKey: workspace})
	}
	label := func(workspace, name, placed string) {
		namespace := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"placed": placed}}}
		store(namespace, workspace, "", name)
		s.namespaces.Observe(namespace)
		s.dropUnplacedContent(c, copies.Origin{Workspace: logicalcluster.Name(workspace), Namespace: name})
	}
	write := func(workspace, namespace, name string, size int) {
		object := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"text": strings.Repeat("x", size)}}}
		store(object, workspace, namespace, name)
		sources.Observe(object)
	}
	expect := func(step string, want ...string) {
		t.Helper()
		var got []string
		for k, source := range sources.All() {
			if source.Content != nil {
				got = append(got, k.Name)
			}
		}
		if slices.Sort(got); !slices.Equal(want, got) {
			t.Errorf("%s: the content of %v is cached, want that of %v", step, got, want)
		}
	}
	for _, workspace := range []string{"a", "b"} {
		p := &scheduling.Placement{Status: scheduling.PlacementStatus{
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"placed": "yes"}},
			Targets:           []scheduling.TargetStatus{{UID: c.target.UID, Role: scheduling.RoleActive}},
		}}
		store(p, workspace, "", "default")
		s.placements.Observe(p)
		label(workspace, "shop", "yes")
		label(workspace, "attic", "no")
	}

	write("a", "attic", "stored", 10)
	expect("not placed")
	for _, name := range []string{"a1", "a2", "a3"} {
		write("a", "shop", name, 1000)
	}
	write("b", "shop", "b1", 1000)
	expect("past one workspace's budget", "a1", "a2", "b1")
	write("a", "shop", "a1", 3000)
	write("a", "shop", "a3", 1000)
	expect("one has outgrown it", "a2", "a3", "b1")
	label("a", "shop", "no")
	expect("no longer placed", "b1")
	if diff := cmp.Diff([]logicalcluster.Name{"b"}, slices.Collect(maps.Keys(c.contents.kept))); diff != "" {
		t.Errorf("the workspaces that are charged (-want +got):\n%s", diff)
	}
}
