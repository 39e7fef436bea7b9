package syncer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/digest"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/redact"
)

const (
	// maxForeignBytes bounds the foreign Secrets that are kept for one workspace.
	maxForeignBytes = 32 << 20
	// leastForeignBytes is the least that one counts as, which bounds their number.
	leastForeignBytes = 8 << 10

	foreignPage, foreignTimeout         = 100, 30 * time.Second
	foreignRetry, foreignRetryOverLimit = 2 * time.Second, time.Minute
)

var (
	secretsResource   = corev1.SchemeGroupVersion.WithResource("secrets")
	errTooManyForeign = fmt.Errorf("the workspace has over %d MiB or %d of them", maxForeignBytes>>20, maxForeignBytes/leastForeignBytes)
)

// foreignSecrets knows the Secrets that others, such as a database's operator, have made in the
// syncer's namespaces. Its watch is of metadata, and keeps only which namespaces have changed.
// Their Secrets are read when there is a text to redact.
type foreignSecrets struct {
	// ctx ends the reads, which a redactor has no context for.
	ctx       context.Context
	inventory *inventory
	watch     *mirror.Mirror[struct{}]
	budget    contentBudget

	mu sync.Mutex
	// byNamespace has an entry for each of the cluster's namespaces in which one was seen.
	byNamespace map[string]*foreignNamespace
}

type foreignNamespace struct {
	// changes grows whenever the last read may have become outdated.
	changes atomic.Int64

	// reading guards the rest.
	reading sync.Mutex
	last    foreignSet
	readAt  int64
	charged key
}

// foreignSet is the result of one read. The zero foreignSet has no Secret.
type foreignSet struct {
	secrets []secret
	// digest changes with any of them.
	digest string
	failed bool
}

// watchForeignSecrets follows the kinds that the target syncs: without Secrets, the syncer has no right to read any.
func (i *inventory) watchForeignSecrets(ctx context.Context, listed []provider.Kind) {
	i.foreign.Set(ctx, only(copies.SecretKind, listed), func(provider.Kind) *foreignSecrets {
		f := &foreignSecrets{
			ctx: ctx, inventory: i, byNamespace: map[string]*foreignNamespace{},
			budget: contentBudget{limit: maxForeignBytes, kept: map[logicalcluster.Name]*tally{}},
		}
		f.watch = mirror.New(mirror.Config[struct{}]{
			Name: "secrets (foreign)", OnState: i.queue.enqueueAll, RelistEvery: i.relistEvery,
			// No selector will do, since controllers pass the owner's label on.
			Source: mirror.FromResource(i.client.Metadata.Resource(secretsResource)),
			Convert: func(secret client.Object) *struct{} {
				if f.isForeign(secret) {
					f.noteChange(secret.GetNamespace())
				}
				return nil
			},
		})
		return f
	})
}

// isForeign reports whether the cache of copies lacks a Secret that the syncer's namespaces may have.
func (f *foreignSecrets) isForeign(secret metav1.Object) bool {
	owner := f.inventory.client.Owner
	_, stamped := owner.StampOf(secret)
	return mayBeOurs(secret) && (!stamped || secret.GetLabels()[copies.OwnerLabel] != string(owner))
}

func (f *foreignSecrets) Run(ctx context.Context) {
	var sweeping sync.WaitGroup
	defer sweeping.Wait()
	sweeping.Go(func() { wait.Until(f.sweep, cmp.Or(f.inventory.relistEvery, DefaultRelistInterval), ctx.Done()) })
	f.watch.Run(ctx)
}

// sweep frees what is kept of deleted Secrets and namespaces, which the watch does not tell of, and of other targets' namespaces.
func (f *foreignSecrets) sweep() {
	f.mu.Lock()
	all := maps.Clone(f.byNamespace)
	f.mu.Unlock()
	for name, entry := range all {
		if namespace, known := f.inventory.namespaces.Read(mirror.Key{Name: name}).Get(); namespace != nil || !known {
			f.noteChange(name)
			continue
		}
		f.mu.Lock()
		delete(f.byNamespace, name)
		f.mu.Unlock()
		entry.reading.Lock()
		f.budget.release(entry.charged)
		entry.reading.Unlock()
	}
}

