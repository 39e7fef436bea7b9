package binaries

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// Release is a version of Landfall, named by its full commit hash.
type Release string

// Checkout stands for the working tree, where a function says that it takes any release.
const Checkout Release = ""

// Releases returns every release that the checkout must stay compatible with.
// make apidiff and the upgrade test cover each of them.
func Releases() []Release {
	return []Release{"230b740d53ad0011a537dc9e508abbcee4ffbd61"}
}

// ExampleSyncer is examples/syncer. Only a past release has it as a command.
const ExampleSyncer = "syncer"

// String returns the short hash.
func (r Release) String() string { return fmt.Sprintf("%.7s", string(r)) }

// Version is what a past release's commands report. It differs from that of a checkout at the same commit.
func (r Release) Version() string { return "release-" + r.String() }

// Command returns the path of Landfall, Plugin or ExampleSyncer in any release.
// The first call for a past release builds all three into the cache.
func (r Release) Command(ctx context.Context, name string) (string, error) {
	if r == Checkout {
		return Command(ctx, name)
	}
	args := []string{
		"-ldflags", "-s -w -X github.com/landfall-project/landfall/internal/version.version=" + r.Version(),
		"./cmd/" + Landfall, "./cmd/" + Plugin, "./examples/" + ExampleSyncer,
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%q %s/%s", args, runtime.GOOS, runtime.GOARCH))
	dir, err := r.Cached(ctx, fmt.Sprintf("bin-%x", key[:8]), func(source, into string) error {
		fmt.Fprintf(os.Stderr, "Building release %s (once; it can take a minute)\n", r)
		return goBuild(ctx, "release "+r.String(), source, os.Stderr, append([]string{"-o", into}, args...)...)
	})
	return filepath.Join(dir, name), err
}

// Cached returns a folder that build has filled from a past release's source.
// It is built once, so name must cover every input but that source.
func (r Release) Cached(ctx context.Context, name string, build func(source, into string) error) (string, error) {
	store, err := userCache()
	if err != nil {
		return "", err
	}
	return store.fromRelease(ctx, r, name, build)
}

func (c cache) fromRelease(ctx context.Context, release Release, name string, build func(source, into string) error) (string, error) {
	what, dir := "release "+release.String(), filepath.Join(c.dir, "release-"+string(release))
	source, built := filepath.Join(dir, "source"), filepath.Join(dir, name)
	return built, c.ensure(ctx, what, built, func(partial string) error {
		if err := c.ensure(ctx, what, source, func(partial string) error { return c.extract(ctx, release, partial) }); err != nil {
			return err
		}
		if err := os.Mkdir(partial, 0o755); err != nil {
			return err
		}
		return build(source, partial)
	})
}

// extract copies a release's files out of the checkout's history.
func (c cache) extract(ctx context.Context, release Release, into string) error {
	var stderr bytes.Buffer
	git := exec.CommandContext(ctx, "git", "archive", "--format=zip", "-0", string(release))
	git.Dir, git.Stderr = c.checkout, &stderr
	archive, err := git.Output()
	if err != nil {
		return fmt.Errorf("cannot read release %s from the history of %s: use a git clone, "+
			"and if it is shallow run \"git fetch --unshallow\" (%w: %s)", release, c.checkout, err, bytes.TrimSpace(stderr.Bytes()))
	}
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return fmt.Errorf("reading the archive of release %s: %w", release, err)
	}
	return os.CopyFS(into, files)
}
