package daily_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/landfall-project/landfall/internal/sandbox/binaries"
	"github.com/landfall-project/landfall/test/internal/harness"
)

// asSaved returns the same YAML documents as editors, shells and generators save them.
func asSaved(t *testing.T, documents ...string) map[string]string {
	t.Helper()
	plain := strings.Join(documents, "---\n")
	crlf, stream := strings.ReplaceAll(plain, "\n", "\r\n"), ""
	for _, document := range documents {
		encoded, err := yaml.YAMLToJSON([]byte(document))
		harness.Check(t, err)
		stream += string(encoded) + "\n"
	}
	wide, err := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+crlf)))
	harness.Check(t, err)
	return map[string]string{
		"plain.yaml":      plain,
		"crlf.yaml":       crlf,
		"bom.yaml":        "\ufeff" + crlf,
		"powershell.yaml": string(wide),
		"unended.yaml":    strings.TrimSpace(plain),
		"comments.yaml":   "# Header\n--- # first\n" + strings.Join(documents, "# Trailer\n--- # next\n") + "# End",
		"empty.yaml":      "---\n---\n# Source: nothing.yaml\n---\n" + strings.Join(documents, "---\n\n---\n") + "---\n",
		"stream.json":     stream,
		"bom.json":        "\ufeff" + strings.ReplaceAll(stream, "\n", "\r\n"),
	}
}

func TestFilesAreReadHoweverTheyWereSaved(t *testing.T) {
	t.Parallel()
	tenant := harness.NewTenant(t)
	// The broken one is last, so a reader that stopped early would succeed.
	documents := []string{"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\n", fmt.Sprintf(deployment, "web", "", 0, "Bad")}
	tenant.Apply("%s", strings.Join(documents, "---\n"))
	tenant.AwaitPlacement(harness.Counts(2, 0, 1))

	want := plugin(t, tenant.Account, "wait", "cm/settings", "deploy/web").exits(1, "1/2 healthy", "Deployment default/web")
	for name, content := range asSaved(t, documents...) {
		if diff := cmp.Diff(want.stderr, plugin(t, tenant.Account, "wait", "-f", save(t, name, content)).exits(1).stderr); diff != "" {
			t.Errorf("wait -f %s (-want +got):\n%s", name, diff)
		}
	}

	directory := filepath.Dir(save(t, "app.yaml", strings.Join(documents, "---\n")))
	harness.Check(t, os.WriteFile(filepath.Join(directory, "kustomization.yaml"), []byte("resources: [app.yaml]\n"), 0o600))
	if diff := cmp.Diff(want.stderr, plugin(t, tenant.Account, "wait", "-k", directory).exits(1).stderr); diff != "" {
		t.Errorf("wait -k (-want +got):\n%s", diff)
	}

	read := func(path string) string {
		content, err := os.ReadFile(path)
		harness.Check(t, err)
		return string(content)
	}
	kubeconfigs := func(path string) map[string]string {
		forms := asSaved(t, read(path))
		delete(forms, "empty.yaml") // As for kubectl, only the first document of a kubeconfig counts.
		return forms
	}
	for name, content := range kubeconfigs(tenant.Account.Kubeconfig) {
		plugin(t, tenant.Account, "wait", "cm/settings", "--kubeconfig", save(t, name, content)).exits(0, "1 object healthy").omits("rror")
	}

	landfall, err := binaries.Command(t.Context(), binaries.Landfall)
	harness.Check(t, err)
	grant := harness.Name(t)
	for name, content := range kubeconfigs(harness.Box.Provider.Operator.Kubeconfig) {
		// The tenant's own kubeconfig, in the environment, would be refused.
		cmd := tenant.Account.Command(t.Context(), landfall, "grant", grant, "--user", grant, "--kubeconfig", save(t, name, content))
		run(t, cmd).exits(0, "may use the Landfall of "+harness.Box.Provider.Path)
	}
}
