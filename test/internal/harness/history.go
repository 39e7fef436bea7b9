package harness

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
)

// History is every update of one Placement since some moment.
type History struct {
	tenant *Tenant
	name   string

	mu      sync.Mutex
	version string                  // of the last update
	updates []*scheduling.Placement // after the Placement as it was at first
	lost    error
}

// Watch starts a History. It carries on where it was if kcp goes away for a while.
func (u *Tenant) Watch(name string) *History {
	u.T.Helper()
	var p scheduling.Placement
	Check(u.T, u.Client.Get(u.T.Context(), client.ObjectKey{Name: name}, &p))
	h := &History{tenant: u, name: name, version: p.ResourceVersion, updates: []*scheduling.Placement{&p}}
	go func() {
		for ctx := u.T.Context(); ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			h.follow(ctx)
		}
	}()
	return h
}

func (h *History) follow(ctx context.Context) {
	options := &metav1.ListOptions{FieldSelector: "metadata.name=" + h.name, ResourceVersion: h.version}
	w, err := h.tenant.Client.Watch(ctx, &scheduling.PlacementList{}, &client.ListOptions{Raw: options})
	if err != nil {
		return
	}
	defer w.Stop()
	for event := range w.ResultChan() {
		if p, ok := event.Object.(*scheduling.Placement); ok {
			h.add(p)
		} else if err := apierrors.FromObject(event.Object); event.Type == watch.Error && apierrors.IsResourceExpired(err) {
			h.resume(ctx, err)
		}
	}
}

// resume goes on from a list after a restart of kcp. No update was missed only if the Placement is as last seen.
func (h *History) resume(ctx context.Context, expired error) {
	var list scheduling.PlacementList
	if h.tenant.Client.List(ctx, &list, client.MatchingFields{"metadata.name": h.name}) != nil {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(list.Items) != 1 || list.Items[0].ResourceVersion != h.updates[len(h.updates)-1].ResourceVersion {
		h.lost = expired
	}
	h.version = list.ResourceVersion
}

func (h *History) add(p *scheduling.Placement) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.updates, h.version = append(h.updates, p), p.ResourceVersion
}

// Updates returns the updates so far, once the watch has caught up with the stored Placement.
func (h *History) Updates() (updates []*scheduling.Placement) {
	t := h.tenant.T
	t.Helper()
	Eventually(t, "the watch of "+h.name, func(ctx context.Context) error {
		var p scheduling.Placement
		if err := h.tenant.Client.Get(ctx, client.ObjectKey{Name: h.name}, &p); err != nil {
			return err
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		if updates = slices.Clone(h.updates); p.ResourceVersion != updates[len(updates)-1].ResourceVersion {
			return fmt.Errorf("it has not seen version %s", p.ResourceVersion)
		}
		return nil
	})
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.lost != nil {
		t.Fatalf("the watch of %s has missed updates: %v", h.name, h.lost)
	}
	return updates[1:]
}
