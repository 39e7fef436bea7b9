package binaries

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"time"
)

const progressInterval = 15 * time.Second

// goBuild runs go build for this machine in dir, and shows signs of life.
func goBuild(ctx context.Context, what, dir string, progress io.Writer, args ...string) error {
	cmd := exec.CommandContext(ctx, "go", append([]string{"build", "-v", "-buildvcs=false"}, args...)...)
	cmd.Dir = dir
	// By default the compiler spends much of its time collecting garbage. A GOGC that is set comes later, and wins.
	cmd.Env = append([]string{"GOGC=400"}, cmd.Environ()...)
	cmd.Env = append(cmd.Env, "CGO_ENABLED=0", "GOWORK=off", "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH)
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return err
	}
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 5 * time.Second
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("building %s: %w", what, err)
	}

	var output buildOutput
	finished := make(chan error, 1)
	go func() {
		output.read(stderr)
		finished <- cmd.Wait()
	}()
	started := time.Now()
	ticker := time.NewTicker(progressInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			fmt.Fprintf(progress, "  %s: %d modules downloaded, %d packages compiled, %s\n",
				what, output.modules.Load(), output.packages.Load(), time.Since(started).Round(time.Second))
		case err := <-finished:
			if ctx.Err() != nil {
				return fmt.Errorf("building %s: %w", what, context.Cause(ctx))
			}
			if err != nil {
				return fmt.Errorf("building %s: %w\n%s", what, err, strings.Join(output.complaints, "\n"))
			}
			return nil
		}
	}
}

// buildOutput sorts the lines of go build -v.
type buildOutput struct {
	modules, packages atomic.Int64
	complaints        []string
}

func (o *buildOutput) read(stream io.Reader) {
	for lines := bufio.NewScanner(stream); lines.Scan(); {
		switch line := lines.Text(); {
		case strings.HasPrefix(line, "go: downloading "):
			o.modules.Add(1)
		case !strings.ContainsAny(line, " \t"):
			o.packages.Add(1)
		default:
			o.complaints = append(o.complaints, line)
		}
	}
	// An overlong line ends the scan, and must not block the build.
	_, _ = io.Copy(io.Discard, stream)
}
