package binaries

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/landfall-project/landfall/internal/sandbox/filelock"
)

// Landfall's own commands.
const (
	Landfall = "landfall"
	Plugin   = "kubectl-placement"
)

// commands remembers where this process has built Landfall's commands.
var commands struct {
	sync.Mutex
	dir string
}

// Command returns the path of Landfall or Plugin. Unless CommandsVariable is set,
// the first call builds both into bin/, so that go test never runs old code.
func Command(ctx context.Context, name string) (string, error) {
	if dir := os.Getenv(CommandsVariable); dir != "" {
		return executable(CommandsVariable, filepath.Join(dir, name))
	}
	commands.Lock()
	defer commands.Unlock()
	if commands.dir == "" {
		dir, err := buildCommands(ctx)
		if err != nil {
			return "", err
		}
		commands.dir = dir
	}
	return filepath.Join(commands.dir, name), nil
}

func buildCommands(ctx context.Context) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, "bin")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	// go test runs packages side by side, and each of them builds.
	release, err := filelock.Acquire(ctx, filepath.Join(dir, ".lock"), func() {
		fmt.Fprintln(os.Stderr, "Waiting for another build of Landfall")
	})
	if err != nil {
		return "", err
	}
	defer release()
	return dir, goBuild(ctx, "Landfall", root, os.Stderr, "-o", dir, "./cmd/"+Landfall, "./cmd/"+Plugin)
}
