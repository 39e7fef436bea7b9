package edits_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/check"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

var (
	seed  = flag.Uint64("seed", 1, "seed of the random edits")
	steps = flag.Int("edits", 25, "how many random edits each kind gets")
)

// The choices of a slot that come before its values.
const absent, null, firstValue = 0, 1, 2

func TestRandomEditsEqualAFreshCreate(t *testing.T) {
	t.Parallel()
	defaultIngressClass(h.On(t, east))
	tenant := h.NewTenant(t)
	for i, k := range kinds() {
		t.Run(k.object.Kind, func(t *testing.T) {
			t.Parallel()
			k.slots = append(k.slots, metadataSlots()...)
			own := *tenant
			own.User = h.As(t, tenant.Account)
			w := walk{kind: k, t: t, tenant: &own, cluster: h.On(t, east), random: rand.New(rand.NewPCG(*seed, uint64(i)))}
			w.run()
		})
	}
}

// walk is the edits of one object.
type walk struct {
	kind
	t       *testing.T
	tenant  *h.Tenant
	cluster *h.Cluster
	random  *rand.Rand
	// history is what has been done since the object was created.
	history []string
}

// check asks as the plugin does, without the cost of starting that.
func (w *walk) check(manifest *unstructured.Unstructured) h.Refusal {
	ctx, cancel := context.WithTimeout(w.t.Context(), h.Patience)
	defer cancel()
	replies, err := check.Ask(ctx, w.tenant.Client, "default", check.Namespace{Name: "default"}, check.Question{Objects: []*unstructured.Unstructured{manifest}})
	h.Check(w.t, err)
	h.Check(w.t, replies[0].Err)
	return h.RefusalOf(replies[0].Objects[0].Error)
}

func (w *walk) run() {
	// An object keeps to one way of writing, as it does with people: an apply would not remove what an update has set.
	write := w.apply
	choices, equal, reported := make([]int, len(w.slots)), 0, 0
	for range *steps {
		next := slices.Clone(choices)
		for range 1 + w.random.IntN(1+len(w.slots)/3) {
			i := w.random.IntN(len(w.slots))
			next[i] = w.random.IntN(firstValue + len(w.slots[i].values))
		}
		manifest := w.manifest(next)
		text, err := yaml.Marshal(manifest)
		h.Check(w.t, err)
		w.history = append(w.history, string(text))
		foreseen := w.check(manifest)
		write(manifest)

		record := w.tenant.AwaitRecord(east, w.object, settled)
		if err := h.AsForeseen(foreseen)(record); err != nil {
			w.fail("%v", err)
		}
		fresh, refusal := createFresh(w.cluster, manifest)
		switch {
		case refusal != nil && record.State == workload.StateFailed:
			continue // The next edit starts from the last manifest that was valid.
		case refusal != nil:
			w.fail("it is synced, though the cluster refuses it: %v", refusal)
		case record.State == workload.StateFailed && !cannotChange(record.Error):
			w.fail("the cluster takes it, and the record says %s: %s", record.Error.Reason, record.Error.Message)
		case record.State == workload.StateFailed:
			// The record says why it cannot be. As advised, the tenant makes it anew.
			reported++
			w.tenant.Delete(w.object)
			w.tenant.AwaitNoRecord(east, w.object)
			w.history, write = []string{string(text)}, []func(*unstructured.Unstructured){w.apply, w.update}[w.random.IntN(2)]
			write(manifest)
			record = w.tenant.AwaitRecord(east, w.object, h.Synced)
		default:
			equal++
		}
		if diff := difference(w.t, fresh, w.cluster.Get(w.tenant.Copy(east, w.object))); diff != "" {
			w.fail("the copy differs, with the warnings %q (-fresh +copy):\n%s", record.Warnings, diff)
		}
		if warnsOfADifference(record) {
			w.fail("the copy is right, and the record warns: %q", record.Warnings)
		}
		choices = next
		w.meddle(manifest)
	}
	w.t.Logf("%d edits gave a fresh create, %d were reported as immutable, and %d were invalid", equal, reported, *steps-equal-reported)
	if equal < *steps/5 {
		w.t.Error("too few edits were applied to prove anything")
	}
	resource := strings.ToLower(w.object.Kind) + "/" + w.object.Name
	w.tenant.Kubectl("describe", resource)
	w.tenant.Kubectl("get", resource, "--output", "wide")
}

