// Package binaries finds the programs that the sandbox runs, and builds those
// that the environment does not supply. It needs nothing but Go.
package binaries

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// The environment variables that supply programs.
const (
	// KCPVariable names a kcp binary.
	KCPVariable = "KCP_BINARY"
	// AssetsVariable names a folder of Kubernetes binaries, as for envtest.
	AssetsVariable = "KUBEBUILDER_ASSETS"
	// CommandsVariable names a folder that holds Landfall's own commands.
	CommandsVariable = "LANDFALL_BIN"
)

// QuickVariable is set to ask for programs that build sooner and run slower. Tests and benchmarks leave it unset.
const QuickVariable = "LANDFALL_QUICK_BUILD"

// Path returns the absolute path of one of Names. A program that must first be
// built can take minutes, and reports its progress on standard error.
func Path(ctx context.Context, name string) (string, error) {
	pinned, known := catalog[name]
	if !known {
		return "", fmt.Errorf("no tool is named %q; choose from %s", name, strings.Join(Names(), ", "))
	}
	if path, err := supplied(name); path != "" || err != nil {
		return path, err
	}
	if path := installed(ctx, name); path != "" {
		return path, nil
	}
	store, err := userCache()
	if err != nil {
		return "", err
	}
	return store.get(ctx, name, pinned)
}

// Prepare gets the named programs. It reports a wrong setting before it spends
// time on any build.
func Prepare(ctx context.Context, names ...string) error {
	for _, name := range names {
		if _, err := supplied(name); err != nil {
			return err
		}
	}
	// kcp shares few packages with the rest, so one build can compile while the other downloads or links.
	builds, ctx := errgroup.WithContext(ctx)
	if slices.Contains(names, KCP) {
		builds.Go(func() error { return getEach(ctx, KCP) })
	}
	builds.Go(func() error {
		return getEach(ctx, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == KCP })...)
	})
	return builds.Wait()
}

func getEach(ctx context.Context, names ...string) error {
	for _, name := range names {
		if _, err := Path(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// Root returns the top of the checkout that holds the working directory.
func Root() (string, error) {
	start, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for dir := start; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "tools", "kcp", "go.mod")); err == nil {
			return dir, nil
		}
		if dir == filepath.Dir(dir) {
			return "", fmt.Errorf("%s is not inside a checkout of Landfall", start)
		}
	}
}

// supplied returns the path that the environment gives for a program, or "".
func supplied(name string) (string, error) {
	if name == KCP {
		if path := os.Getenv(KCPVariable); path != "" {
			return executable(KCPVariable, path)
		}
		return "", nil
	}
	assets := os.Getenv(AssetsVariable)
	if assets == "" || !slices.Contains(Servers(), name) {
		return "", nil
	}
	if _, err := os.ReadDir(assets); err != nil {
		return "", fmt.Errorf("%s must name a folder: %w", AssetsVariable, err)
	}
	// Every set of assets has an API server, so a folder without one is a mistake.
	if _, err := executable(AssetsVariable, filepath.Join(assets, APIServer)); err != nil {
		return "", err
	}
	path, err := executable(AssetsVariable, filepath.Join(assets, name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return path, err
}

// installed returns the path of a program on the PATH that can stand in for the pinned one, or "".
func installed(ctx context.Context, name string) string {
	check := catalog[name].installed
	path, err := exec.LookPath(name)
	if check == nil || err != nil {
		return ""
	}
	if version, err := exec.CommandContext(ctx, path, check.args...).CombinedOutput(); err != nil || !check.want.Match(version) {
		return ""
	}
	return path
}

func executable(variable, path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", fmt.Errorf("%s is wrong: %w", variable, err)
	}
	if !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
		return "", fmt.Errorf("%s is wrong: %s is not an executable file", variable, path)
	}
	return filepath.Abs(path)
}