// noteChange has a namespace's texts redacted anew, since one may have come ahead of the Secret that it quotes.
func (f *foreignSecrets) noteChange(clusterNamespace string) {
	f.mu.Lock()
	if f.byNamespace[clusterNamespace] == nil {
		f.byNamespace[clusterNamespace] = &foreignNamespace{}
	}
	f.byNamespace[clusterNamespace].changes.Add(1)
	f.mu.Unlock()
	f.inventory.enqueueIn(clusterNamespace, nil)
}

func (f *foreignSecrets) entry(clusterNamespace string) *foreignNamespace {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.byNamespace[clusterNamespace]
}

// foreignCache returns nil if the target does not sync Secrets.
func (s subject) foreignCache() *foreignSecrets {
	kind, _ := s.settings.kind(copies.SecretKind)
	cache, _ := s.caches.cluster.foreign.Get(kind)
	return cache
}

// foreignChanges differs whenever foreign may. It makes no request.
func (s subject) foreignChanges() int64 {
	if entry := s.foreignCache().entry(s.clusterNamespace); entry != nil {
		return entry.changes.Load()
	}
	return 0
}

// foreign returns the foreign Secrets of the subject's namespace. It asks the cluster only after a change.
func (s subject) foreign() foreignSet {
	f := s.foreignCache()
	entry := f.entry(s.clusterNamespace)
	if entry == nil {
		return foreignSet{}
	}
	entry.reading.Lock()
	defer entry.reading.Unlock()
	changes := entry.changes.Load() // It is read first, so the list is at least as new.
	if changes == entry.readAt {
		return entry.last
	}
	entry.readAt, entry.charged = changes, namespaceKey(s.origin())
	next, err := f.read(s.clusterNamespace, entry.charged, entry.last.secrets)
	if err != nil {
		if !entry.last.failed {
			log.FromContext(f.ctx).Info("Cannot read the Secrets that others have made in a namespace; its messages are withheld",
				"workspace", s.workspace, "clusterNamespace", s.clusterNamespace, "error", err.Error())
		}
		f.budget.release(entry.charged)
		retry := foreignRetry
		if errors.Is(err, errTooManyForeign) {
			retry = foreignRetryOverLimit
		}
		time.AfterFunc(retry, func() {
			if f.ctx.Err() == nil && entry.changes.Load() == changes {
				f.noteChange(s.clusterNamespace)
			}
		})
		next = foreignSet{failed: true}
	}
	entry.last = next
	return next
}

// read lists a namespace's foreign Secrets, and gets those that are not among the known.
func (f *foreignSecrets) read(clusterNamespace string, charged key, known []secret) (foreignSet, error) {
	ctx, cancel := context.WithTimeout(f.ctx, foreignTimeout)
	defer cancel()
	contents := make(map[redact.Revision]copies.Packed, len(known))
	for _, s := range known {
		contents[s.Revision] = s.content
	}
	var (
		secrets  []secret
		versions []string
		bytes    int64
	)
	cluster := f.inventory.client
	for options, more := (metav1.ListOptions{Limit: foreignPage}), true; more; more = options.Continue != "" {
		page, err := cluster.Metadata.Resource(secretsResource).Namespace(clusterNamespace).List(ctx, options)
		if err != nil {
			return foreignSet{}, fmt.Errorf("listing Secrets: %w", err)
		}
		options.Continue = page.Continue
		for _, listed := range page.Items {
			if !f.isForeign(&listed) {
				continue
			}
			revision := redact.Revision{Name: listed.Name, Version: string(listed.UID) + "#" + listed.ResourceVersion}
			if contents[revision] == nil {
				// If it has changed since the list, the watch brings another read.
				live, err := cluster.Dynamic.Resource(secretsResource).Namespace(clusterNamespace).Get(ctx, listed.Name, metav1.GetOptions{})
				if apierrors.IsNotFound(err) {
					continue
				} else if err != nil {
					return foreignSet{}, fmt.Errorf("reading the Secret %s: %w", listed.Name, err)
				}
				contents[revision] = copies.Pack(redact.Credentials(live).Object)
			}
			if bytes += int64(max(len(contents[revision]), leastForeignBytes)); !f.budget.reserve(charged, bytes) {
				return foreignSet{}, errTooManyForeign
			}
			secrets, versions = append(secrets, secret{revision, contents[revision]}), append(versions, revision.Version)
		}
	}
	if len(secrets) == 0 {
		f.budget.release(charged)
		return foreignSet{}, nil
	}
	return foreignSet{secrets: secrets, digest: digest.Of(13, strings.Join(versions, ","))}, nil
}
