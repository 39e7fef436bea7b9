package soak_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

// extrasPercent is the share of a tenant's edits that are its extras.
const extrasPercent = 12

type habits struct {
	name, home string
	// moves is true for a tenant who changes the Placement's selector.
	moves bool
	// hasVolume is true for one with a claim that it never deletes.
	hasVolume bool
	// releases is true for one who lets a move leave that volume behind.
	releases bool
	// leaves is true for one who unbinds or deletes its Placement, and is back home in the end.
	leaves bool
	// hostile is true for one who does what could harm the others.
	hostile bool
	// extras are its edits beside those of every tenant. It begins with each in turn.
	extras []edit
}

var moveEdit = edit{"move", (*tenant).move}

// edit is one kind of change.
type edit struct {
	name string
	do   func(*tenant, context.Context) error
}

// endsAtHome is true for a tenant who does not move, or whose volume holds it.
func (b habits) endsAtHome() bool { return !b.moves || b.hasVolume && !b.releases }

// staysHome is true for one whose workloads never leave.
func (b habits) staysHome() bool { return b.endsAtHome() && !b.leaves }

type tenant struct {
	*h.Tenant
	habits
	homeCluster *h.Cluster
	// webhook is in the way of a hostile tenant's copies.
	webhook *h.WebhookServer
	random  *rand.Rand
	serial  int
	// selected is the region that the tenant last asked for.
	selected string

	// firstCopies holds the UIDs of the copies that nothing may replace.
	firstCopies map[h.Object]types.UID
	// causes are noted before the request, which can take effect even if it fails.
	causes []cause
	// claimed holds when each added claim was asked for, and claims those that it has yet to delete.
	claimed map[h.Object]time.Time
	claims  []h.Object
	// released is when it first gave up its volumes.
	released time.Time

	stored map[string]int
	failed int
}

func (u *tenant) moveIn(operator *h.Provider, home *h.Cluster, r *rand.Rand) {
	u.Tenant, u.random, u.selected, u.stored = operator.TenantOn(u.home), r, u.home, map[string]int{}
	u.homeCluster, u.claimed = home, map[h.Object]time.Time{}
	if u.hostile {
		u.webhook = home.StartWebhook(u.ClusterNamespace(u.home, "default"))
		u.webhook.Connect(5 * time.Second)
	}
	h.Check(u.T, u.putLasting(u.T.Context()))
}

func (u *tenant) putLasting(ctx context.Context) error {
	var errs []error
	for _, object := range u.lasting() {
		errs = append(errs, u.put(ctx, object, false))
	}
	return errors.Join(errs...)
}

func (u *tenant) logf(format string, args ...any) {
	u.T.Logf("%s %s: %s", time.Now().Format(time.TimeOnly), u.name, fmt.Sprintf(format, args...))
}

// lasting returns the objects that the tenant never deletes.
func (u *tenant) lasting() []h.Object {
	if u.hasVolume {
		return append([]h.Object{volume}, anchors...)
	}
	return slices.Clone(anchors)
}

func (u *tenant) rememberCopies() {
	if !u.staysHome() {
		return
	}
	u.firstCopies = map[h.Object]types.UID{}
	for _, object := range append([]h.Object{h.Namespace("default")}, u.lasting()...) {
		u.firstCopies[object] = u.homeCluster.Get(u.Copy(u.home, object)).GetUID()
	}
}

func (u *tenant) editUntil(ctx context.Context) {
	for turn := 0; ctx.Err() == nil || turn < len(u.extras); turn++ {
		// The last edit is not cut short, or it could be stored after the soak's end.
		limited, cancel := context.WithTimeout(u.T.Context(), h.Patience)
		if what, err := u.edit(limited, turn); err == nil {
			u.stored[what]++
		} else {
			u.failed++
		}
		cancel()
		time.Sleep(time.Duration(u.random.IntN(1000)) * time.Millisecond)
	}
}

func pick[T any](r *rand.Rand, choices []T) T { return choices[r.IntN(len(choices))] }

