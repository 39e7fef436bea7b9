package binaries

import (
	"debug/buildinfo"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
)

const helloMod = "module example.com/hello\n\ngo 1.26\n"

var hello = tool{module: "hello", pkg: "example.com/hello", stamp: func(string) []string { return []string{"-X", "main.version=v7"} }}

func newCache(t *testing.T, source string) (store cache, progress func() string) {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "progress"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = log.Close() })
	store = cache{checkout: t.TempDir(), dir: t.TempDir(), progress: log}
	for name, content := range map[string]string{"go.mod": helloMod, "go.sum": "", "main.go": source} {
		write(t, filepath.Join(store.checkout, "tools", "hello", name), content, 0o600)
	}
	return store, func() string {
		content, _ := os.ReadFile(log.Name())
		return string(content)
	}
}

func TestCacheBuildsOncePerPin(t *testing.T) {
	store, progress := newCache(t, "package main\nvar version string\nfunc main() { print(version) }")
	var gets errgroup.Group
	paths := make([]string, 4)
	for i := range paths {
		gets.Go(func() (err error) {
			paths[i], err = store.get(t.Context(), "hello", hello)
			return err
		})
	}
	if err := gets.Wait(); err != nil {
		t.Fatal(err)
	}
	if builds := strings.Count(progress(), "Building hello"); builds != 1 {
		t.Errorf("built %d times:\n%s", builds, progress())
	}
	for _, path := range paths {
		if got, err := exec.Command(path).CombinedOutput(); string(got) != "v7" {
			t.Errorf("%s printed %q, %v", path, got, err)
		}
	}

	write(t, filepath.Join(store.checkout, "tools", "hello", "go.mod"), helloMod+"// changed\n", 0o600)
	if path, err := store.get(t.Context(), "hello", hello); err != nil || path == paths[0] {
		t.Errorf("after go.mod changed: got %q, %v; want a new path", path, err)
	}
}

func TestAQuickBuildNeverStandsInForTheUsualOne(t *testing.T) {
	store, _ := newCache(t, "package main\nfunc main() {}")
	for _, step := range []struct {
		name             string
		quick, wantQuick bool
	}{
		{"the first demo", true, true},
		{"a test after it", false, false},
		{"a later demo", true, false},
	} {
		store.quick = step.quick
		path, err := store.get(t.Context(), "hello", hello)
		if err != nil {
			t.Fatal(err)
		}
		built, err := buildinfo.ReadFile(path)
		if err != nil || strings.Contains(built.String(), "-gcflags") != step.wantQuick {
			t.Errorf("%s: got %v, %v; want a quick build: %v", step.name, built, err, step.wantQuick)
		}
	}
}

func TestFailedBuildIsExplainedAndNotKept(t *testing.T) {
	store, _ := newCache(t, "package main\nfunc main() { missing() }")
	for range 2 {
		if _, err := store.get(t.Context(), "hello", hello); err == nil || !strings.Contains(err.Error(), "undefined: missing") {
			t.Fatalf("got %v, want the compiler's message", err)
		}
	}
}
