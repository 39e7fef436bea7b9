package mirror

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/kcp-dev/logicalcluster/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// server serves one object a page.
type server struct {
	// mu orders the end of an outage before the next list, which only a timer starts.
	mu      sync.Mutex
	objects []metav1.PartialObjectMetadata
	version string
	down    error
	watch   *watch.RaceFreeFakeWatcher
	// selectors holds those of each request.
	selectors []string
}

func (s *server) List(_ context.Context, options metav1.ListOptions) (*metav1.PartialObjectMetadataList, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.selectors = append(s.selectors, "list "+options.LabelSelector+" "+options.FieldSelector)
	page := &metav1.PartialObjectMetadataList{ListMeta: metav1.ListMeta{ResourceVersion: s.version}}
	at := len(options.Continue)
	page.Items = s.objects[min(at, len(s.objects)):min(at+1, len(s.objects))]
	if at+1 < len(s.objects) {
		page.Continue = options.Continue + "."
	}
	return page, s.down
}

func (s *server) Watch(_ context.Context, options metav1.ListOptions) (watch.Interface, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.selectors = append(s.selectors, "watch "+options.LabelSelector+" "+options.FieldSelector)
	s.watch = watch.NewRaceFreeFake()
	return s.watch, s.down
}

func objectAt(workspace, version string) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
		Namespace: "default", Name: "same", ResourceVersion: version, Annotations: map[string]string{logicalcluster.AnnotationKey: workspace},
	}}
}

func show(value *string) string {
	if value == nil {
		return "none"
	}
	return *value
}

func TestMirror(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{objects: []metav1.PartialObjectMetadata{*objectAt("a", "1"), *objectAt("b", "2")}, version: "2"}
		var changes []string
		m := New(Config[string]{
			Source: FromResource(s), Wildcard: true,
			Convert: func(object client.Object) *string { return new(object.GetResourceVersion()) },
			OnChange: func(key Key, before, after *string) {
				changes = append(changes, fmt.Sprintf("%s: %s to %s", key.Cluster, show(before), show(after)))
			},
		})
		expect := func(step string, current bool, a string, wantChanges ...string) {
			t.Helper()
			time.Sleep(2 * lastRetry)
			synctest.Wait()
			if diff := cmp.Diff(wantChanges, changes); diff != "" {
				t.Fatalf("%s: %s", step, diff)
			}
			if got := show(m.Get(Key{"a", "default", "same"})); got != a || m.State().Current != current {
				t.Fatalf("%s: a is at %s (want %s), and the state is %+v", step, got, a, m.State())
			}
			changes = nil
		}
		go m.Run(t.Context())
		expect("the same name in two workspaces", true, "1", "a: none to 1", "b: none to 2")

		m.Observe(objectAt("a", "5"))
		s.watch.Delete(objectAt("a", "3"))
		s.watch.Add(objectAt("a", "4"))
		s.watch.Modify(objectAt("a", "5"))
		expect("a write is ahead of the watch", true, "5")

		s.watch.Delete(objectAt("a", "7"))
		expect("a deletion", true, "none", "a: 5 to none")
		m.Observe(objectAt("a", "6"))
		expect("a write is behind the watch", true, "none")

		s.down = errors.New("connection refused")
		s.watch.Stop()
		expect("an outage removes nothing", false, "none")
		if !errors.Is(m.State().Err, s.down) || m.Count("b", "default") != 1 {
			t.Fatalf("the state is %+v, with %v", m.State(), m.All())
		}

		s.mu.Lock()
		s.down, s.objects, s.version = nil, s.objects[:1], "1"
		s.mu.Unlock()
		expect("a restore from a backup", true, "1", "a: none to 1", "b: 2 to none")
	})
}

func TestOnlyAServedListMakesAMirrorCurrent(t *testing.T) {
	refused := errors.New("refused")
	type result struct {
		Current, NotFound, Refused bool
		Objects                    int
	}
	for reason, test := range map[string]struct {
		version string
		check   error
		want    result
	}{
		"an empty list":                   {version: "7", want: result{Current: true}},
		"a list with no resource version": {want: result{NotFound: true, Objects: 1}},
		"a watch that fails its check":    {version: "7", check: refused, want: result{Refused: true}},
	} {
		t.Run(reason, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &server{objects: []metav1.PartialObjectMetadata{*objectAt("a", "1")}, version: "1"}
				var check error
				m := New(Config[string]{
					Source:  FromResource(s).Checked(func(context.Context) error { return check }),
					Convert: func(object client.Object) *string { return new(object.GetName()) },
				})
				go m.Run(t.Context())
				synctest.Wait()

				s.objects, s.version, check = nil, test.version, test.check
				s.watch.Stop()
				time.Sleep(2 * lastRetry)
				synctest.Wait()
				state := m.State()
				got := result{state.Current, apierrors.IsNotFound(state.Err), errors.Is(state.Err, refused), len(m.All())}
				if diff := cmp.Diff(test.want, got); diff != "" {
					t.Errorf("(-want +got):\n%s", diff)
				}
			})
		})
	}
}

func TestEveryRequestHasTheSelectors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{objects: []metav1.PartialObjectMetadata{*objectAt("a", "1"), *objectAt("b", "2")}, version: "2"}
		m := New(Config[string]{
			Source:  FromResource(s).Labelled("owner", "east").Named("same").Checked(func(context.Context) error { return nil }),
			Convert: func(client.Object) *string { return nil },
		})
		go m.Run(t.Context())
		synctest.Wait()
		const selectors = " owner=east metadata.name=same"
		if diff := cmp.Diff([]string{"list" + selectors, "list" + selectors, "watch" + selectors}, s.selectors); diff != "" {
			t.Error(diff)
		}
	})
}