// cannotChange also takes the refusals of a Job that mix immutable fields with other words for them.
func cannotChange(failure *workload.SyncError) bool {
	return failure.Reason == workload.ReasonImmutable ||
		failure.Reason == workload.ReasonInvalid && (strings.Contains(failure.Message, "immutable") || strings.Contains(failure.Message, "can only be modified"))
}

func settled(record *workload.RecordStatus) error {
	if record.State != workload.StateSynced && record.State != workload.StateFailed {
		return errors.New("want a result")
	}
	return nil
}

func (w *walk) fail(format string, args ...any) {
	w.t.Helper()
	w.t.Fatalf("seed %d: %s\nafter, lastly:\n%s", *seed, fmt.Sprintf(format, args...), strings.Join(w.history[max(len(w.history)-3, 0):], "---\n"))
}

func (w *walk) manifest(choices []int) *unstructured.Unstructured {
	manifest := &unstructured.Unstructured{Object: parse[map[string]any](w.t, "{"+w.base+"}")}
	manifest.SetGroupVersionKind(w.object.GroupVersionKind)
	manifest.SetNamespace(w.object.Namespace)
	manifest.SetName(w.object.Name)
	for i, s := range w.slots {
		path := strings.Split(s.path, ".")
		var parent any = manifest.Object
		for _, name := range path[:len(path)-1] {
			if index, err := strconv.Atoi(name); err == nil {
				parent = parent.([]any)[index]
			} else {
				parent = parent.(map[string]any)[name]
			}
		}
		switch fields, name := parent.(map[string]any), path[len(path)-1]; {
		case choices[i] == absent, choices[i] == null && name == "":
		case choices[i] == null:
			fields[name] = nil
		case name == "":
			maps.Copy(fields, parse[map[string]any](w.t, s.values[choices[i]-firstValue]))
		default:
			fields[name] = parse[map[string]any](w.t, "value: "+s.values[choices[i]-firstValue])["value"]
		}
	}
	return manifest
}

func (w *walk) apply(manifest *unstructured.Unstructured) {
	if err := w.tenant.Client.Apply(w.t.Context(), client.ApplyConfigurationFromUnstructured(manifest.DeepCopy()), client.FieldOwner("kubectl")); err != nil {
		w.fail("the workspace refuses an apply: %v", err)
	}
}

func (w *walk) update(manifest *unstructured.Unstructured) {
	if err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		stored, err := w.tenant.Find(w.t.Context(), w.object)
		if err != nil {
			return w.tenant.Client.Create(w.t.Context(), manifest.DeepCopy())
		}
		next := manifest.DeepCopy()
		next.SetResourceVersion(stored.GetResourceVersion())
		return w.tenant.Client.Update(w.t.Context(), next, client.FieldOwner("kubectl-replace"))
	}); err != nil {
		w.fail("the workspace refuses an update: %v", err)
	}
}

// meddle sometimes lets another manager share the copy's fields, without changing any.
func (w *walk) meddle(manifest *unstructured.Unstructured) {
	if w.random.IntN(5) != 0 {
		return
	}
	// As after a restore, it also owns the stamp and all that the cluster has filled in.
	shared := w.cluster.Get(w.tenant.Copy(east, w.object))
	shared.SetManagedFields(nil)
	shared.SetResourceVersion("")
	delete(shared.Object, "status")
	manager := "restore-" + strconv.Itoa(w.random.Int())
	if manifest.GetKind() == "ConfigMap" || manifest.GetKind() == "Secret" {
		shared.SetAnnotations(manifest.GetAnnotations())
	}
	w.history = append(w.history, "shared with "+manager+"\n")
	h.Check(w.t, w.cluster.Client.Apply(w.t.Context(), client.ApplyConfigurationFromUnstructured(shared), client.FieldOwner(manager), client.ForceOwnership))
}
