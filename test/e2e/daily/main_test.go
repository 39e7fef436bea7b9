// Package daily_test uses Landfall as people do from day to day: through the
// plugin, in pipelines, with Helm, from dashboards, and with a syncer of their own.
package daily_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/sandbox/binaries"
	"github.com/landfall-project/landfall/test/internal/harness"
)

const east = sandbox.East

func TestMain(m *testing.M) { harness.Main(m, sandbox.Options{Clusters: []string{east}}) }

// deployment takes a name, labels, replicas and a container's name. Only the cluster refuses a bad one.
const deployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s, labels: {%[2]s}}
spec:
  replicas: %[3]d
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {containers: [{name: %[4]s, image: example.com/app:1}]}
`

// outcome is how a command ended.
type outcome struct {
	t              *testing.T
	line           string
	code           int
	stdout, stderr string
}

func pluginCommand(t *testing.T, account *sandbox.Account, args ...string) *exec.Cmd {
	t.Helper()
	path, err := binaries.Command(t.Context(), binaries.Plugin)
	harness.Check(t, err)
	return account.Command(t.Context(), path, args...)
}

// plugin runs kubectl placement, without the cost of kubectl.
func plugin(t *testing.T, account *sandbox.Account, args ...string) outcome {
	t.Helper()
	return run(t, pluginCommand(t, account, args...))
}

func run(t *testing.T, cmd *exec.Cmd) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		harness.Check(t, err)
	}
	return outcome{t, filepath.Base(cmd.Path) + " " + strings.Join(cmd.Args[1:], " "), cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// exits checks the exit code, and parts of the output.
func (o outcome) exits(code int, says ...string) outcome {
	o.t.Helper()
	text := o.stdout + o.stderr
	if err := harness.Says(text, says...); err != nil || o.code != code {
		o.t.Errorf("%s exited %d, want %d and %q:\n%s", o.line, o.code, code, says, text)
	}
	return o.omits("\x1b")
}

func (o outcome) omits(parts ...string) outcome {
	o.t.Helper()
	for _, part := range parts {
		if text := o.stdout + o.stderr; strings.Contains(text, part) {
			o.t.Errorf("%s printed %q:\n%s", o.line, part, text)
		}
	}
	return o
}

func save(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	harness.Check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
