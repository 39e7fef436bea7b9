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

// The page's two ways to get the binaries, by their headings.
const withGo, fromArchive = "With Go", "From a release archive"

// inCheckout returns a path in the checkout.
func inCheckout(t *testing.T, path string) string {
	t.Helper()
	root, err := binaries.Root()
	harness.Check(t, err)
	return filepath.Join(root, path)
}

// section returns the text under one of the page's main headings.
func section(t *testing.T, heading string) string {
	t.Helper()
	page, err := os.ReadFile(inCheckout(t, "docs/operators.md"))
	harness.Check(t, err)
	_, text, found := strings.Cut(string(page), "\n## "+heading+"\n")
	if !found {
		t.Fatalf("the page has no section %q", heading)
	}
	text, _, _ = strings.Cut(text, "\n## ")
	return text
}

// installCommands returns the commands of the Install section, for a reader who chooses one way.
func installCommands(t *testing.T, way string) []string {
	t.Helper()
	var commands []string
	for part := range strings.SplitSeq(section(t, "Install"), "\n### ") {
		if heading, _, _ := strings.Cut(part, "\n"); heading == way || !slices.Contains([]string{withGo, fromArchive}, heading) {
			commands = append(commands, commandsOf(part)...)
		}
	}
	return commands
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
