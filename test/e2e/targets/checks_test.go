package targets_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func notReady(reason string, says ...string) h.PlacementCheck {
	return h.Condition(scheduling.ConditionReady, metav1.ConditionFalse, reason, says...)
}

func migrating(reason string, says ...string) h.PlacementCheck {
	return h.Condition(scheduling.ConditionMigrating, metav1.ConditionTrue, reason, says...)
}

func without(conditionType string) h.PlacementCheck {
	return func(p *scheduling.Placement) error {
		if meta.FindStatusCondition(p.Status.Conditions, conditionType) != nil {
			return errors.New("want no condition " + conditionType)
		}
		return nil
	}
}

// only checks that a Placement is Ready on one target, and has left every other.
func only(target string) h.PlacementCheck {
	return func(p *scheduling.Placement) error {
		return errors.Join(h.Ready(p), h.Roles(target+"=Active")(p), without(scheduling.ConditionMigrating)(p))
	}
}

// onTarget checks a condition of one of a Placement's targets.
func onTarget(name, conditionType string, status metav1.ConditionStatus, says ...string) h.PlacementCheck {
	return func(p *scheduling.Placement) error {
		for _, entry := range p.Status.Targets {
			if entry.Name == name {
				return h.HasCondition(entry.Conditions, conditionType, status, "", says...)
			}
		}
		return errors.New("it does not list " + name)
	}
}

// wantMakeBeforeBreak requires that a move listed both targets, and that the old
// one was told to remove its copies only once the new one ran them all.
func wantMakeBeforeBreak(t *testing.T, history *h.History, from, to string) {
	t.Helper()
	var roles []string
	for _, p := range history.Updates() {
		var now []string
		for _, entry := range p.Status.Targets {
			now = append(now, entry.Name+"="+string(entry.Role))
		}
		current := strings.Join(now, ",")
		if strings.HasSuffix(current, "=Removing") && !slices.Contains(roles, current) {
			if err := errors.Join(h.Ready(p), h.Healthy(p)); err != nil {
				t.Errorf("%s was told to remove its copies too early: %v", from, err)
			}
		}
		if current != from+"=Active" || len(roles) > 0 {
			roles = append(roles, current)
		}
	}
	want := []string{to + "=Active," + from + "=Draining", to + "=Active," + from + "=Removing", to + "=Active"}
	if diff := cmp.Diff(want, slices.Compact(roles)); diff != "" {
		t.Errorf("the roles during the move:\n%s", diff)
	}
}

// keep waits for objects of a cluster, and returns a check that they are still
// the same ones, and not on their way out.
func keep(cluster *h.Cluster, objects ...h.Object) (check func()) {
	cluster.T.Helper()
	uids := map[h.Object]types.UID{}
	for _, object := range objects {
		uids[object] = cluster.Await(object).GetUID()
	}
	return func() {
		cluster.T.Helper()
		for object, uid := range uids {
			if now := cluster.Get(object); now.GetUID() != uid || now.GetDeletionTimestamp() != nil {
				cluster.T.Fatalf("%s was deleted", object)
			}
		}
	}
}

// awaitDeleted does not wait for the cluster to empty a namespace, which is slow and is not Landfall's work.
func awaitDeleted(cluster *h.Cluster, object h.Object) {
	cluster.T.Helper()
	h.Eventually(cluster.T, object.String()+" to be deleted", func(ctx context.Context) error {
		found, err := cluster.Find(ctx, object)
		if err == nil && found.GetDeletionTimestamp() == nil {
			return errors.New("it is not")
		}
		return client.IgnoreNotFound(err)
	})
}

func wantAbsent(user *h.User, objects ...h.Object) {
	user.T.Helper()
	for _, object := range objects {
		if _, err := user.Find(user.T.Context(), object); !apierrors.IsNotFound(err) {
			user.T.Errorf("reading %s: got %v, want NotFound", object, err)
		}
	}
}

func awaitNoRecords(tenant *h.Tenant, target string, retained ...string) {
	tenant.T.Helper()
	h.Eventually(tenant.T, "the records of "+target+" to go", func(ctx context.Context) error {
		records, err := tenant.Records(ctx)
		var left, want []string
		for _, record := range records {
			if record.Spec.Target.Name == target {
				left = append(left, fmt.Sprintf("%s is %s", record.Spec.Object, record.Status.State))
			}
		}
		for _, namespace := range retained {
			want = append(want, "Namespace "+namespace+" is Retained")
		}
		if err == nil && !slices.Equal(left, want) {
			return fmt.Errorf("%q, want %q", left, want)
		}
		return err
	})
}

// writesIn returns a target's writes to one of the tenant's namespaces and to what it holds, in order.
func writesIn(cluster *h.Cluster, tenant *h.Tenant, target, name string) []sandbox.Write {
	cluster.T.Helper()
	writes, err := cluster.Servers.Writes()
	h.Check(cluster.T, err)
	copied := tenant.ClusterNamespace(target, name)
	return slices.DeleteFunc(writes, func(w sandbox.Write) bool { return w.Namespace != copied && w.Name != copied })
}
