package install_test

import (
	"crypto/rand"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/landfall-project/landfall/test/internal/harness"
)

const (
	module = "github.com/landfall-project/landfall"
	// addedField is in the spec of every kind of the newer release.
	addedField = "addedLater"
)

// newVersion returns a version that no release has, and that ranks below them all.
func newVersion() string { return "v0.0.0-test" + strings.ToLower(rand.Text()[:10]) }

func execute(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return strings.TrimSpace(string(out))
}

// publish releases the checkout for this machine as the workflow does: the archive and its checksum
// to dir, and the image and the charts to a registry.
func publish(t *testing.T, dir, version string, to *registry) {
	t.Helper()
	execute(t, inCheckout(t, "."), slices.Concat(to.env, []string{"VERSION=" + version}, to.login(t)),
		"make", "publish", "DIST="+dir, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
}

// publishNewerRelease tags a copy of the checkout, with wider schemas, in a local
// repository. It returns the environment in which go fetches the module from there.
func publishNewerRelease(t *testing.T, version string) []string {
	t.Helper()
	repository := t.TempDir()
	copyCheckout(t, repository)
	widenSchemas(t, filepath.Join(repository, "config", "crds"))
	env := []string{
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + repository + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	}
	execute(t, repository, env, "git", "init")
	execute(t, repository, env, "git", "add", ".")
	execute(t, repository, env, "git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--message=Release")
	execute(t, repository, env, "git", "tag", version)

	// A module cache of the test's own would have other paths, so every dependency would be compiled again.
	cache := execute(t, repository, nil, "go", "env", "GOMODCACHE")
	t.Cleanup(func() { forget(t, cache, version) })
	flags := execute(t, repository, nil, "go", "env", "GOFLAGS")
	return append(env, "GOFLAGS="+flags+" -modcacherw", "GONOPROXY="+filepath.Dir(module), "GONOSUMDB=*")
}

func copyCheckout(t *testing.T, to string) {
	t.Helper()
	root := inCheckout(t, ".")
	entries, err := os.ReadDir(root)
	harness.Check(t, err)
	for _, entry := range entries {
		switch name := entry.Name(); {
		case strings.HasPrefix(name, "."), slices.Contains([]string{"bin", "dist"}, name):
		case entry.IsDir():
			harness.Check(t, os.CopyFS(filepath.Join(to, name), os.DirFS(filepath.Join(root, name))))
		default:
			content, err := fs.ReadFile(os.DirFS(root), name)
			harness.Check(t, err)
			harness.Check(t, os.WriteFile(filepath.Join(to, name), content, 0o600))
		}
	}
}

func widenSchemas(t *testing.T, dir string) {
	t.Helper()
	for _, path := range glob(t, dir, "*.yaml") {
		content, err := os.ReadFile(path)
		harness.Check(t, err)
		var crd apiextensionsv1.CustomResourceDefinition
		harness.Check(t, yaml.Unmarshal(content, &crd))
		if spec, found := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"]; found {
			spec.Properties[addedField] = apiextensionsv1.JSONSchemaProps{Type: "string"}
		}
		content, err = yaml.Marshal(crd)
		harness.Check(t, err)
		harness.Check(t, os.WriteFile(path, content, 0o600))
	}
}

// forget removes a version from the module cache, with the list and the clone that name it.
func forget(t *testing.T, cache, version string) {
	t.Helper()
	downloads := filepath.Join(cache, "cache", "download", module, "@v")
	paths := append(glob(t, downloads, version+".*"), filepath.Join(downloads, "list"), filepath.Join(cache, module+"@"+version))
	for _, info := range glob(t, filepath.Join(cache, "cache", "vcs"), "*.info") {
		if origin, _ := os.ReadFile(info); strings.HasSuffix(string(origin), "https://"+module) {
			paths = append(paths, info, strings.TrimSuffix(info, ".info"))
		}
	}
	for _, path := range paths {
		harness.Check(t, os.RemoveAll(path))
	}
}

func glob(t *testing.T, dir, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, pattern))
	harness.Check(t, err)
	return paths
}
