package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/landfall-project/landfall/internal/sandbox/binaries"
	"github.com/landfall-project/landfall/internal/sandbox/process"
)

// Account is one user's access to one workspace or cluster.
type Account struct {
	// Kubeconfig is the path of a self-contained kubeconfig.
	Kubeconfig string
	// Config is the same for Go clients, with no client-side rate limit.
	Config *rest.Config

	group *process.Group
}

func restConfig(server string, ca []byte, token string) *rest.Config {
	return &rest.Config{
		Host:            server,
		BearerToken:     token,
		TLSClientConfig: rest.TLSClientConfig{CAData: ca},
		// kcp serves most kinds as custom resources, which have no protobuf.
		ContentConfig: rest.ContentConfig{ContentType: "application/json"},
		QPS:           -1,
		WrapTransport: func(next http.RoundTripper) http.RoundTripper { return claimRaceRetrier{next} },
	}
}

func newAccount(group *process.Group, path string, config *rest.Config) (*Account, error) {
	const name = "sandbox"
	content, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: config.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
	if err != nil {
		return nil, fmt.Errorf("encoding %s: %w", path, err)
	}
	if err := writeFile(path, content); err != nil {
		return nil, err
	}
	return &Account{Kubeconfig: path, Config: config, group: group}, nil
}

// SaveAs returns the same account with its kubeconfig at path.
func (a *Account) SaveAs(path string) (*Account, error) { return newAccount(a.group, path, a.Config) }

// Command prepares any program to run as the account, with kubectl and the plugin
// on its PATH and none of the developer's own kubectl settings.
func (a *Account) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(cmd.Environ(),
		"KUBECONFIG="+a.Kubeconfig,
		"KUBECACHEDIR="+a.group.Path("kubectl-cache"),
		"KUBERC=off",
		"PATH="+a.group.Path("bin")+string(os.PathListSeparator)+os.Getenv("PATH"),
	)
	return cmd
}

// KubectlCommand prepares kubectl, for callers who need its input or exit code.
func (a *Account) KubectlCommand(ctx context.Context, args ...string) *exec.Cmd {
	return a.Command(ctx, a.group.Path("bin", binaries.Kubectl), args...)
}

// Kubectl runs kubectl and returns its standard output. An error holds the rest.
func (a *Account) Kubectl(ctx context.Context, args ...string) (string, error) {
	return outputPastClaimRace(func() *exec.Cmd { return a.KubectlCommand(ctx, args...) })
}

// Apply applies YAML or JSON manifests, server side.
func (a *Account) Apply(ctx context.Context, manifests string) error {
	_, err := outputPastClaimRace(func() *exec.Cmd {
		// The server validates anyway, and kubectl would first fetch its OpenAPI.
		cmd := a.KubectlCommand(ctx, "apply", "--server-side", "--force-conflicts", "--validate=false", "--filename=-")
		cmd.Stdin = strings.NewReader(manifests)
		return cmd
	})
	return err
}

// Landfall runs the landfall command with the account's --kubeconfig, and returns
// its standard output.
func (a *Account) Landfall(ctx context.Context, args ...string) (string, error) {
	return a.Run(ctx, binaries.Checkout, binaries.Landfall, args...)
}

// Run is Landfall for the landfall command or the plugin of any release.
func (a *Account) Run(ctx context.Context, release binaries.Release, command string, args ...string) (string, error) {
	path, err := release.Command(ctx, command)
	if err != nil {
		return "", err
	}
	cmd := a.Command(ctx, path, args...)
	cmd.Args = append(cmd.Args, "--kubeconfig", a.Kubeconfig)
	return output(cmd)
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w: %s", filepath.Base(cmd.Path), strings.Join(cmd.Args[1:], " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(stdout), err
}

// link puts a program on the PATH of a group's accounts.
func link(group *process.Group, name, target string) error {
	if err := os.MkdirAll(group.Path("bin"), 0o700); err != nil {
		return err
	}
	if err := os.Symlink(target, group.Path("bin", name)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func linkKubectl(ctx context.Context, group *process.Group) error {
	path, err := binaries.Path(ctx, binaries.Kubectl)
	if err != nil {
		return err
	}
	return link(group, binaries.Kubectl, path)
}
