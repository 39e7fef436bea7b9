package install_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/sandbox/binaries"
	"github.com/landfall-project/landfall/internal/sandbox/process"
	"github.com/landfall-project/landfall/test/internal/harness"
)

// commandPatience allows for a go install on a cold build cache.
const commandPatience = 10 * time.Minute

// site is what the page starts from: a bare kcp, a bare cluster, and a shell in a folder with their kubeconfigs.
type site struct {
	dir     string
	group   *process.Group
	kcp     *sandbox.KCP
	cluster *sandbox.Cluster
	// kubelet is nil where nothing is installed on the cluster.
	kubelet *kubelet
	// typed holds every command that the shell has run.
	typed []string
	// shopObjects is how many objects the tenant's Placement counts.
	shopObjects int32

	shell    *exec.Cmd
	input    io.Writer
	statuses *bufio.Reader
}

// newSite starts nothing yet. If the test fails, the site keeps its logs and says where.
func newSite(t *testing.T) *site {
	t.Helper()
	top, err := os.MkdirTemp("", "landfall-test-") //nolint:usetesting // It outlives a failed test.
	harness.Check(t, err)
	s := &site{dir: filepath.Join(top, "operator")}
	harness.Check(t, os.Mkdir(s.dir, 0o700))
	s.group, err = process.NewGroup(filepath.Join(top, "servers"), process.Attached)
	harness.Check(t, err)
	t.Cleanup(func() {
		if s.stop(); t.Failed() {
			t.Log("The logs are in", top)
		} else {
			_ = os.RemoveAll(top)
		}
	})
	return s
}

func (s *site) start(t *testing.T, env ...string) {
	t.Helper()
	starts, ctx := errgroup.WithContext(t.Context())
	starts.Go(func() (err error) {
		s.kcp, err = sandbox.StartKCP(ctx, s.group)
		return err
	})
	starts.Go(func() (err error) {
		s.cluster, err = sandbox.StartCluster(ctx, s.group, sandbox.East, sandbox.ClusterOptions{})
		return err
	})
	harness.Check(t, starts.Wait())
	_, err := s.kcp.Admin.SaveAs(s.path("kcp.kubeconfig"))
	harness.Check(t, err)
	_, err = s.cluster.Admin.SaveAs(s.path("east.kubeconfig"))
	harness.Check(t, err)
	harness.Check(t, os.Symlink(tool(t, binaries.Helm), s.group.Path("bin", binaries.Helm)))

	shell := exec.Command("bash", "--noprofile", "--norc", "-o", "pipefail", "-u") //nolint:noctx // It outlives this subtest.
	shell.Dir, shell.SysProcAttr = s.dir, &syscall.SysProcAttr{Setpgid: true}
	shell.Env = append(slices.Concat(shell.Environ(), env, helmHome(s.group.Path("helm"))),
		"KUBECONFIG="+os.DevNull, "KUBERC=off", "KUBECACHEDIR="+s.group.Path("kubectl-cache"),
		"PATH="+s.group.Path("bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	s.input, err = shell.StdinPipe()
	harness.Check(t, err)
	statuses, err := shell.StdoutPipe()
	harness.Check(t, err)
	harness.Check(t, shell.Start())
	s.shell, s.statuses = shell, bufio.NewReader(statuses)
	// If the test is killed, the shell's input ends and it takes its jobs with it.
	s.run(t, `trap 'kill $(jobs -p)' EXIT`)
}

func (s *site) stop() {
	if s.shell != nil {
		_ = syscall.Kill(-s.shell.Process.Pid, syscall.SIGKILL)
		_ = s.shell.Wait()
		s.shell = nil
	}
	s.group.Stop()
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

func (s *site) write(t *testing.T, name, content string) {
	t.Helper()
	harness.Check(t, os.WriteFile(s.path(name), []byte(content), 0o600))
}

// run types a command into the shell, requires that it succeeds, and returns all that it printed.
// The pods that the command has asked for then run.
func (s *site) run(t *testing.T, command string) string {
	t.Helper()
	printed, status := s.try(t, command)
	if status != "0" {
		t.Fatalf("its exit status is %q", status)
	}
	if s.kubelet != nil {
		s.kubelet.sync(t, s.cluster)
	}
	return printed
}

// try types a command that may fail.
func (s *site) try(t *testing.T, command string) (printed, status string) {
	t.Helper()
	pid, transcript := s.shell.Process.Pid, s.group.Path("command.log")
	defer time.AfterFunc(commandPatience, func() { _ = syscall.Kill(-pid, syscall.SIGKILL) }).Stop()
	_, err := fmt.Fprintf(s.input, "{ %s\n} </dev/null >%q 2>&1; echo $?\n", command, transcript)
	harness.Check(t, err)
	status, _ = s.statuses.ReadString('\n')
	content, err := os.ReadFile(transcript)
	harness.Check(t, err)
	t.Logf("$ %s\n%s", command, content)
	s.typed = append(s.typed, command)
	return strings.TrimSpace(string(content)), strings.TrimSpace(status)
}

// followSection runs the commands under one of the page's headings.
func (s *site) followSection(t *testing.T, heading string) {
	t.Helper()
	for _, command := range commandsOf(section(t, heading)) {
		s.run(t, command)
	}
}

// admin returns kcp's administrator in a workspace.
func (s *site) admin(t *testing.T, workspace string) *harness.User {
	t.Helper()
	account, err := s.kcp.Account(sandbox.Admin, workspace)
	harness.Check(t, err)
	return harness.As(t, account)
}

// tool returns the path of a program that tools/ pins.
func tool(t *testing.T, name string) string {
	t.Helper()
	path, err := binaries.Path(t.Context(), name)
	harness.Check(t, err)
	return path
}

// helmHome returns the environment that keeps Helm away from the developer's own settings and logins.
func helmHome(dir string) []string {
	return []string{"HELM_CACHE_HOME=" + dir, "HELM_CONFIG_HOME=" + dir, "HELM_DATA_HOME=" + dir, "DOCKER_CONFIG=" + dir}
}
