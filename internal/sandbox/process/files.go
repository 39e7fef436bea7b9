package process

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const pidSuffix = ".pid"

// files are what a process leaves in its Group's directory.
type files struct {
	dir, name string
}

func (f files) log() string  { return filepath.Join(f.dir, f.name+".log") }
func (f files) pid() string  { return filepath.Join(f.dir, f.name+pidSuffix) }
func (f files) args() string { return filepath.Join(f.dir, f.name+".args") }

// record keeps the arguments out of the pid file, so that kill $(cat FILE) works.
func (f files) record(pid int, args []string) error {
	if err := os.WriteFile(f.args(), []byte(strings.Join(args, " ")+"\n"), 0o600); err != nil {
		return err
	}
	return os.WriteFile(f.pid(), fmt.Appendf(nil, "%d\n", pid), 0o600)
}

func (f files) forget() {
	_ = os.Remove(f.pid())
	_ = os.Remove(f.args())
}

// livePID returns the recorded pid if it still belongs to the recorded process.
// It compares arguments and not the program, which may be a wrapper script.
func (f files) livePID() (pid int, alive bool) {
	pid, err := strconv.Atoi(readTrimmed(f.pid()))
	args := readTrimmed(f.args())
	// To kill(2), zero and negative numbers mean whole groups of processes.
	if err != nil || pid <= 1 || args == "" {
		return 0, false
	}
	return pid, strings.Contains(commandLine(pid), args)
}

// recorded returns the processes that have both their files in dir.
func recorded(dir string) ([]files, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var found []files
	for _, entry := range entries {
		name, isPID := strings.CutSuffix(entry.Name(), pidSuffix)
		if paths := (files{dir: dir, name: name}); isPID && readTrimmed(paths.args()) != "" {
			found = append(found, paths)
		}
	}
	return found, nil
}

func readTrimmed(path string) string {
	content, _ := os.ReadFile(path)
	return strings.TrimSpace(string(content))
}
