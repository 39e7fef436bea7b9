package syncer

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/log"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/report"
)

// describe makes an attempt's warnings and error safe for the tenant, and logs a
// new error in full for the operator. It returns nil for a success.
func (p *pass) describe(ctx context.Context, operation workload.Operation, err error, warnings []string, last *failedAttempt) *workload.SyncError {
	p.result.Warnings = nil
	if err == nil && len(warnings) == 0 {
		return nil
	}
	redactor := p.redactor(true)
	for _, warning := range warnings {
		if safe := redactor.Text(warning); !slices.Contains(p.result.Warnings, safe) {
			p.result.Warnings = append(p.result.Warnings, safe)
		}
	}

	var (
		own     refusal
		failure *workload.SyncError
	)
	if errors.As(err, &own) {
		failure = report.NewError(operation, own.reason, own.message)
	} else if failure = redactor.Describe(operation, err); failure == nil {
		return nil
	} else if p.task.kind == copies.NamespaceKind && operation != workload.OperationDelete && failure.Reason != workload.ReasonTargetUnavailable {
		// All that is in the namespace's copy is the operator's, so no refusal of it is the user's to fix.
		refuser := failure.Refuser
		failure = report.NewError(operation, workload.ReasonNamespaceUnavailable, failure.Message)
		failure.Refuser = refuser
	}
	if last == nil || last.count == 0 || last.failure.Reason != failure.Reason {
		log.FromContext(ctx).Info("Sync failed", "operation", operation, "reason", failure.Reason,
			"clusterNamespace", p.namespace, "error", redactor.ForOperator(err.Error()))
	}
	return failure
}

// redactor returns the Redactor for text about the pass's object. neighbours adds
// the Secrets of its namespace, which a webhook or a controller can read and quote.
func (p *pass) redactor(neighbours bool) report.Redactor {
	redactor := report.Redactor{Renames: map[string]string{p.namespace: p.task.namespace}, Hidden: []string{p.cluster.host}}
	if identity := p.cluster.identity.Load(); identity != nil {
		redactor.Hidden = append(redactor.Hidden, *identity...)
	}
	if p.source != nil && !p.source.skipped {
		redactor.Object = p.source.content.object()
	}
	if p.copy != nil && p.copy.secret != nil {
		if older := p.copy.secret.object(); redactor.Object == nil {
			redactor.Object = older
		} else {
			redactor.Secrets = append(redactor.Secrets, older)
		}
	}
	if neighbours {
		redactor.Secrets = append(redactor.Secrets, p.neighbouringSecrets()...)
	}
	return redactor
}

// neighbouringSecrets returns the other Secrets of the namespace, as kcp has them
// and, after a refused update or delete, as the cluster still does.
func (p *pass) neighbouringSecrets() (secrets []*unstructured.Unstructured) {
	kind, _ := p.settings.kind(copies.SecretKind)
	revisions := map[string]workload.Revision{}
	if p.view != nil {
		if sources, found := p.view.sources.Get(kind); found {
			for name, secret := range sources.List(p.task.workspace, p.task.namespace) {
				if !secret.skipped && secret != p.source {
					secrets, revisions[name] = append(secrets, secret.content.object()), secret.revision
				}
			}
		}
	}
	if inventory, found := p.cluster.copies.Get(kind); found {
		for name, secret := range inventory.List("", p.namespace) {
			if secret != p.copy && secret.stamp.Revision != revisions[name] {
				secrets = append(secrets, secret.secret.object())
			}
		}
	}
	return secrets
}

type warningsKey struct{}

// collectWarnings returns a context whose requests to the cluster add their warnings to a list.
func collectWarnings(ctx context.Context) (context.Context, *[]string) {
	warnings := new([]string)
	return context.WithValue(ctx, warningsKey{}, warnings), warnings
}

func warn(ctx context.Context, warnings ...string) {
	const most = 16
	if collected, ok := ctx.Value(warningsKey{}).(*[]string); ok && len(*collected) < most {
		*collected = append(*collected, warnings...)
	}
}

// warningCollector also keeps warnings, which can quote Secrets, out of the log.
type warningCollector struct{}

func (warningCollector) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if text != "" {
		warn(ctx, text)
	}
}

// redactorOfRemains is for text about the Secrets that are left in a deleted
// namespace, which only the cluster still has.
func (p *pass) redactorOfRemains() report.Redactor {
	redactor := p.redactor(false)
	kind, _ := p.settings.kind(copies.SecretKind)
	if inventory, found := p.cluster.copies.Get(kind); found {
		for _, secret := range inventory.List("", p.namespace) {
			redactor.Secrets = append(redactor.Secrets, secret.secret.object())
		}
	}
	return redactor
}
