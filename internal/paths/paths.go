// Package paths puts workspaces' paths in logs, beside their logical clusters.
package paths

import (
	"slices"
	"sync"

	"github.com/go-logr/logr"
	"github.com/kcp-dev/logicalcluster/v3"
)

// Directory holds the paths that are known. The zero Directory is empty. It is safe for concurrent use.
type Directory struct {
	mu     sync.RWMutex
	byName map[logicalcluster.Name]logicalcluster.Path
}

// Get returns a workspace's path, or the empty one.
func (d *Directory) Get(workspace logicalcluster.Name) logicalcluster.Path {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.byName[workspace]
}

// Set enters a workspace's path. The empty one forgets the workspace.
func (d *Directory) Set(workspace logicalcluster.Name, path logicalcluster.Path) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if path.Empty() {
		delete(d.byName, workspace)
		return
	}
	if d.byName == nil {
		d.byName = map[logicalcluster.Name]logicalcluster.Path{}
	}
	d.byName[workspace] = path
}

// InWorkspace is a log value that belongs to a workspace, such as the key of a queue.
type InWorkspace interface {
	Workspace() logicalcluster.Name
}

// Logger adds "path" to each line that has a logicalcluster.Name or an InWorkspace among its
// values. It looks that up as the line is written, so a pass that learns a path logs it too.
func (d *Directory) Logger(logger logr.Logger) logr.Logger {
	if logger.GetSink() == nil {
		return logger
	}
	return logger.WithSink(sink{LogSink: logger.GetSink(), directory: d})
}

type sink struct {
	logr.LogSink
	directory *Directory
	workspace logicalcluster.Name
}

func (s sink) Info(level int, message string, values ...any) {
	s.LogSink.Info(level, message, s.withPath(values)...)
}

func (s sink) Error(err error, message string, values ...any) {
	s.LogSink.Error(err, message, s.withPath(values)...)
}

func (s sink) WithValues(values ...any) logr.LogSink {
	return sink{s.LogSink.WithValues(values...), s.directory, s.workspaceAmong(values)}
}

func (s sink) WithName(name string) logr.LogSink {
	return sink{s.LogSink.WithName(name), s.directory, s.workspace}
}

func (s sink) withPath(values []any) []any {
	if path := s.directory.Get(s.workspaceAmong(values)); !path.Empty() {
		return slices.Concat([]any{"path", path.String()}, values)
	}
	return values
}

func (s sink) workspaceAmong(values []any) logicalcluster.Name {
	for _, value := range values {
		switch typed := value.(type) {
		case logicalcluster.Name:
			return typed
		case InWorkspace:
			return typed.Workspace()
		}
	}
	return s.workspace
}
