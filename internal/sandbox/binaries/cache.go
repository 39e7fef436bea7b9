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

// cache keeps built programs, for every checkout of one user.
type cache struct {
	// tools is the folder of the modules that pin the programs.
	tools    string
	dir      string
	progress io.Writer
}

// get returns a program's path, having built it if it was not there.
func (c cache) get(ctx context.Context, name string, pinned tool) (string, error) {
	module := filepath.Join(c.tools, pinned.module)
	args, key, err := plan(module, pinned)
	if err != nil {
		return "", fmt.Errorf("reading the pinned version of %s: %w", name, err)
	}
	path := filepath.Join(c.dir, name+"-"+key, name)
	if exists(path) {
		return path, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	release, err := filelock.Acquire(ctx, path+".lock", func() {
		fmt.Fprintf(c.progress, "Waiting for another build of %s\n", name)
	})
	if err != nil {
		return "", err
	}
	defer release()
	if exists(path) {
		return path, nil
	}

	fmt.Fprintf(c.progress, "Building %s into %s (once; it can take minutes)\n", name, filepath.Dir(path))
	// Readers take no lock, so they must never see half a file.
	partial := path + ".partial"
	_ = os.Remove(partial)
	if err := goBuild(ctx, name, module, c.progress, append([]string{"-o", partial}, args...)...); err != nil {
		return "", err
	}
	return path, os.Rename(partial, path)
}

// plan returns the arguments of a build, and a key that covers all its inputs.
// Only linker flags are set, so compiled packages are shared with other builds.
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
