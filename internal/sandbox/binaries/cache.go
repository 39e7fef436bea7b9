package binaries

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/landfall-project/landfall/internal/sandbox/filelock"
)

// quickCompile about halves a build. It turns off inlining, leaves out what the linker would strip, and has go
// build's own parallelism keep the cores busy. "make demo" builds Landfall with it too, and so shares packages.
const quickCompile = "-gcflags=all=-l -dwarf=false -c=1"

// cache keeps built programs, for every checkout of one user.
type cache struct {
	// checkout has the modules that pin the programs, in tools/, and the releases, in its history.
	checkout string
	dir      string
	progress io.Writer
	// quick settles for a program that was built with quickCompile, unless the usual one is there.
	quick bool
}

func userCache() (cache, error) {
	root, err := Root()
	if err != nil {
		return cache{}, err
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return cache{}, fmt.Errorf("finding a cache for built programs: %w", err)
	}
	return cache{checkout: root, dir: filepath.Join(dir, "landfall"), progress: os.Stderr, quick: os.Getenv(QuickVariable) != ""}, nil
}

// get returns a program's path, having built it if it was not there.
func (c cache) get(ctx context.Context, name string, pinned tool) (string, error) {
	module := filepath.Join(c.checkout, "tools", pinned.module)
	args, key, err := plan(module, pinned)
	if err != nil {
		return "", fmt.Errorf("reading the pinned version of %s: %w", name, err)
	}
	path := filepath.Join(c.dir, name+"-"+key, name)
	if c.quick && !exists(path) {
		path, args = filepath.Join(filepath.Dir(path), "quick", name), append([]string{quickCompile}, args...)
	}
	return path, c.ensure(ctx, name, path, func(partial string) error {
		fmt.Fprintf(c.progress, "Building %s into %s (once; it can take minutes)\n", name, filepath.Dir(path))
		return goBuild(ctx, name, module, c.progress, append([]string{"-o", partial}, args...)...)
	})
}

// ensure has create make the file or folder at path, unless it is there. Readers
// take no lock and must never see half of it, so create is given another path.
func (c cache) ensure(ctx context.Context, what, path string, create func(partial string) error) error {
	if exists(path) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	unlock, err := filelock.Acquire(ctx, path+".lock", func() {
		fmt.Fprintf(c.progress, "Waiting for another build of %s\n", what)
	})
	if err != nil {
		return err
	}
	defer unlock()
	if exists(path) {
		return nil
	}
	partial := path + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	if err := create(partial); err != nil {
		return err
	}
	return os.Rename(partial, path)
}

// plan returns the arguments of a build, and a key that covers all that decides its code.
func plan(module string, pinned tool) (args []string, key string, err error) {
	goMod, err := os.ReadFile(filepath.Join(module, "go.mod"))
	if err != nil {
		return nil, "", err
	}
	goSum, err := os.ReadFile(filepath.Join(module, "go.sum"))
	if err != nil {
		return nil, "", err
	}
	ldflags := []string{"-s", "-w"}
	if pinned.stamp != nil {
		ldflags = append(ldflags, pinned.stamp(string(goMod))...)
	}
	args = []string{"-ldflags", strings.Join(ldflags, " "), pinned.pkg}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %s/%s", goMod, goSum, args, runtime.GOOS, runtime.GOARCH))
	return args, fmt.Sprintf("%x", sum[:8]), nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
