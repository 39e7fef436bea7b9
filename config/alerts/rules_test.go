package alerts_test

import (
	"os/exec"
	"testing"

	"github.com/landfall-project/landfall/internal/sandbox/binaries"
)

// test/e2e/daily checks that the hub serves the metrics that the rules name.
func TestRules(t *testing.T) {
	promtool, err := binaries.Path(t.Context(), binaries.Promtool)
	if err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{{"check", "rules", "--lint-fatal", "rules.yaml"}, {"test", "rules", "rules_test.yaml"}} {
		if out, err := exec.CommandContext(t.Context(), promtool, args...).CombinedOutput(); err != nil {
			t.Errorf("promtool %v: %v\n%s", args, err, out)
		}
	}
}
