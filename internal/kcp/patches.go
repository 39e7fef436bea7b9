package kcp

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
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

type publishedSchema struct {
	Properties    map[string]publishedSchema `json:"properties"`
	ListType      string                     `json:"x-kubernetes-list-type"`
	PatchStrategy string                     `json:"x-kubernetes-patch-strategy"`
}
