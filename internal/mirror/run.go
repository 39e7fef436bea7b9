package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/api/meta"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	// Pages grow while their annotations, and any Config.Size, stay small. Even a list of metadata has
	// kubectl's copy of each manifest in those.
	firstPage, largestPage = 16, 250
	pageBytes              = 1 << 20
	// largestWholePage is for objects of any kind with their content. Small ones say nothing
	// of the next workspace's, each of which can have 1 MiB and takes four times that to decode.
	largestWholePage = 24

	pageTimeout = time.Minute
	// The cap is low because recovery from an outage, and a kind's arrival on a
	// cluster, are noticed by this retry.
	firstRetry, lastRetry = 50 * time.Millisecond, 2 * time.Second
	// leastPoll is the shortest pause between lists while one workspace's events keep ending the watch.
	leastPoll = 200 * time.Millisecond
)

// errReported replaces an error that is already in the Mirror's State. The
// reflector would retry some errors by itself, without saying that it is behind.
var errReported = errors.New("reported")

var errNoAnswer = fmt.Errorf("starting a watch: %w", io.ErrUnexpectedEOF)

// Run keeps the Mirror current until ctx ends.
func (m *Mirror[T]) Run(ctx context.Context) {
	ctx = log.IntoContext(ctx, log.FromContext(ctx).WithValues("resource", m.config.Name))
	for delay := firstRetry; ctx.Err() == nil; delay = min(2*delay, cmp.Or(m.config.RetryEvery, lastRetry)) {
		started := time.Now()
		if due := m.listAndWatch(ctx); due {
			delay = firstRetry
			continue
		}
		m.setState(ctx, false, m.State().Err)
		if time.Since(started) > 10*lastRetry {
			delay = firstRetry
		}
		sleep(ctx, wait.Jitter(delay, 0.25))
	}
}

// sleep returns false if ctx ends first.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}

// listAndWatch lists once, and watches until that fails or the next list is due.
func (m *Mirror[T]) listAndWatch(ctx context.Context) (due bool) {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	// The timer starts with a list's end, so that it cuts none short.
	timer := time.AfterFunc(math.MaxInt64, stop)
	defer timer.Stop()
	started, feed := time.Now(), &feed[T]{Mirror: m}
	var nextPoll time.Time
	feed.onListed = func(listed split) {
		nextPoll = time.Now().Add(max(leastPoll, time.Since(started)))
		if every := m.config.RelistEvery; every > 0 {
			timer.Reset(wait.Jitter(every*4/5, 0.25))
		}
		if listed != nil {
			go func() {
				feed.awaitChange(watching, listed)
				stop()
			}()
		}
	}
	source := &cache.ListWatch{
		ListWithContextFunc: feed.listAll,
		// The request outlives watching, whose end would otherwise look like its failure.
		WatchFuncWithContext: func(_ context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return feed.watch(ctx, options)
		},
	}
	quiet := log.FromContext(ctx).V(2)
	reflector := cache.NewReflectorWithOptions(cache.ToListWatcherWithWatchListSemantics(source, feed), nil, feed, cache.ReflectorOptions{Name: m.config.Name, Logger: &quiet})
	_ = reflector.ListAndWatchWithContext(watching) // The feed has put any error in the State.
	if feed.undecodable.Load() {
		// The Mirror stays current, or a tenant who kept sending such events would stop all the others.
		return sleep(ctx, time.Until(nextPoll))
	}
	return ctx.Err() == nil && watching.Err() != nil
}

func (m *Mirror[T]) setState(ctx context.Context, current bool, err error) {
	m.mu.Lock()
	old := m.state
	m.state.Current, m.state.Err = current, err
	if current != old.Current {
		m.state.Since = time.Now()
	}
	m.mu.Unlock()

	if ctx.Err() != nil || current == old.Current && (err == nil) == (old.Err == nil) {
		return
	}
	if err != nil {
		log.FromContext(ctx).Info("Cannot watch; retrying", "error", err.Error())
	} else if old.Err != nil {
		log.FromContext(ctx).Info("Watching again")
	}
	m.config.OnState()
}