// edit makes one edit. Its choice does not depend on how earlier ones ended.
func (u *tenant) edit(ctx context.Context, turn int) (what string, err error) {
	if len(u.extras) > 0 && (turn < len(u.extras) || u.random.IntN(100) < extrasPercent) {
		extra := pick(u.random, u.extras)
		if turn < len(u.extras) {
			extra = u.extras[turn]
		}
		u.logf("%s", extra.name)
		return extra.name, extra.do(u, ctx)
	}
	object := pick(u.random, editable).In(pick(u.random, namespaces))
	object.Name = pick(u.random, names)
	switch roll := u.random.IntN(100); {
	case roll < 5 && u.moves:
		return "move", u.move(ctx)
	case roll < 15:
		return "anchor", u.put(ctx, pick(u.random, anchors), false)
	case roll < 19:
		return "delete namespace", u.remove(ctx, h.Namespace(pick(u.random, namespaces[1:])))
	case roll < 29:
		return "namespace", u.put(ctx, h.Namespace(pick(u.random, namespaces[1:])), false)
	case roll < 44:
		return "delete", u.remove(ctx, object)
	case roll < 56:
		return "re-create", errors.Join(client.IgnoreNotFound(u.remove(ctx, object)), u.put(ctx, object, false))
	case roll < 66 && isImported(object):
		return "refused", u.put(ctx, object, true)
	default:
		return "apply", u.put(ctx, object, false)
	}
}

func (u *tenant) put(ctx context.Context, object h.Object, refused bool) error {
	u.serial++
	desired := manifest(object, u.serial, refused)
	if object == volume && slices.ContainsFunc(u.causes, func(c cause) bool { return c.unbound }) {
		desired.SetAnnotations(map[string]string{workload.AdoptVolumeAnnotation: "true"})
	}
	return u.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(desired), client.FieldOwner("soak"), client.ForceOwnership)
}

func (u *tenant) remove(ctx context.Context, object h.Object) error {
	u.causes = append(u.causes, cause{at: time.Now(), deleted: object})
	err := u.Client.Delete(ctx, manifest(object, 1, false))
	if err != nil && client.IgnoreNotFound(err) == nil {
		u.causes = u.causes[:len(u.causes)-1]
	}
	return err
}

func (u *tenant) selectRegion(ctx context.Context, region string) error {
	if !u.staysHome() && region != u.selected {
		u.causes = append(u.causes, cause{at: time.Now(), left: u.selected})
	}
	u.selected = region
	return mergePatch(ctx, u.User, h.Placement(sandbox.DefaultPlacement), `{"spec":{"locationSelectors":[{"matchLabels":{%q:%q}}]}}`, sandbox.RegionLabel, region)
}

func (u *tenant) move(ctx context.Context) error {
	return u.selectRegion(ctx, map[string]string{east: west, west: east}[u.selected])
}

func (u *tenant) placement(ctx context.Context) (*scheduling.Placement, error) {
	p := &scheduling.Placement{}
	return p, u.Client.Get(ctx, client.ObjectKey{Name: sandbox.DefaultPlacement}, p)
}

func mergePatch(ctx context.Context, as *h.User, object h.Object, patch string, args ...any) error {
	return as.Client.Patch(ctx, manifest(object, 1, false), client.RawPatch(types.MergePatchType, fmt.Appendf(nil, patch, args...)))
}

// finish leaves the workspace in a state that has one right outcome. A refused
// object would hold a move, so only those who stay keep any, and they keep at least one.
func (u *tenant) finish() {
	h.Eventually(u.T, "the last edits", func(ctx context.Context) error {
		region := u.selected
		if u.leaves {
			region = u.home
		}
		err := u.selectRegion(ctx, region)
		if u.releases {
			err = errors.Join(err, u.release(ctx))
		}
		if err != nil {
			return err
		}
		if u.staysHome() {
			return u.put(ctx, h.Deployment(names[0]), true)
		}
		sources, err := u.sources(ctx)
		for object, source := range sources {
			if isRefused(source) {
				err = errors.Join(err, u.put(ctx, object, false))
			}
		}
		return err
	})
}

// target returns the one target that the workspace must be on at rest.
func (u *tenant) target() string {
	if u.endsAtHome() {
		return u.home
	}
	return u.selected
}
