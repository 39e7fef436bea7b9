package syncer

import (
	"context"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/digest"
	"github.com/landfall-project/landfall/internal/mirror"
)

var guardrailResources = map[string]schema.GroupVersionResource{
	"ResourceQuota": {Version: "v1", Resource: "resourcequotas"},
	"LimitRange":    {Version: "v1", Resource: "limitranges"},
	"NetworkPolicy": {Group: "networking.k8s.io", Version: "v1", Resource: "networkpolicies"},
}

// guardrail is one of the operator's objects in a namespace.
type guardrail struct {
	uid    types.UID
	fields string
}

func guardrailFrom(object client.Object) *guardrail {
	fields := copies.AppliedFields(object, copies.GuardrailManager)
	if fields == nil {
		return nil
	}
	return &guardrail{object.GetUID(), digest.Of(13, string(object.GetUID()), string(fields))}
}

// namespaceDigest changes with the operator's policy, and with any change on the
// cluster to what that policy put there.
func (p *pass) namespaceDigest(guardrails []*guardrail) string {
	var fields []string
	for _, g := range guardrails {
		if g != nil {
			fields = append(fields, g.fields)
		}
	}
	slices.Sort(fields)
	return digest.Of(13, append(fields, p.copy.fields, p.settings.policyDigest)...)
}

func (p *pass) watchedGuardrails() (guardrails []*guardrail) {
	for _, inventory := range p.cluster.guardrails {
		guardrails = slices.AppendSeq(guardrails, maps.Values(inventory.List("", p.namespace)))
	}
	return guardrails
}

// applyGuardrails puts the operator's objects in the namespace, and removes those
// that are no longer listed. It returns them as the cluster answered: the mirrors
// may already hold someone's later change, which must not pass for what was applied.
func (p *pass) applyGuardrails(ctx context.Context) (applied []*guardrail, err error) {
	wanted := p.settings.policy.Objects
	applied = make([]*guardrail, len(wanted))
	for i, manifest := range wanted {
		if applied[i], err = p.applyGuardrail(ctx, manifest); err != nil {
			return nil, fmt.Errorf("the operator's %s %s: %w", manifest.Kind, manifest.Metadata.Name, err)
		}
	}
	for kind, inventory := range p.cluster.guardrails {
		for name, g := range inventory.List("", p.namespace) {
			if slices.ContainsFunc(wanted, func(w workload.GuardrailObject) bool { return w.Kind == kind && w.Metadata.Name == name }) {
				continue
			}
			if err := p.deleteInNamespace(ctx, guardrailResources[kind], name, g.uid); err != nil {
				return nil, fmt.Errorf("the operator's former %s %s: %w", kind, name, err)
			}
		}
	}
	return applied, nil
}

func (p *pass) applyGuardrail(ctx context.Context, manifest workload.GuardrailObject) (*guardrail, error) {
	resource := guardrailResources[manifest.Kind]
	desired, err := p.owner.Guardrail(manifest, p.task.origin())
	if err != nil {
		return nil, err
	}
	// A tenant's copy of that name would otherwise be merged into the guardrail.
	kind, _ := p.settings.kind(desired.GroupVersionKind().GroupKind())
	if inventory, listed := p.cluster.copies.Get(kind); listed {
		if tenants := inventory.Get(mirror.Key{Namespace: p.namespace, Name: desired.GetName()}); tenants != nil {
			if err := p.deleteInNamespace(ctx, resource, desired.GetName(), tenants.uid); err != nil {
				return nil, err
			}
		}
	}
	applied, err := forceApply(ctx, p.cluster.dynamic.Resource(resource).Namespace(p.namespace), desired, copies.GuardrailManager)
	if err != nil {
		return nil, err
	}
	return p.cluster.guardrails[manifest.Kind].Observe(applied), nil
}

func (p *pass) deleteInNamespace(ctx context.Context, resource schema.GroupVersionResource, name string, uid types.UID) error {
	err := p.cluster.dynamic.Resource(resource).Namespace(p.namespace).Delete(ctx, name, *metav1.NewPreconditionDeleteOptions(string(uid)))
	if isMissing(err, name) {
		return nil
	}
	return err
}