// item is a converted object on its way into the Mirror.
type item[T any] struct {
	key     Key
	value   *T
	version string
}

func (*item[T]) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

func (it *item[T]) DeepCopyObject() runtime.Object { return it } // Items are never changed.

func (m *Mirror[T]) keyOf(object client.Object) Key {
	key := Key{Namespace: object.GetNamespace(), Name: object.GetName()}
	if m.config.Wildcard {
		key.Cluster = logicalcluster.From(object)
	}
	return key
}

func (m *Mirror[T]) convert(object client.Object) *item[T] {
	return &item[T]{key: m.keyOf(object), version: object.GetResourceVersion(), value: m.config.Convert(object)}
}

// feed is the reflector's source and its store.
type feed[T any] struct {
	*Mirror[T]
	onListed func(split)
	// listed says which workspaces the list covers.
	listed split
	// undecodable is true once one object's event has ended the watch.
	undecodable atomic.Bool
}

// IsWatchListSemanticsUnSupported turns streaming lists off: the reflector would
// gather them whole, and under keys that merge workspaces.
func (*feed[T]) IsWatchListSemanticsUnSupported() bool { return true }

// listAll ignores the reflector's options, which would allow a list from the past.
func (f *feed[T]) listAll(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	f.mu.Lock()
	f.overtaking = map[Key]*item[T]{}
	f.mu.Unlock()
	var outcomes split
	result, err := f.list(ctx, f.config.Source.selectors())
	if f.config.Workspaces != nil && mayBeContent(err) {
		result, outcomes, err = f.listEach(ctx)
	}
	if err != nil {
		f.setState(ctx, false, err)
		return nil, errReported
	}
	f.noteSplit(ctx, outcomes)
	return result, nil
}

// list converts each page as it comes, so memory does not grow with the size of the objects.
func (f *feed[T]) list(ctx context.Context, options metav1.ListOptions) (*metainternalversion.List, error) {
	result := &metainternalversion.List{}
	for options.Limit = firstPage; ; {
		next, err := f.appendPage(ctx, result, options)
		if err != nil || result.Continue == "" {
			return result, err
		}
		options.Continue, options.ResourceVersion, options.ResourceVersionMatch = result.Continue, "", "" // The token holds the version.
		options.Limit = next
	}
}

// appendPage returns how many objects the next page should have.
func (f *feed[T]) appendPage(ctx context.Context, result *metainternalversion.List, options metav1.ListOptions) (next int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	page, err := f.config.Source.list(ctx, options)
	if err != nil {
		return 0, err
	}
	listMeta, err := meta.ListAccessor(page)
	if err == nil {
		err = CheckServed(listMeta)
	}
	if err != nil {
		return 0, err
	}
	result.ResourceVersion, result.Continue = listMeta.GetResourceVersion(), listMeta.GetContinue()
	var knownBytes int64
	err = meta.EachListItemWithAlloc(page, func(object runtime.Object) error {
		typed, ok := object.(client.Object)
		if !ok {
			return fmt.Errorf("the list holds a %T", object)
		}
		for _, value := range typed.GetAnnotations() {
			knownBytes += int64(len(value))
		}
		converted := f.convert(typed)
		if f.config.Size != nil && converted.value != nil {
			knownBytes += f.config.Size(converted.value)
		}
		result.Items = append(result.Items, converted)
		return nil
	})
	next = min(max(options.Limit*pageBytes/max(knownBytes, 1), 1), 2*options.Limit, largestPage)
	if _, whole := page.(*unstructured.UnstructuredList); whole {
		next = min(next, largestWholePage)
	}
	return next, err
}

func (f *feed[T]) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.LabelSelector, options.FieldSelector = f.config.Source.labels, f.config.Source.fields
	w, err := f.config.Source.watch(ctx, options)
	if reflect.TypeOf(w) == reflect.TypeOf(watch.NewEmptyWatch()) {
		err = errNoAnswer // client-go reports a timeout or a dropped connection so.
	}
	f.setState(ctx, err == nil, err)
	if err != nil {
		return nil, errReported
	}
	if f.config.Workspaces != nil {
		w = onUndecodable(w, func() { f.undecodable.Store(true) })
	}
	return w, nil
}
