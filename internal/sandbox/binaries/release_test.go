package binaries

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// commit makes the checkout a repository, and returns its files as a release.
func commit(t *testing.T, checkout string) Release {
	t.Helper()
	git := func(args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
		cmd.Dir, cmd.Env = checkout, []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	git("init")
	git("add", ".")
	git("commit", "--message=Release")
	return Release(git("rev-parse", "HEAD"))
}

func TestReleaseIsBuiltOnceFromItsCommit(t *testing.T) {
	store, _ := newCache(t, "released")
	release, file := commit(t, store.checkout), filepath.Join("tools", "hello", "main.go")
	write(t, filepath.Join(store.checkout, file), "edited since", 0o600)

	var seen []string
	for range 2 {
		_, err := store.fromRelease(t.Context(), release, "bin", func(source, _ string) error {
			content, err := os.ReadFile(filepath.Join(source, file))
			seen = append(seen, string(content))
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff([]string{"released"}, seen); diff != "" {
		t.Errorf("the source of each build (-want +got):\n%s", diff)
	}
}

func TestCloneWithoutTheReleaseIsExplained(t *testing.T) {
	store, _ := newCache(t, "another history")
	commit(t, store.checkout)
	release := Releases()[0]
	_, err := store.fromRelease(t.Context(), release, "bin", func(string, string) error { return nil })
	if err == nil || !strings.Contains(err.Error(), "release "+release.String()) || !strings.Contains(err.Error(), "git fetch --unshallow") {
		t.Errorf("got %v, want the release and how to get it", err)
	}
}
