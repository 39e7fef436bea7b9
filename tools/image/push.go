package main

import (
	"fmt"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// push sends what build wrote to a registry, with the credentials that "docker login" has saved.
func push(dir, reference string) error {
	// Without strictness, a reference that names no host would go to a public registry.
	tag, err := name.NewTag(reference, name.StrictValidation)
	if err != nil {
		return fmt.Errorf("%q is not like registry.example.com/landfall:v1.2.3: %w", reference, err)
	}
	top, err := layout.ImageIndexFromPath(dir)
	if err != nil {
		return fmt.Errorf("reading the layout: %w", err)
	}
	entries, err := top.IndexManifest()
	if err != nil {
		return fmt.Errorf("reading the layout: %w", err)
	}
	if len(entries.Manifests) != 1 {
		return fmt.Errorf("%s has %d entries, and build writes one", dir, len(entries.Manifests))
	}
	digest := entries.Manifests[0].Digest
	index, err := top.ImageIndex(digest)
	if err != nil {
		return fmt.Errorf("reading the layout: %w", err)
	}
	if err := remote.WriteIndex(tag, index, remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return fmt.Errorf("pushing %s: %w", tag, err)
	}
	fmt.Printf("Pushed %s@%s\n", tag, digest)
	return nil
}
