// Package harness lets end-to-end tests tell a user's story on real servers. Each
// test package has one sandbox, and each test its own workspace in it.
package harness

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/sandbox/process"
)

const (
	// Patience bounds every wait. It is far above what anything needs, since tests share a small machine.
	Patience = 2 * time.Minute
	// Hold replaces the syncers' default, so that tests need not wait it out.
	Hold = 5 * time.Second
	// MaxBackoff does likewise.
	MaxBackoff = 2 * time.Second
)

// SyncerFlags are those of every syncer that the harness starts. A later flag overrides an earlier one.
var SyncerFlags = []string{"--hold=" + Hold.String(), "--max-backoff=" + MaxBackoff.String()}

// Box is the package's sandbox.
var Box *sandbox.Sandbox

// Main is a package's TestMain. If a test fails, it keeps the servers' logs and says where.
func Main(m *testing.M, options sandbox.Options) {
	// The tests mostly wait, so more of them fit than there are cores.
	_ = flag.Set("test.parallel", "6")
	flag.Parse()
	log.SetLogger(logr.Discard())

	dir, err := os.MkdirTemp("", "landfall-test-")
	if err == nil {
		options.SyncerFlags = append(SyncerFlags, options.SyncerFlags...)
		Box, err = sandbox.Start(context.Background(), dir, options)
	}
	code := 1
	if err == nil {
		code, err = m.Run(), errors.Join(Box.Err(), findPanic(dir))
		Box.Stop()
	}
	if err != nil {
		code = 1
		fmt.Fprintln(os.Stderr, "sandbox:", err)
	}
	if code == 0 {
		_ = os.RemoveAll(dir)
	} else {
		fmt.Fprintln(os.Stderr, "The logs are in", dir)
	}
	os.Exit(code)
}

// findPanic looks in the logs of the hub and the syncers, whose workers recover and carry on.
func findPanic(dir string) error {
	hubs, _ := filepath.Glob(filepath.Join(dir, "hub*.log"))
	syncers, _ := filepath.Glob(filepath.Join(dir, "syncer-*.log"))
	for _, path := range append(hubs, syncers...) {
		if logged, _ := os.ReadFile(path); bytes.Contains(logged, []byte("Observed a panic")) {
			return fmt.Errorf("%s has a panic", path)
		}
	}
	return nil
}

var (
	serial     atomic.Int32
	notInNames = regexp.MustCompile(`[^a-z0-9]+`)
)

// Name returns a new DNS label that tells which test it belongs to.
func Name(t testing.TB) string {
	name := notInNames.ReplaceAllString(strings.ToLower(strings.TrimPrefix(t.Name(), "Test")), "")
	return fmt.Sprintf("%.20s-%d", name, serial.Add(1))
}

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits until check passes.
func Eventually(t testing.TB, what string, check func(context.Context) error) {
	t.Helper()
	Check(t, process.Await(t.Context(), what, Patience, check))
}

// Consistently requires that check passes throughout a period. It is for showing that nothing happens.
func Consistently(t testing.TB, what string, period time.Duration, check func(context.Context) error) {
	t.Helper()
	for end := time.Now().Add(period); ; time.Sleep(200 * time.Millisecond) {
		if err := check(t.Context()); err != nil {
			t.Fatalf("%s: %v", what, err)
		}
		if time.Now().After(end) {
			return
		}
	}
}
