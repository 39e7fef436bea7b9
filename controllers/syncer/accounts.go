package syncer

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-project/landfall/internal/builtin"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/report"
)

const (
	defaultAccount = "default"
	// accountPoll is how often an object that waits for its ServiceAccount looks in the caches.
	accountPoll = 50 * time.Millisecond
)

// isDefaultAccount reports whether the task is about the ServiceAccount that the
// cluster itself makes in each namespace. It is the one object that the syncer
// applies to without having created it.
func (t task) isDefaultAccount() bool {
	return t.kind == copies.ServiceAccountKind && t.name == defaultAccount
}

// resetDefaultAccount takes back all that the syncer has applied. Deleting the
// account would revoke the tokens of its running pods.
func (o *objectPass) resetDefaultAccount(ctx context.Context) error {
	bare := &unstructured.Unstructured{}
	bare.SetGroupVersionKind(o.kind.GroupVersionKind())
	bare.SetName(o.task.name)
	bare.SetUID(o.copy.uid)
	if _, err := o.prepareEdit(ctx, bare, true); err != nil {
		return err
	}
	if _, err := forceApply(ctx, o.resource(), bare, copies.FieldManager); err != nil {
		return o.checkPreconditions(ctx, o.resource(), o.task.name, err)
	}
	return nil
}

// awaitsAccount reports whether the object's ServiceAccount has yet to be tried. A
// pod takes its account's settings when it is made, and never looks again.
func (o *objectPass) awaitsAccount() bool {
	path := builtin.PodSpecPath(o.task.kind)
	kind, _ := o.settings.kind(copies.ServiceAccountKind)
	accounts, found := o.view.sources.Get(kind)
	if !found || path == nil && builtin.IsGroup(o.task.kind.Group) {
		return false
	}
	if state := accounts.State(); !state.Listed {
		return state.Err == nil
	}
	named, _, _ := unstructured.NestedString(o.source.content.unpack(), append(slices.Clone(path), "serviceAccountName")...)
	t := task{o.task.workspace, o.task.namespace, copies.ServiceAccountKind, cmp.Or(named, defaultAccount)}
	account := accounts.Get(mirror.Key{Cluster: t.workspace, Namespace: t.namespace, Name: t.name})
	if account == nil || account.skipped {
		return false
	}
	record := o.view.records.Get(mirror.Key{Cluster: t.workspace, Namespace: t.namespace, Name: report.RecordName(t.reference(""), o.target)})
	return record == nil || record.Status.ObservedRevision != account.revision
}
