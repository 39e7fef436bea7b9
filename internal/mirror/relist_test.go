package mirror

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestRelist(t *testing.T) {
	const every = time.Minute
	at := func(version string, uid types.UID) *metav1.PartialObjectMetadata {
		object := objectAt("a", version)
		object.UID = uid
		return object
	}
	type result struct {
		Calls   []string
		Holds   string
		Current bool
	}
	// The mirror starts with x at version 50.
	for reason, test := range map[string]struct {
		every                                time.Duration
		listed                               *metav1.PartialObjectMetadata
		version                              string
		down                                 error
		observedBefore, observedDuring       *metav1.PartialObjectMetadata
		observedAfterwards, watchedAfterward *metav1.PartialObjectMetadata
		want                                 result
	}{
		"never":           {listed: at("10", "x"), version: "10", want: result{nil, "x@50", true}},
		"nothing differs": {every: every, listed: at("50", "x"), version: "60", want: result{nil, "x@50", true}},
		"an object is lost": {every: every, version: "10",
			want: result{[]string{"x@50 to none"}, "none", true}},
		"another object has the version": {every: every, listed: at("50", "y"), version: "50",
			want: result{[]string{"x@50 to y@50"}, "y@50", true}},
		"the watch works after a restore": {every: every, listed: at("10", "x"), version: "10", watchedAfterward: at("11", "x"),
			want: result{[]string{"x@50 to x@10", "x@10 to x@11"}, "x@11", true}},
		"Observe works after a restore": {every: every, listed: at("10", "x"), version: "10", observedAfterwards: at("11", "x"),
			want: result{[]string{"x@50 to x@10"}, "x@11", true}},
		"a restore undoes a write": {every: every, listed: at("10", "x"), version: "10", observedBefore: at("51", "x"),
			want: result{[]string{"x@51 to x@10"}, "x@10", true}},
		"a write overtakes the list": {every: every, listed: at("50", "x"), version: "60", observedDuring: at("61", "x"),
			want: result{nil, "x@61", true}},
		"a create overtakes the list": {every: every, version: "60", observedDuring: at("61", "y"),
			want: result{nil, "y@61", true}},
		"a write overtakes the list of a restored server": {every: every, listed: at("10", "x"), version: "10", observedDuring: at("11", "x"),
			want: result{[]string{"x@50 to x@11"}, "x@11", true}},
		"the list has seen a write's deletion": {every: every, version: "60", observedDuring: at("55", "x"),
			want: result{[]string{"x@55 to none"}, "none", true}},
		"the list fails": {every: every, down: errors.New("refused"),
			want: result{[]string{"state"}, "x@50", false}},
	} {
		t.Run(reason, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &server{objects: []metav1.PartialObjectMetadata{*at("50", "x")}, version: "50"}
				var (
					m     *Mirror[string]
					calls []string
					lists int
				)
				observe := func(object *metav1.PartialObjectMetadata) {
					if object != nil {
						m.Observe(object)
					}
				}
				source := FromResource(s)
				source.list = func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
					if lists++; lists == 2 {
						observe(test.observedDuring)
					}
					return s.List(ctx, options)
				}
				m = New(Config[string]{
					Source: source, Wildcard: true, RelistEvery: test.every,
					Convert: func(object client.Object) *string {
						return new(fmt.Sprintf("%s@%s", object.GetUID(), object.GetResourceVersion()))
					},
					OnChange: func(_ Key, before, after *string) { calls = append(calls, show(before)+" to "+show(after)) },
					OnState:  func() { calls = append(calls, "state") },
				})
				go m.Run(t.Context())
				synctest.Wait()

				observe(test.observedBefore)
				s.mu.Lock()
				calls, s.objects, s.version, s.down = nil, nil, test.version, test.down
				if test.listed != nil {
					s.objects = append(s.objects, *test.listed)
				}
				s.mu.Unlock()
				time.Sleep(every)
				synctest.Wait()
				observe(test.observedAfterwards)
				if test.watchedAfterward != nil {
					s.watch.Modify(test.watchedAfterward)
					synctest.Wait()
				}
				got := result{calls, show(m.Get(Key{"a", "default", "same"})), m.State().Current}
				if diff := cmp.Diff(test.want, got); diff != "" {
					t.Errorf("(-want +got):\n%s", diff)
				}
			})
		})
	}
}

func TestPagesOfWholeObjectsStaySmall(t *testing.T) {
	for want, page := range map[int64]client.ObjectList{largestPage: &metav1.PartialObjectMetadataList{}, largestWholePage: &unstructured.UnstructuredList{}} {
		var limits []int64
		f := &feed[string]{Mirror: New(Config[string]{Source: Source{list: func(_ context.Context, options metav1.ListOptions) (runtime.Object, error) {
			page.SetResourceVersion("1")
			limits = append(limits, options.Limit)
			page.SetContinue(strings.Repeat("more", 10-len(limits)))
			return page, nil
		}}})}
		if _, err := f.list(t.Context(), metav1.ListOptions{}); err != nil || slices.Max(limits) != want {
			t.Errorf("a %T is read in pages of %v (%v), want up to %d", page, limits, err, want)
		}
	}
}

func TestSameJudgesWhatAListBringsAgain(t *testing.T) {
	for reason, test := range map[string]struct {
		same             func(a, b *string) bool
		content, version string
		want             []string
	}{
		"by default any difference counts": {content: "X", version: "50", want: []string{"x to X"}},
		"a difference that Same ignores":   {same: equalFold, content: "X", version: "50"},
		"one that it does not":             {same: equalFold, content: "y", version: "50", want: []string{"x to y"}},
		"another version always counts":    {same: equalFold, content: "X", version: "51", want: []string{"x to X"}},
	} {
		t.Run(reason, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &server{version: "60"}
				serve := func(content, version string) {
					s.mu.Lock()
					defer s.mu.Unlock()
					s.objects = []metav1.PartialObjectMetadata{*objectAt("a", version)}
					s.objects[0].UID = types.UID(content)
				}
				var calls []string
				m := New(Config[string]{
					Source: FromResource(s), RelistEvery: time.Minute, Same: test.same,
					Convert:  func(object client.Object) *string { return new(string(object.GetUID())) },
					OnChange: func(_ Key, before, after *string) { calls = append(calls, show(before)+" to "+show(after)) },
				})
				serve("x", "50")
				go m.Run(t.Context())
				synctest.Wait()
				calls = nil
				serve(test.content, test.version)
				time.Sleep(time.Minute)
				synctest.Wait()
				if diff := cmp.Diff(test.want, calls); diff != "" {
					t.Errorf("(-want +got):\n%s", diff)
				}
				if got := show(m.Get(Key{Namespace: "default", Name: "same"})); got != test.content {
					t.Errorf("the mirror holds %s, want %s", got, test.content)
				}
			})
		})
	}
}

func equalFold(a, b *string) bool { return strings.EqualFold(*a, *b) }
