package mirror

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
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

var errTooDeep = apierrors.NewInternalError(errors.New("invalid character '[' exceeded max depth"))

// shard serves one object in each workspace, a page at a time.
type shard struct {
	mu sync.Mutex
	// versions holds each object's, and failures the error of each list that reaches a workspace.
	versions map[logicalcluster.Name]int
	failures map[logicalcluster.Name]error
	// known is what the mirror's user knows of.
	known []logicalcluster.Name
	down  error
	watch *watch.RaceFreeFakeWatcher
	// inexact counts the lists of one healthy workspace that ask for no particular moment.
	inexact int
}

type workspaceKey struct{}

func (s *shard) List(ctx context.Context, options metav1.ListOptions) (*metav1.PartialObjectMetadataList, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	page := &metav1.PartialObjectMetadataList{ListMeta: metav1.ListMeta{ResourceVersion: "100"}}
	if s.down != nil || options.LabelSelector == noObject {
		return page, s.down
	}
	names := slices.Sorted(maps.Keys(s.versions))[len(options.Continue):]
	if only, found := ctx.Value(workspaceKey{}).(logicalcluster.Name); found {
		if names = []logicalcluster.Name{only}; options.ResourceVersion != "100" && s.failures[only] == nil {
			s.inexact++
		}
	}
	if len(names) > 1 {
		page.Continue = options.Continue + "."
	}
	if version, found := s.versions[names[0]]; found {
		page.Items = append(page.Items, *objectAt(names[0].String(), strconv.Itoa(version)))
	}
	return page, s.failures[names[0]]
}

func (s *shard) Watch(context.Context, metav1.ListOptions) (watch.Interface, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watch = watch.NewRaceFreeFake()
	return s.watch, s.down
}

func (s *shard) mirror(onChange func(Key, *string, *string), onState func()) *Mirror[string] {
	return New(Config[string]{
		Source: FromResource(s), Wildcard: true, OnChange: onChange, OnState: onState,
		Convert: func(object client.Object) *string { return new(object.GetResourceVersion()) },
		Workspaces: &Workspaces{
			Names: func() []logicalcluster.Name {
				s.mu.Lock()
				defer s.mu.Unlock()
				return slices.Clone(s.known)
			},
			In: func(ctx context.Context, name logicalcluster.Name) context.Context {
				return context.WithValue(ctx, workspaceKey{}, name)
			},
		},
	})
}

// change edits the shard, and lets the mirror follow.
func (s *shard) change(edit func()) {
	s.mu.Lock()
	edit()
	s.mu.Unlock()
	time.Sleep(2 * lastRetry)
	synctest.Wait()
}

// describe says what a mirror holds of the workspaces a, b and c, and how far that can be trusted.
func describe(m *Mirror[string]) (all []string) {
	for _, workspace := range []logicalcluster.Name{"a", "b", "c"} {
		key, state := Key{workspace, "default", "same"}, "failed"
		_, unlistable := m.Unlistable()[workspace]
		switch _, known := m.Read(key).Get(); {
		case known != m.ReadAll(workspace, "default").State().Current:
			state = "inconsistent"
		case known:
			state = "known"
		case unlistable:
			state = "unlistable"
		case m.StateIn(workspace).Loading():
			state = "loading"
		}
		all = append(all, show(m.Get(key))+" "+state)
	}
	return all
}

