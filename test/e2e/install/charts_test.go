package install_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/landfall-project/landfall/internal/sandbox/binaries"
	"github.com/landfall-project/landfall/test/internal/harness"
)

// objects are manifests, by KIND/NAME.
type objects map[string]map[string]any

func decode(t *testing.T, manifests string) objects {
	t.Helper()
	found := objects{}
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests)); ; {
		var object unstructured.Unstructured
		err := decoder.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return found
		}
		harness.Check(t, err)
		if len(object.Object) > 0 {
			found[object.GetKind()+"/"+object.GetName()] = object.Object
		}
	}
}

// everyValue returns a chart of the checkout, and the flags that set all of its values but the kubeconfig.
func everyValue(t *testing.T, component string) []string {
	t.Helper()
	testdata := inCheckout(t, "test/e2e/install/testdata")
	return []string{inCheckout(t, "charts/landfall-"+component), "--namespace=default",
		"--values=" + filepath.Join(testdata, "values.yaml"), "--values=" + filepath.Join(testdata, component+"-values.yaml")}
}

func helm(t *testing.T, args ...string) string {
	t.Helper()
	return execute(t, ".", helmHome(t.TempDir()), tool(t, binaries.Helm), args...)
}

func TestTheChartsPassLint(t *testing.T) {
	for _, component := range []string{"hub", "syncer"} {
		helm(t, append([]string{"lint", "--strict"}, everyValue(t, component)...)...)
	}
}

func TestEveryValueArrivesAsItWasWritten(t *testing.T) {
	for _, component := range []string{"hub", "syncer"} {
		got := decode(t, helm(t, append([]string{"template"}, everyValue(t, component)...)...))
		content, err := os.ReadFile(filepath.Join("testdata", component+"-fields.yaml"))
		harness.Check(t, err)
		for name, want := range decode(t, string(content)) {
			if diff := cmp.Diff(any(want), project(got[name], want)); diff != "" {
				t.Errorf("%s (-want +got):\n%s", name, diff)
			}
		}
		if got["Secret/kcp-kubeconfig"] != nil {
			t.Errorf("the chart of the %s makes a Secret beside the existing one", component)
		}
	}
}

// project returns got with only those fields of its maps that want has.
func project(got, want any) any {
	switch want := want.(type) {
	case map[string]any:
		if fields, is := got.(map[string]any); is {
			kept := map[string]any{}
			for key := range want {
				kept[key] = project(fields[key], want[key])
			}
			return kept
		}
	case []any:
		if items, is := got.([]any); is && len(items) == len(want) {
			for i := range items {
				items[i] = project(items[i], want[i])
			}
		}
	}
	return got
}

func (s *site) validateValues(t *testing.T) {
	for _, component := range []string{"hub", "syncer"} {
		s.write(t, "rendered.yaml", helm(t, append([]string{"template"}, everyValue(t, component)...)...))
		s.run(t, "kubectl --kubeconfig east.kubeconfig create --dry-run=server --validate=strict --warnings-as-errors -f rendered.yaml")
	}
}

func TestMistakesInValuesNameTheirFix(t *testing.T) {
	for args, want := range map[string]string{
		"hub":                                    "--set-file kubeconfig=FILE",
		"hub --set existingSecret=a,replica=3":   "'replica' not allowed",
		"syncer --set existingSecret=a":          "--output values",
		"syncer --set existingSecret=a,target=b": "--output values",
	} {
		cmd := exec.CommandContext(t.Context(), tool(t, binaries.Helm), strings.Fields("template ./landfall-"+args)...)
		cmd.Dir, cmd.Env = inCheckout(t, "charts"), append(cmd.Environ(), helmHome(t.TempDir())...)
		out, err := cmd.CombinedOutput()
		if err == nil || !strings.Contains(string(out), want) {
			t.Errorf("%s: got %s, want an error with %q", args, fmt.Sprint(err, "\n", string(out)), want)
		}
	}
}
