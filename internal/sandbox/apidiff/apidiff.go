// Package apidiff compares the exported packages of two versions of a Go module.
//
// It runs apidiff on each package. The tool's module mode would also hold commands
// and folders of tests to their past, and nobody can import those.
package apidiff

import (
	"bytes"
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Tool is the path of the apidiff program.
type Tool string

// Save writes the API of each exported package of a module to a file in the folder into.
func (t Tool) Save(ctx context.Context, module, into string) error {
	packages, err := exportedPackages(ctx, module)
	if err != nil {
		return err
	}
	if len(packages) == 0 {
		return fmt.Errorf("%s has no exported package", module)
	}
	for _, pkg := range packages {
		if _, err := run(ctx, module, string(t), "-w", filepath.Join(into, url.PathEscape(pkg)), pkg); err != nil {
			return err
		}
	}
	return nil
}

// Incompatible returns a line for each change in a module that would break a user
// of the API that Save wrote to the folder saved.
func (t Tool) Incompatible(ctx context.Context, saved, module string) ([]string, error) {
	files, err := os.ReadDir(saved)
	if err != nil {
		return nil, err
	}
	packages, err := exportedPackages(ctx, module)
	if err != nil {
		return nil, err
	}
	var changes []string
	for _, file := range files {
		pkg, err := url.PathUnescape(file.Name())
		if err != nil {
			return nil, err
		}
		if !slices.Contains(packages, pkg) {
			changes = append(changes, pkg+": package removed")
			continue
		}
		// apidiff exits with 0 whatever it finds.
		report, err := run(ctx, module, string(t), "-incompatible", filepath.Join(saved, file.Name()), pkg)
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(report) {
			changes = append(changes, pkg+": "+strings.TrimSpace(strings.TrimPrefix(line, "- ")))
		}
	}
	return changes, nil
}

// exportedPackages lists what another module can import.
func exportedPackages(ctx context.Context, module string) ([]string, error) {
	listed, err := run(ctx, module, "go", "list", "-find", "-buildvcs=false", "-f", `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`, "./...")
	return slices.DeleteFunc(strings.Fields(listed), func(pkg string) bool {
		return slices.Contains(strings.Split(pkg, "/"), "internal")
	}), err
}

func run(ctx context.Context, dir, program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0", "GOWORK=off")
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("running %s in %s: %w: %s", filepath.Base(program), dir, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(stdout), nil
}
