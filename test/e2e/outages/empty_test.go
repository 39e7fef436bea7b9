package outages_test

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	h "github.com/landfall-project/landfall/test/internal/harness"
)

// amnesia makes virtual workspaces list nothing of some resources.
type amnesia struct {
	resources []string
	// total also denies that any one of their objects exists.
	total   bool
	watched sync.Map // of resources
}

func (a *amnesia) fault(w http.ResponseWriter, r *http.Request) (answered bool) {
	if r.Method != http.MethodGet || !strings.HasPrefix(r.URL.Path, "/services/") {
		return false
	}
	last, parent, query := path.Base(r.URL.Path), path.Base(path.Dir(r.URL.Path)), r.URL.Query()
	if a.total && slices.Contains(a.resources, parent) {
		h.AnswerNotFound(w, parent, last)
		return true
	}
	if !slices.Contains(a.resources, last) || !a.total && !strings.Contains(r.URL.Path, "/clusters/*/") {
		return false
	}
	if query.Has("watch") {
		a.watched.Store(last, true)
	}
	query.Set("labelSelector", "matches=nothing")
	r.URL.RawQuery = query.Encode()
	return false
}

func (a *amnesia) believed(context.Context) error {
	for _, resource := range a.resources {
		if _, watched := a.watched.Load(resource); !watched {
			return fmt.Errorf("the syncer has not listed %s", resource)
		}
	}
	return nil
}

func TestLostOrEmptyKCPDeletesNothing(t *testing.T) {
	t.Parallel()
	operator := h.Shared(t)
	target := join(operator, east)
	kcp := h.InterceptAll(t, target.Kubeconfig)
	target.Start()
	tenant := greenTenant(operator, target.Name)
	nothingIsDeleted := func(context.Context) error {
		if names := deletes(t, target.Target); len(names) > 0 {
			return fmt.Errorf("the syncer deleted %v", names)
		}
		return nil
	}

	kcp.Cut()
	awaitLog(t, target.Syncer.Process, "Cannot send a heartbeat")
	h.Consistently(t, "with no kcp", h.MaxBackoff, nothingIsDeleted)

	for _, a := range []*amnesia{
		{resources: []string{"configmaps"}},
		{resources: []string{"placements"}},
		{resources: []string{"namespaces"}},
		{resources: []string{"configmaps", "placements", "namespaces", "apibindings", "syncrecords", "clustersyncrecords"}, total: true},
	} {
		kcp.Restart(a.fault)
		h.Eventually(t, "empty answers", a.believed)
		h.Consistently(t, fmt.Sprintf("with no %v", a.resources), 2*h.MaxBackoff, nothingIsDeleted)
	}

	t.Log("A syncer that starts on empty answers deletes nothing either")
	target.Syncer.Kill()
	restart(t, target.Syncer.Process)
	h.Consistently(t, "after a start", h.MaxBackoff, nothingIsDeleted)

	t.Log("With kcp back, a real deletion is followed")
	kcp.Restart(nil)
	editAndAwait(tenant, target.Name)
	tenant.Delete(settings)
	tenant.AwaitNoRecord(target.Name, settings)
	tenant.AwaitPlacement(h.Ready, h.Counts(2, 0, 0))
	tenant.AwaitRest()
	if diff := cmp.Diff([]string{settings.Name}, deletes(t, target.Target)); diff != "" {
		t.Errorf("the syncer's deletes (-want +got):\n%s", diff)
	}
}