func TestFirstListWithAWorkspaceThatFails(t *testing.T) {
	lost := &url.Error{Op: "Get", Err: errors.New("connection reset")}
	for reason, test := range map[string]struct {
		failures map[logicalcluster.Name]error
		down     error
		want     []string
	}{
		"kcp cannot encode it":        {failures: map[logicalcluster.Name]error{"b": errTooDeep}, want: []string{"1 known", "none unlistable", "none loading"}},
		"the client cannot decode it": {failures: map[logicalcluster.Name]error{"b": errors.New("bad JSON")}, want: []string{"1 known", "none unlistable", "none loading"}},
		"all hold such an object":     {failures: map[logicalcluster.Name]error{"a": errTooDeep, "b": errTooDeep}, want: []string{"none unlistable", "none unlistable", "none loading"}},
		"it is in no known workspace": {failures: map[logicalcluster.Name]error{"c": errTooDeep}, want: []string{"1 known", "2 known", "none loading"}},
		"another refuses the list":    {failures: map[logicalcluster.Name]error{"a": errTooDeep, "b": apierrors.NewUnauthorized("")}, want: []string{"none unlistable", "none failed", "none loading"}},
		"the connection is lost":      {failures: map[logicalcluster.Name]error{"a": errTooDeep, "b": lost}, want: []string{"none failed", "none failed", "none failed"}},
		"kcp fails every list":        {down: apierrors.NewInternalError(errors.New("no storage")), want: []string{"none failed", "none failed", "none failed"}},
	} {
		t.Run(reason, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &shard{versions: map[logicalcluster.Name]int{"a": 1, "b": 2, "c": 3}, known: []logicalcluster.Name{"a", "b", "a"}, failures: test.failures, down: test.down}
				m := s.mirror(nil, nil)
				go m.Run(t.Context())
				s.change(func() {})
				if diff := cmp.Diff(test.want, describe(m)); diff != "" || s.inexact > 0 {
					t.Errorf("%d lists are of another moment; (-want +got):\n%s", s.inexact, diff)
				}
			})
		})
	}
}

func TestOthersCarryOnBesideAnUnlistableWorkspace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &shard{versions: map[logicalcluster.Name]int{"a": 1, "b": 2}, known: []logicalcluster.Name{"a", "b"}, failures: map[logicalcluster.Name]error{}}
		var (
			m     *Mirror[string]
			calls []string
		)
		m = s.mirror(func(key Key, before, after *string) {
			calls = append(calls, fmt.Sprintf("%s: %s to %s, current %t", key.Cluster, show(before), show(after), m.StateIn(key.Cluster).Current))
		}, func() { calls = append(calls, fmt.Sprint("current ", m.State().Current)) })
		go m.Run(t.Context())
		synctest.Wait()
		step := func(name string, edit func(), want []string, wantCalls ...string) {
			t.Helper()
			calls = nil
			s.change(edit)
			if diff := cmp.Diff([][]string{want, wantCalls}, [][]string{describe(m), calls}); diff != "" {
				t.Fatalf("%s (-want +got):\n%s", name, diff)
			}
		}
		step("its event ends the watch", func() { s.failures["b"] = errTooDeep; s.watch.Error(&errTooDeep.ErrStatus) },
			[]string{"1 known", "2 unlistable", "none loading"}, "current true")
		since := m.Unlistable()["b"]
		step("the watch serves the others", func() { s.versions["a"] = 101; s.watch.Modify(objectAt("a", "101")) },
			[]string{"101 known", "2 unlistable", "none loading"}, "a: 1 to 101, current true")
		step("its events keep coming", func() { s.versions["a"] = 102; s.watch.Error(&errTooDeep.ErrStatus) },
			[]string{"102 known", "2 unlistable", "none loading"}, "a: 101 to 102, current true")
		step("a workspace is new", func() { s.versions["c"], s.known = 3, append(s.known, "c") },
			[]string{"102 known", "2 unlistable", "3 known"}, "c: none to 3, current false", "current true")
		if got := m.Unlistable()["b"]; !got.Equal(since) {
			t.Errorf("the failure began at %s, and now at %s", since, got)
		}
		step("the object goes", func() { delete(s.failures, "b"); delete(s.versions, "b") },
			[]string{"102 known", "none known", "3 known"}, "b: 2 to none, current false", "current true")
		step("another error ends the watch", func() { s.watch.Error(&apierrors.NewInternalError(errors.New("connection lost")).ErrStatus) },
			[]string{"102 known", "none known", "3 known"}, "current false", "current true")
	})
}
