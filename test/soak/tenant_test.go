package soak_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

type habits struct {
	name, home string
	// moves is true for a tenant who changes the Placement's selector.
	moves bool
	// hasVolume is true for one whose claim holds every such move.
	hasVolume bool
}

func (b habits) staysHome() bool { return !b.moves || b.hasVolume }

type tenant struct {
	*h.Tenant
	habits
	random *rand.Rand
	serial int
	// selected is the region that the tenant last asked for.
	selected string

	// firstCopies holds the UIDs of the copies that nothing may replace.
	firstCopies map[h.Object]types.UID
	// causes are noted before the request, which can take effect even if it fails.
	causes []cause
	stored map[string]int
	failed int
}

func (u *tenant) moveIn(operator *h.Provider, r *rand.Rand) {
	u.Tenant, u.random, u.selected, u.stored = operator.TenantOn(u.home), r, u.home, map[string]int{}
	for _, object := range u.lasting() {
		h.Check(u.T, u.put(u.T.Context(), object, false))
	}
}

// lasting returns the objects that the tenant never deletes.
func (u *tenant) lasting() []h.Object {
	if u.hasVolume {
		return append([]h.Object{volume}, anchors...)
	}
	return anchors
}

func (u *tenant) rememberCopies(home *h.Cluster) {
	if !u.staysHome() {
		return
	}
	u.firstCopies = map[h.Object]types.UID{}
	for _, object := range append([]h.Object{h.Namespace("default")}, u.lasting()...) {
		u.firstCopies[object] = home.Get(u.Copy(u.home, object)).GetUID()
	}
}

func (u *tenant) editUntil(ctx context.Context) {
	for ctx.Err() == nil {
		// The last edit is not cut short, or it could be stored after the soak's end.
		limited, cancel := context.WithTimeout(u.T.Context(), h.Patience)
		if what, err := u.edit(limited); err == nil {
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
func (u *tenant) edit(ctx context.Context) (what string, err error) {
	object := pick(u.random, editable).In(pick(u.random, namespaces))
	object.Name = pick(u.random, names)
	switch roll := u.random.IntN(100); {
	case roll < 5 && u.moves:
		return "move", u.selectRegion(ctx, map[string]string{east: west, west: east}[u.selected])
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
	case roll < 66 && canBeRefused(object):
		return "refused", u.put(ctx, object, true)
	default:
		return "apply", u.put(ctx, object, false)
	}
}

func (u *tenant) put(ctx context.Context, object h.Object, refused bool) error {
	u.serial++
	desired := client.ApplyConfigurationFromUnstructured(manifest(object, u.serial, refused))
	return u.Client.Apply(ctx, desired, client.FieldOwner("soak"), client.ForceOwnership)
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
	if !u.hasVolume && region != u.selected {
		u.causes = append(u.causes, cause{at: time.Now(), left: u.selected})
	}
	u.selected = region
	patch := fmt.Appendf(nil, `{"spec":{"locationSelectors":[{"matchLabels":{%q:%q}}]}}`, sandbox.RegionLabel, region)
	return u.Client.Patch(ctx, manifest(h.Placement(sandbox.DefaultPlacement), 1, false), client.RawPatch(types.MergePatchType, patch))
}

// finish leaves the workspace in a state that has one right outcome. A refused
// object would hold a move, so only those who stay keep any, and they keep at least one.
func (u *tenant) finish() {
	h.Eventually(u.T, "the last edits", func(ctx context.Context) error {
		if err := u.selectRegion(ctx, u.selected); err != nil {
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
	if u.staysHome() {
		return u.home
	}
	return u.selected
}
