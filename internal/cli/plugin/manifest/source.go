package manifest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/cli-runtime/pkg/resource"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// source is one stream of manifests. The builder could open it too, but would
// then parse it before any limit could be checked.
type source struct {
	name string
	open func() (io.ReadCloser, error)
}

func sourcesOf(ctx context.Context, options resource.FilenameOptions, stdin io.Reader) ([]source, error) {
	if options.Kustomize != "" {
		return []source{{options.Kustomize, func() (io.ReadCloser, error) { return kustomize(options.Kustomize) }}}, nil
	}
	var sources []source
	for _, name := range options.Filenames {
		if name == "-" {
			sources = append(sources, source{"standard input", func() (io.ReadCloser, error) { return io.NopCloser(stdin), nil }})
			continue
		}
		if u, err := url.Parse(name); err == nil && (u.Scheme == "http" || u.Scheme == "https") {
			// The user and the query can hold credentials.
			sources = append(sources, source{u.Host + u.Path, func() (io.ReadCloser, error) { return download(ctx, name) }})
			continue
		}
		paths := []string{name}
		if info, err := os.Stat(name); err == nil && info.IsDir() {
			paths[0] += string(filepath.Separator) // The walk then follows a link to a directory.
		} else if matches, _ := filepath.Glob(name); err != nil && matches != nil {
			paths = matches
		}
		for _, path := range paths {
			files, err := resource.ExpandPathsToFileVisitors(nil, path, options.Recursive, resource.FileExtensions, nil)
			if err != nil {
				return nil, fmt.Errorf("reading a manifest: %w", err)
			}
			for _, file := range files {
				path := file.(*resource.FileVisitor).Path
				sources = append(sources, source{path, func() (io.ReadCloser, error) { return os.Open(path) }})
			}
		}
	}
	return sources, nil
}

// text reads just enough to tell whether the source is too large.
func (s source) text() (string, error) {
	stream, err := s.open()
	if err != nil {
		return "", err
	}
	defer stream.Close() //nolint:errcheck // Nothing was written.
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(stream, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxBytes+1))
	// The builder finds a document's end only after a line feed. Each CR keeps its byte, so the size stays.
	return strings.NewReplacer("\r\n", "\r\n", "\r", "\n").Replace(string(text)), err
}

func download(ctx context.Context, address string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // The wrapper quotes the whole URL.
	}
	if response.StatusCode != http.StatusOK {
		return nil, errors.Join(fmt.Errorf("the server answers %s", response.Status), response.Body.Close())
	}
	return response.Body, nil
}

func kustomize(directory string) (io.ReadCloser, error) {
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(limitedFiles{filesys.MakeFsOnDisk()}, directory)
	if err != nil {
		return nil, err
	}
	built, err := resources.AsYaml()
	return io.NopCloser(bytes.NewReader(built)), err
}
