package syncer

import (
	"maps"
	"sync"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"

	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/mirror"
)

// The defaults of the limits on what one workspace has on a target.
const (
	DefaultMaxObjectsPerWorkspace = 25_000
	DefaultMaxBytesPerWorkspace   = 128 << 20
)

// quotas keeps each workspace to its limits of objects and bytes.
type quotas struct {
	limit decide.Usage
	queue *queue

	mu          sync.Mutex
	byWorkspace map[logicalcluster.Name]*quota
}

// quota is one workspace's account. Its lock is held while the caches are counted, and so holds up no other.
type quota struct {
	// users counts the reconciles that have it. The lock of quotas guards it.
	users int

	mu sync.Mutex
	// admitted have a copy, or may be given one. refused wait for room.
	admitted, refused tally
	// grown is what edits have added past the limit of bytes, less what has been freed since. They may
	// add the limit once more, so that a workspace which is past it, as after an upgrade, goes on working.
	grown int64
	// countedAt is the queue's epoch at the last count, or nil.
	countedAt *int64
	partial   bool
}

// enforce brings an object's share up to date, and refuses what finds no room.
func (q *quotas) enforce(s subject, in decide.ObjectInput, d decide.Decision) decide.Decision {
	account := q.lock(s.workspace)
	defer q.unlock(s.workspace, account)
	before := account.admitted.usage()
	d = q.charge(account, s, in, d)
	q.offerRoom(account, before)
	return d
}

// clone returns a workspace's account for a check to charge.
func (q *quotas) clone(s subject) *quota {
	account := q.lock(s.workspace)
	defer q.unlock(s.workspace, account)
	account.count(s, q.queue.epoch.Load())
	return &quota{admitted: tally{maps.Clone(account.admitted.sizes), account.admitted.bytes}, grown: account.grown, countedAt: account.countedAt}
}

// charge needs the account's lock.
func (q *quotas) charge(account *quota, s subject, in decide.ObjectInput, d decide.Decision) decide.Decision {
	account.refused.remove(s.key)
	switch {
	case decide.FreesRoom(in, d):
		account.admitted.remove(s.key)
	case d.Source == nil:
	case d.IsNew():
		account.count(s, q.queue.epoch.Load())
		account.admitted.remove(s.key) // An earlier attempt may have had another size.
		if d = d.Admit(decide.Room{Used: account.admitted.usage(), Limit: q.limit, Partial: account.partial}, time.Now()); d.Action == "" {
			account.refused.set(s.key, d.Source.Size)
		} else {
			account.admitted.set(s.key, d.Source.Size)
		}
	case d.Copy != nil, d.Action == decide.Apply:
		account.admitted.setIfAbsent(s.key, decide.SizeOnCluster(d.Source, d.Previous()))
		if d.IsEdit() && !account.grow(s.key, d.Source.Size, q.limit.Bytes) {
			d = d.RefuseGrowth(q.limit)
		}
	}
	return d
}

// settle frees what an edit has saved, once the cluster has taken that edit.
func (q *quotas) settle(s subject, d decide.Decision) {
	if d.Source == nil || !d.HasCopy() || d.Copy.Stamp.Revision != d.Source.Revision {
		return
	}
	account := q.lock(s.workspace)
	defer q.unlock(s.workspace, account)
	if before := account.admitted.usage(); d.Source.Size < account.admitted.sizes[s.key] {
		account.admitted.set(s.key, d.Source.Size)
		q.offerRoom(account, before)
	}
}

// grow lets an admitted object have at least so many bytes, and reports whether there was room for that.
func (a *quota) grow(k key, size, limit int64) bool {
	growth := max(size-a.admitted.sizes[k], 0)
	excess := max(min(growth, a.admitted.bytes+growth-limit), 0)
	if a.grown+excess > limit {
		return false
	}
	a.grown += excess
	a.admitted.set(k, a.admitted.sizes[k]+growth)
	return true
}

// offerRoom shares out what has been freed. It enqueues as many of the refused objects as would now fit, and the others keep their own retries.
func (q *quotas) offerRoom(account *quota, before decide.Usage) {
	used := account.admitted.usage()
	if before.Within(used) {
		return
	}
	account.grown = max(account.grown-max(before.Bytes-used.Bytes, 0), 0)
	for k, size := range account.refused.sizes {
		if !used.With(0).Within(q.limit) {
			return
		}
		if used.With(size).Within(q.limit) {
			used = used.With(size)
			account.refused.remove(k)
			q.queue.enqueue(k)
		}
	}
}

// count enters every placed object that has a copy. After a start, a new object may be reconciled before those are.
func (a *quota) count(s subject, epoch int64) {
	if a.countedAt != nil && *a.countedAt == epoch {
		return
	}
	a.countedAt, a.partial = &epoch, false
	routes := s.home.routes()
	for kind, sources := range s.home.shard.sources.All() {
		copied := s.copies(kind.GroupKind())
		if copied == nil {
			continue
		}
		a.partial = a.partial || sources.State().Loading() || copied.State().Loading()
		for _, namespace := range sources.Namespaces(s.workspace) {
			origin := copies.Origin{Workspace: s.workspace, Namespace: namespace}
			if !s.home.shard.places(routes, s.caches.target.UID, origin) {
				continue
			}
			clusterNamespace := s.caches.clusterNamespace(origin)
			for name, source := range sources.List(s.workspace, namespace) {
				if source.Skipped || copied.Get(mirror.Key{Namespace: clusterNamespace, Name: name}) == nil {
					continue
				}
				k, size := objectKey(origin, kind.GroupKind(), name), source.Size
				if record := s.home.shard.records.Get(k.ofRecord(s.caches.target)); record != nil {
					size = decide.SizeOnCluster(source, &record.Status)
				}
				a.admitted.setIfAbsent(k, size)
			}
		}
	}
}

func (q *quotas) lock(workspace logicalcluster.Name) *quota {
	q.mu.Lock()
	account := q.byWorkspace[workspace]
	if account == nil {
		account = &quota{}
		q.byWorkspace[workspace] = account
	}
	account.users++
	q.mu.Unlock()
	account.mu.Lock()
	return account
}

// unlock forgets an account that has nothing in it.
func (q *quotas) unlock(workspace logicalcluster.Name, account *quota) {
	account.mu.Unlock()
	q.mu.Lock()
	defer q.mu.Unlock()
	if account.users--; account.users == 0 && len(account.admitted.sizes)+len(account.refused.sizes) == 0 {
		delete(q.byWorkspace, workspace)
	}
}
