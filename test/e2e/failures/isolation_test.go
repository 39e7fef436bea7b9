package failures_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func TestSlowWebhookHoldsUpNobodyElse(t *testing.T) {
	t.Parallel()
	provider, cluster, settings := h.Shared(t), h.On(t, east), h.ConfigMap("settings")
	const workers, limit = 4, 6
	target := provider.JoinTarget(east, sandbox.JoinOptions{Resources: []string{"configmaps", "secrets"}}).
		Start(fmt.Sprint("--workers=", workers), fmt.Sprint("--max-requests-per-workspace=", limit))
	slow, other := provider.TenantOn(target.Name), provider.TenantOn(target.Name)

	var started, ended atomic.Int32
	released := make(chan struct{})
	cluster.StartWebhook(slow.ClusterNamespace(target.Name, "default")).Answer(func(ctx context.Context, _ *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		started.Add(1)
		defer ended.Add(1)
		select {
		case <-released:
		case <-ctx.Done():
		}
		return nil
	})
	// Without fair shares, these would take every worker for several timeouts in a row.
	const each = 4 * workers
	for i := range each {
		slow.Apply(configMap, fmt.Sprint("slow-", i), 1)
		slow.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: slow-%d}}`, i)
	}
	h.Eventually(t, "calls of the webhook", func(context.Context) error {
		if started.Load() < limit {
			return errors.New("too few have started")
		}
		return nil
	})
	other.Apply(configMap, settings.Name, 1)
	other.AwaitRecord(target.Name, settings, h.Synced)
	slow.AwaitPlacement(h.Condition(scheduling.ConditionReady, metav1.ConditionUnknown, scheduling.ReasonTooManyRequests))
	other.Apply(configMap, "later", 1)
	other.AwaitPlacement(h.Ready, h.Counts(3, 0, 0))
	if waiting := started.Load() - ended.Load(); waiting > limit {
		t.Errorf("one workspace has %d requests in flight, and its limit is %d", waiting, limit)
	}

	close(released)
	slow.AwaitPlacement(h.Ready, h.Counts(2*each+1, 0, 0))
}

func TestSlowNamespaceUnderACapHoldsUpNobodyElse(t *testing.T) {
	t.Parallel()
	provider, cluster := h.Shared(t), h.On(t, east)
	target := provider.AddTarget(east, "configmaps")
	provider.Patch(h.SyncTarget(target.Name), `{"spec":{"namespaces":{"maxPerWorkspace":5}}}`)
	slow, other := provider.TenantOn(target.Name), provider.TenantOn(target.Name)

	var waiting atomic.Int32
	var timedOut atomic.Bool
	released := make(chan struct{})
	cluster.StartWebhook(slow.ClusterNamespace(target.Name, "shop")).Answer(func(ctx context.Context, _ *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		waiting.Add(1)
		select {
		case <-released:
		case <-ctx.Done():
			timedOut.Store(true)
		}
		return nil
	})
	const shop = `{apiVersion: v1, kind: Namespace, metadata: {name: shop}}`
	slow.Apply(shop)
	h.Eventually(t, "a call of the webhook", func(context.Context) error {
		if waiting.Load() == 0 {
			return errors.New("there is none")
		}
		return nil
	})
	other.Apply(shop)
	other.AwaitPlacement(h.Ready, h.Counts(2, 0, 0))
	equal(t, "whether the other workspace had to wait until the request ended", false, timedOut.Load())

	close(released)
	slow.AwaitPlacement(h.Ready, h.Counts(2, 0, 0))
}

func TestAWorkspacePastItsLimitsKeepsWhatItHas(t *testing.T) {
	t.Parallel()
	provider, cluster := h.Shared(t), h.On(t, east)
	target := provider.AddTarget(east, "configmaps")
	tenant, other := provider.TenantOn(target.Name), provider.TenantOn(target.Name)
	large := strings.Repeat("x", 3000)
	for _, name := range []string{"a", "b", "c"} {
		tenant.Apply(configMap, name, large)
	}
	tenant.AwaitPlacement(h.Ready, h.Counts(4, 0, 0))

	// As after an upgrade, it is already past both limits. No retry comes in time to clear a refusal.
	restart(t, target, "--max-objects-per-workspace=2", "--max-bytes-per-workspace=2Ki", "--max-backoff=1h")
	tenant.ApplyChecked(configMap, "new", 1)
	tenant.AwaitPlacement(isNot(scheduling.ConditionReady, "QuotaExceeded", "at most 2 objects", "--max-objects-per-workspace"), h.Counts(4, 0, 1))
	other.Apply(configMap, "new", 1)
	other.AwaitPlacement(h.Ready, h.Counts(2, 0, 0))

	// The syncer has no room to cache this one, and reads it from kcp.
	tenant.Apply(configMap, "a", large+"y")
	cluster.Await(tenant.Copy(target.Name, h.ConfigMap("a")), h.Field(large+"y", "data", "value"))

	tenant.ApplyChecked(configMap, "b", large+large)
	tenant.AwaitRecord(target.Name, h.ConfigMap("b"), h.Failed(workload.OperationUpdate, workload.ReasonQuotaExceeded, user, "edits have added as much again"))

	for _, name := range []string{"b", "c"} {
		tenant.Delete(h.ConfigMap(name))
		cluster.AwaitGone(tenant.Copy(target.Name, h.ConfigMap(name)))
	}
	tenant.ApplyChecked(configMap, "new", 2)
	tenant.AwaitRecord(target.Name, h.ConfigMap("new"), h.Failed(onCreate, workload.ReasonQuotaExceeded, user, "--max-bytes-per-workspace"))
	tenant.Apply(configMap, "a", "small")
	tenant.AwaitPlacement(h.Ready, h.Counts(3, 0, 0))
}

// countSummaries watches a SyncTarget until done is called, which returns how often its counts have changed.
func countSummaries(t *testing.T, provider *h.Provider, name string) (done func() int) {
	t.Helper()
	last := provider.AwaitTarget(name)
	from := &metav1.ListOptions{FieldSelector: "metadata.name=" + name, ResourceVersion: last.ResourceVersion}
	w, err := provider.Client.Watch(t.Context(), &workload.SyncTargetList{}, &client.ListOptions{Raw: from})
	h.Check(t, err)
	counted := make(chan int, 1)
	go func() {
		changes := 0
		for event := range w.ResultChan() {
			if next, ok := event.Object.(*workload.SyncTarget); ok && !cmp.Equal(last.Status.Counts, next.Status.Counts) {
				last, changes = next, changes+1
			}
		}
		counted <- changes
	}()
	return func() int {
		w.Stop()
		return <-counted
	}
}

// It runs alone, since it takes all of a small machine.
func TestThousandsFailAtOnce(t *testing.T) {
	const count = 3000
	provider, cluster, settings := h.Shared(t), h.On(t, east), h.ConfigMap("settings")
	target := provider.AddTarget(east, "configmaps")
	tenant, other := provider.TenantOn(target.Name), provider.TenantOn(target.Name)
	namespace := tenant.ClusterNamespace(target.Name, "default")
	cluster.Refuse(namespace, `object.metadata.name.startsWith('item-')`, "no items")

	// The objects are made in a namespace that is not selected, and released together.
	tenant.Patch(h.Placement("default"), `{"spec":{"namespaceSelector":{"matchLabels":{"released":"true"}}}}`)
	tenant.AwaitNoRecord(target.Name, h.Namespace("default"))
	var creates errgroup.Group
	creates.SetLimit(8)
	for i := range count {
		creates.Go(func() error {
			return tenant.Client.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: fmt.Sprintf("item-%04d", i)}})
		})
	}
	h.Check(t, creates.Wait())
	start := time.Now()
	history, summaries := tenant.Watch("default"), countSummaries(t, provider, target.Name)
	tenant.Patch(h.Namespace("default"), `{"metadata":{"labels":{"released":"true"}}}`)

	tenant.AwaitPlacement(isNot(scheduling.ConditionSynced, "AdmissionDenied"))
	other.Apply(configMap, settings.Name, 1)
	other.AwaitRecord(target.Name, settings, h.Synced)

	// Each step has the full patience, so a slow machine only has to keep going.
	var p *scheduling.Placement
	for failed := int32(count / 10); failed <= count; failed += count / 10 {
		p = tenant.AwaitPlacement(func(p *scheduling.Placement) error {
			if p.Status.Counts.Failed < failed {
				time.Sleep(h.MaxBackoff / 4)
				return fmt.Errorf("want at least %d failures", failed)
			}
			return nil
		})
	}
	h.Check(t, h.Counts(1, 0, count)(p))
	denied := workload.ReasonCount{Reason: workload.ReasonAdmissionDenied, Count: count}
	equal(t, "the summary", &scheduling.ErrorSummary{
		TotalCount: count, Truncated: true, ErrorCountAfterTruncation: 10, ByReason: []workload.ReasonCount{denied},
	}, p.Status.Targets[0].ErrorSummary)
	provider.AwaitTarget(target.Name, targetHas(workload.Counts{Total: count + 3, Synced: 3, Failed: count}, denied))

	if written, allowed := summaries(), 1+int(time.Since(start)/(5*time.Second)); written == 0 || written > allowed {
		t.Errorf("the SyncTarget's counts were written %d times, want 1 to %d", written, allowed)
	}
	updates := history.Updates()
	if allowed := 4 + int(time.Since(start).Seconds()); len(updates) > allowed {
		t.Errorf("the Placement was written %d times, want at most %d", len(updates), allowed)
	}
	for _, update := range updates {
		// The oldest errors are listed, so later ones change only the counts.
		if update.Status.Counts.Failed > count/2 {
			equal(t, "the listed errors", p.Status.Targets[0].Errors, update.Status.Targets[0].Errors)
		}
		if encoded, err := json.Marshal(update); err != nil || len(encoded) > 64<<10 {
			t.Fatalf("the Placement has %d bytes (%v)", len(encoded), err)
		}
	}
	h.Consistently(t, "the Placement rests while retries go on", h.MaxBackoff, func(context.Context) error {
		return h.Field(p.ResourceVersion, "metadata", "resourceVersion")(tenant.Get(h.Placement("default")))
	})

	// The other workspace did not wait for its turn behind them.
	writes, err := cluster.Servers.Writes()
	h.Check(t, err)
	ahead := map[string]bool{}
	for _, write := range writes {
		if write.Namespace == other.ClusterNamespace(target.Name, "default") && write.Name == settings.Name {
			break
		} else if write.Namespace == namespace && write.Resource == "configmaps" {
			ahead[write.Name] = true
		}
	}
	if len(ahead) == 0 || len(ahead) == count {
		t.Errorf("%d of %d objects were tried before the other workspace's", len(ahead), count)
	}
}
