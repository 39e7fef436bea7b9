package soak_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

var (
	claimEdits   = []edit{{"claim", (*tenant).addClaim}, {"delete claim", (*tenant).deleteClaim}}
	releaseEdits = []edit{{"release", (*tenant).release}, {"hold", (*tenant).hold}}
)

// addClaim never uses a name twice, so a delete of that name is of that very claim.
func (u *tenant) addClaim(ctx context.Context) error {
	claim := volume.In(pick(u.random, namespaces))
	claim.Name = fmt.Sprint("claim-", len(u.claimed))
	u.claimed[claim], u.claims = time.Now(), append(u.claims, claim)
	// kcp can admit an object to a namespace that was deleted just before.
	if namespace, err := u.Find(ctx, h.Namespace(claim.Namespace)); err != nil || namespace.GetDeletionTimestamp() != nil {
		return errors.Join(errors.New("no such namespace"), err)
	}
	return u.put(ctx, claim, false)
}

func (u *tenant) deleteClaim(ctx context.Context) error {
	if len(u.claims) == 0 {
		return errors.New("no claim")
	}
	claim := u.claims[0]
	u.claims = u.claims[1:]
	return u.remove(ctx, claim)
}

// gaveUp reports whether the tenant had asked, by some time, to delete a claim or the namespace that it was made in.
func (u *tenant) gaveUp(claim h.Object, by time.Time) bool {
	return slices.ContainsFunc(u.causes, func(c cause) bool { return c.deletes(claim) && c.at.After(u.claimed[claim]) && c.at.Before(by) })
}

func (u *tenant) release(ctx context.Context) error {
	if u.released.IsZero() {
		u.released = time.Now()
	}
	return u.annotate(ctx, h.Namespace(volume.Namespace), workload.ReleaseVolumesAnnotation, `"true"`)
}

func (u *tenant) hold(ctx context.Context) error {
	return u.annotate(ctx, h.Namespace(volume.Namespace), workload.ReleaseVolumesAnnotation, "null")
}

func (u *tenant) releasedBy(at time.Time) bool { return !u.released.IsZero() && u.released.Before(at) }

func (u *tenant) annotate(ctx context.Context, object h.Object, key, jsonValue string) error {
	return mergePatch(ctx, u.User, object, `{"metadata":{"annotations":{%q:%s}}}`, key, jsonValue)
}
