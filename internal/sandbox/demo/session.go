package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/sandbox/process"
)

// session is the tenant's terminal. After the first error it does nothing, so
// that the demo reads as a script.
type session struct {
	tenant *sandbox.Workspace
	out    io.Writer
	// dir is where its commands run.
	dir string
	// printed is the output of the latest command.
	printed string
	err     error
}

func (s *session) say(format string, args ...any) {
	if s.err == nil {
		_, s.err = fmt.Fprintf(s.out, "\n# "+format+"\n", args...)
	}
}

// show saves a file, and prints it.
func (s *session) show(name, content string) {
	if s.err == nil {
		_, err := fmt.Fprintf(s.out, "$ cat %s\n%s", name, content)
		s.err = errors.Join(err, os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o600))
	}
}

func (s *session) kubectl(ctx context.Context, args ...string) *session {
	return s.kubectlExits(ctx, 0, args...)
}

func (s *session) kubectlExits(ctx context.Context, code int, args ...string) *session {
	if s.err != nil {
		return s
	}
	line := "kubectl " + shellWords(args)
	if _, s.err = fmt.Fprintln(s.out, "$", line); s.err != nil {
		return s
	}
	var printed strings.Builder
	both := io.MultiWriter(s.out, &printed)
	cmd := s.tenant.KubectlCommand(ctx, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, both, both
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		s.err = errors.Join(fmt.Errorf("%s should exit with the code %d", line, code), err)
	}
	s.printed = printed.String()
	return s
}

func (s *session) shows(texts ...string) *session {
	for _, text := range texts {
		if s.err == nil && !strings.Contains(s.printed, text) {
			s.err = fmt.Errorf("the output above should show %q", text)
		}
	}
	return s
}

func (s *session) lacks(text string) {
	if s.err == nil && strings.Contains(s.printed, text) {
		s.err = fmt.Errorf("the output above should not show %q", text)
	}
}

func (s *session) await(ctx context.Context, want check) {
	if s.err == nil {
		s.err = s.tenant.AwaitPlacement(ctx, sandbox.DefaultPlacement, want)
	}
}

// awaitOutput repeats a command, unseen, until it prints a text.
func (s *session) awaitOutput(ctx context.Context, text string, args ...string) {
	if s.err == nil {
		s.err = process.Await(ctx, text, time.Minute, func(ctx context.Context) error {
			printed, err := s.tenant.Kubectl(ctx, args...)
			if err == nil && !strings.Contains(printed, text) {
				return fmt.Errorf("kubectl said %q", printed)
			}
			return err
		})
	}
}

// shellWords returns arguments as one would type them.
func shellWords(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = arg
		if strings.ContainsAny(arg, ` "{}[]`) {
			words[i] = "'" + arg + "'"
		}
	}
	return strings.Join(words, " ")
}
