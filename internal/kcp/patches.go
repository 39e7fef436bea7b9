package kcp

import (
	"context"
	"fmt"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
)

// MergesLists asks whether kcp merges a strategic merge patch into a list, or
// replaces the list. kcp patches by the OpenAPI that it publishes, and derives that
// of every bound kind alike, so any kind that has keyed conditions tells.
func (c *Client) MergesLists(ctx context.Context, bound schema.GroupVersion) (bool, error) {
	var document struct {
		Components struct{ Schemas map[string]publishedSchema }
	}
	if err := getJSON(ctx, c.discovery, "/openapi/v3/apis/"+bound.String(), &document); err != nil {
		return false, fmt.Errorf("reading the OpenAPI of %s: %w", bound, err)
	}
	for _, kind := range document.Components.Schemas {
		if conditions := kind.Properties["status"].Properties["conditions"]; conditions.ListType == "map" {
			return conditions.PatchStrategy == "merge", nil
		}
	}
	return false, fmt.Errorf("kcp publishes no kind of %s with conditions", bound)
}

// EnforcesExportPolicies reports whether the admission policies of an export's
// workspace act wherever it is bound. They do from kcp v0.30, which is built on
// Kubernetes 1.34. Nothing short of a second workspace would show it otherwise.
func (c *Client) EnforcesExportPolicies(ctx context.Context) (bool, error) {
	var info version.Info
	if err := getJSON(ctx, c.discovery, "/version", &info); err != nil {
		return false, fmt.Errorf("reaching %s: %w", c.config.Host, err)
	}
	minor, _ := strconv.Atoi(info.EmulationMinor) // Releases before v0.29 have none.
	return minor >= 34, nil
}

type publishedSchema struct {
	Properties    map[string]publishedSchema `json:"properties"`
	ListType      string                     `json:"x-kubernetes-list-type"`
	PatchStrategy string                     `json:"x-kubernetes-patch-strategy"`
}
