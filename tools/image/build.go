package main

import (
	"errors"
	"fmt"
	"os"
	"path"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

const (
	program = "landfall"
	binDir  = "usr/local/bin"
	// Go looks here for the authorities that it trusts, which a kcp with a public certificate needs.
	rootsPath = "etc/ssl/certs/ca-certificates.crt"
	// A number, so that the kubelet can verify runAsNonRoot.
	user = "65532:65532"
)

// build writes an OCI layout whose one entry is an index, with an image for each OS/ARCH=ARCHIVE.
// It records no time, so the same archives give the same digest.
func build(dir, version string, sources []string) error {
	if len(sources) == 0 {
		return errors.New("there is no archive to build from: PLATFORMS needs one for linux")
	}
	index := v1.ImageIndex(empty.Index)
	for _, source := range sources {
		name, archive, _ := strings.Cut(source, "=")
		platform, err := v1.ParsePlatform(name)
		if err != nil {
			return err
		}
		image, err := assemble(archive, version, platform)
		if err != nil {
			return fmt.Errorf("building the image for %s: %w", name, err)
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: platform}})
	}
	// An earlier build's layers would stay otherwise. Anything but a layout is not ours to remove.
	if _, err := layout.FromPath(dir); err == nil {
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
	}
	_, err := layout.Write(dir, mutate.AppendManifests(empty.Index, mutate.IndexAddendum{Add: index}))
	return err
}

func assemble(archive, version string, platform *v1.Platform) (v1.Image, error) {
	binary, err := extract(archive, program)
	if err != nil {
		return nil, fmt.Errorf("reading %s from %s: %w", program, archive, err)
	}
	rootsLayer, err := layerOf(rootsPath, 0o644, roots())
	if err != nil {
		return nil, err
	}
	programLayer, err := layerOf(path.Join(binDir, program), 0o755, binary)
	if err != nil {
		return nil, err
	}
	image, err := mutate.ConfigFile(mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON), &v1.ConfigFile{
		OS: platform.OS, Architecture: platform.Architecture,
		RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint: []string{program},
			Env:        []string{"PATH=/" + binDir},
			User:       user,
			Labels:     map[string]string{"org.opencontainers.image.title": program, "org.opencontainers.image.version": version},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, rootsLayer, programLayer)
}
