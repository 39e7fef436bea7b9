package soak_test

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	h "github.com/landfall-project/landfall/test/internal/harness"
)

// damaged is the value that a changed stamp gets.
const damaged = "damaged"

// stampPart is one label or annotation by which a syncer knows its copy.
type stampPart struct{ field, key string }

var (
	stampParts = []stampPart{
		{"labels", "workload.kcp.io/owner"},
		{"annotations", "kcp.io/namespace-locator"},
		{"annotations", "workload.kcp.io/source-uid"},
		{"annotations", "workload.kcp.io/source-revision"},
		{"annotations", "workload.kcp.io/source-generation"},
	}
	// stampEdits are made by the cluster's administrator, to copies that must never be replaced.
	stampEdits = []edit{{"damage a stamp", (*tenant).damageStamp}}
)

func (u *tenant) damageStamp(ctx context.Context) error {
	copied := u.Copy(u.home, pick(u.random, append(u.lasting(), h.Namespace("default"))))
	part, value := pick(u.random, stampParts), pick(u.random, []string{"null", `"` + damaged + `"`})
	patch := fmt.Sprintf(`{%q:{%q:%s}}`, part.field, part.key, value)
	if u.random.IntN(len(stampParts)) == 0 && copied.Kind != volume.Kind { // A claim's annotations also say that it is bound.
		patch = `{"labels":null,"annotations":null}`
	}
	u.logf("Damaging %s with %s", copied, patch)
	return mergePatch(ctx, u.homeCluster.User, copied, `{"metadata":%s}`, patch)
}

func checkStamp(copied *unstructured.Unstructured) error {
	var errs []error
	for _, part := range stampParts {
		if value, _, _ := unstructured.NestedString(copied.Object, "metadata", part.field, part.key); value == "" || value == damaged {
			errs = append(errs, fmt.Errorf("its stamp is damaged: %s is %q", part.key, value))
		}
	}
	return errors.Join(errs...)
}
