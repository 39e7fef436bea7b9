package syncer

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/cluster"
	"github.com/landfall-project/landfall/internal/mirror"
)

// applyGuardrails puts the operator's objects in a namespace, and removes those that
// are no longer listed. It returns their fields as the cluster answered: the caches
// may already hold someone's later change, which must not pass for what was applied.
func applyGuardrails(ctx context.Context, s subject, inventory *inventory) (fields []string, err error) {
	wanted := s.settings.policy.Objects
	for _, manifest := range wanted {
		applied, err := applyGuardrail(ctx, s, inventory, manifest)
		if err != nil {
			return nil, guardrailError(manifest, err)
		}
		if applied != nil {
			fields = append(fields, applied.fields)
		}
	}
	for kind, cache := range inventory.guardrails {
		for name, g := range cache.List("", s.clusterNamespace) {
			if slices.ContainsFunc(wanted, func(w workload.GuardrailObject) bool { return w.Kind == kind && w.Metadata.Name == name }) {
				continue
			}
			if err := inventory.client.DeleteGuardrail(ctx, s.clusterNamespace, kind, name, g.uid); err != nil {
				return nil, fmt.Errorf("the operator's former %s %s: %w", kind, name, err)
			}
		}
	}
	return fields, nil
}

func applyGuardrail(ctx context.Context, s subject, inventory *inventory, manifest workload.GuardrailObject) (*guardrail, error) {
	// A tenant's copy of that name would otherwise be merged into the guardrail.
	kind, name := schema.GroupKind{Group: cluster.GuardrailResources[manifest.Kind].Group, Kind: manifest.Kind}, manifest.Metadata.Name
	if cache := s.copies(kind); cache != nil {
		if tenants := cache.Get(mirror.Key{Namespace: s.clusterNamespace, Name: name}); tenants != nil {
			if err := inventory.client.DeleteGuardrail(ctx, s.clusterNamespace, manifest.Kind, name, tenants.UID); err != nil {
				return nil, err
			}
		}
	}
	applied, err := inventory.client.ApplyGuardrail(ctx, s.clusterNamespace, manifest)
	if err != nil {
		return nil, err
	}
	return inventory.guardrails[manifest.Kind].Observe(applied), nil
}

// sendGuardrails only applies the operator's objects, for a dry run or a stand-in.
func sendGuardrails(ctx context.Context, s subject, clusterNamespace string, dryRun ...string) error {
	for _, manifest := range s.settings.policy.Objects {
		if _, err := s.caches.cluster.client.ApplyGuardrail(ctx, clusterNamespace, manifest, dryRun...); err != nil {
			return guardrailError(manifest, err)
		}
	}
	return nil
}

func guardrailError(manifest workload.GuardrailObject, err error) error {
	return fmt.Errorf("the operator's %s %s: %w", manifest.Kind, manifest.Metadata.Name, err)
}
