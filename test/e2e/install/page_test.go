package install_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/landfall-project/landfall/internal/sandbox/binaries"
	"github.com/landfall-project/landfall/test/internal/harness"
)

// The parts of the page's section Install among which a reader chooses, by their headings.
const (
	withGo, fromArchive = "With Go", "From a release archive"
	hubChart            = "Start the hub"
	syncerChart         = "Join a cluster"
	asProcesses         = "Or run both as processes"
)

// inCheckout returns a path in the checkout.
func inCheckout(t *testing.T, path string) string {
	t.Helper()
	root, err := binaries.Root()
	harness.Check(t, err)
	return filepath.Join(root, path)
}

func page(t *testing.T) string {
	t.Helper()
	content, err := os.ReadFile(inCheckout(t, "docs/operators.md"))
	harness.Check(t, err)
	return string(content)
}

// section returns the text from one of the page's headings to the next, of any level.
func section(t *testing.T, heading string) string {
	t.Helper()
	_, text, found := strings.Cut(page(t), "## "+heading+"\n")
	if !found {
		t.Fatalf("the page has no section %q", heading)
	}
	text, _, _ = strings.Cut(text, "\n##")
	return text
}

// installCommands returns the commands of the section Install, for a reader who skips some of its parts.
func installCommands(t *testing.T, skipped []string) []string {
	t.Helper()
	_, text, _ := strings.Cut(page(t), "\n## Install\n")
	text, _, _ = strings.Cut(text, "\n## ")
	var commands []string
	for part := range strings.SplitSeq(text, "\n### ") {
		if heading, _, _ := strings.Cut(part, "\n"); !slices.Contains(skipped, heading) {
			commands = append(commands, commandsOf(part)...)
		}
	}
	return commands
}

// helmCommand returns the command of a section that runs Helm.
func helmCommand(t *testing.T, heading string) string {
	t.Helper()
	for _, command := range commandsOf(section(t, heading)) {
		if strings.HasPrefix(command, "helm ") {
			return command
		}
	}
	t.Fatalf("the section %q does not run helm", heading)
	return ""
}

// yamlOf returns the first YAML block of a section.
func yamlOf(t *testing.T, heading string) string {
	t.Helper()
	_, block, found := strings.Cut(section(t, heading), "```yaml\n")
	if !found {
		t.Fatalf("the section %q has no YAML", heading)
	}
	block, _, _ = strings.Cut(block, "```")
	return block
}

// commandsOf returns the lines of a text's sh blocks, and joins those that the shell would.
func commandsOf(text string) []string {
	var (
		commands []string
		pending  string
	)
	for _, block := range strings.Split(text, "```sh\n")[1:] {
		block, _, _ = strings.Cut(block, "```")
		for line := range strings.Lines(block) {
			pending += line
			command := strings.TrimSpace(pending)
			if command != "" && !strings.HasSuffix(command, `\`) && !strings.HasSuffix(command, "|") {
				commands, pending = append(commands, command), ""
			}
		}
	}
	return commands
}
