package hub

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/provider"
)

func TestRecordRefusal(t *testing.T) {
	const (
		head   = "kcp refuses the record of ConfigMap shop/settings on east, so the workspace's admin must "
		ofRule = head + "let records through, or the operator if the rule is not the workspace's: "
	)
	forbidden := func(text string) error {
		return apierrors.NewForbidden(provider.SyncRecords, "record", errors.New(text))
	}
	type result struct {
		Message string
		Known   bool
	}
	for name, c := range map[string]struct {
		err  error
		want result
	}{
		"passed": {want: result{Known: true}},
		"quota": {
			forbidden("exceeded quota: few, requested: 1"),
			result{head + `raise its quota: quota "few" is exceeded: requested: 1`, true},
		},
		"policy, with control characters": {
			forbidden("ValidatingAdmissionPolicy 'closed' with binding 'closed' denied request: not\nhere"),
			result{ofRule + `admission policy "closed" denied the request: not here`, true},
		},
		"webhook down, at an address": {
			apierrors.NewInternalError(errors.New(`failed calling webhook "gate.example.com": dial tcp 192.0.2.1:443: connection refused`)),
			result{ofRule + `admission webhook "gate.example.com" cannot be called: it is unreachable`, true},
		},
		"the hub's own rights": {err: forbidden(`User "hub" cannot create resource "syncrecords"`)},
		"the syncer was first": {err: apierrors.NewAlreadyExists(provider.SyncRecords, "record")},
		"no answer":            {err: context.DeadlineExceeded},
	} {
		t.Run(name, func(t *testing.T) {
			var got result
			got.Message, got.Known = recordRefusal("east", workload.ObjectReference{Kind: "ConfigMap", Namespace: "shop", Name: "settings"}, c.err)
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestPauseBetweenDryRuns(t *testing.T) {
	for name, c := range map[string]struct {
		storedReason string
		waited, want time.Duration
	}{
		"at first":                   {want: firstRecordCheck},
		"while they pass":            {waited: time.Minute, want: 30 * time.Second},
		"at most":                    {waited: time.Hour, want: lastRecordCheck},
		"refused before a restart":   {storedReason: scheduling.ReasonRecordsRefused, waited: time.Hour, want: firstRecordCheck},
		"unreachable for some other": {storedReason: scheduling.ReasonTargetSilent, waited: time.Hour, want: lastRecordCheck},
	} {
		t.Run(name, func(t *testing.T) {
			entry := &scheduling.TargetStatus{Conditions: []metav1.Condition{{Type: scheduling.ConditionReachable, Reason: c.storedReason, Message: "no"}}}
			check := newRecordCheck(entry, time.Time{})
			check.last = check.since.Add(c.waited)
			if diff := cmp.Diff(c.want, check.due().Sub(check.last)); diff != "" {
				t.Error(diff)
			}
		})
	}
}
