package sandbox

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/landfall-project/landfall/internal/sandbox/binaries"
	"github.com/landfall-project/landfall/internal/sandbox/process"
)

// KCP is a running kcp with its embedded etcd.
type KCP struct {
	*process.Process
	// URL is the server's address, without a workspace.
	URL string
	// CA verifies the server.
	CA []byte
	// Admin is the administrator in the root workspace.
	Admin *Account

	group  *process.Group
	tokens map[string]string
}

// StartKCP starts the process kcp, with any extra flags of kcp start, and writes
// admin.kubeconfig. Data, ports and credentials survive a restart of the process.
func StartKCP(ctx context.Context, group *process.Group, flags ...string) (*KCP, error) {
	if err := linkKubectl(ctx, group); err != nil {
		return nil, err
	}
	users := kcpUsers()
	tokenPath, caPath := group.Path("kcp", "tokens.csv"), group.Path("kcp", "apiserver.crt")
	if err := writeFile(tokenPath, users.content); err != nil {
		return nil, err
	}
	server, err := launch(ctx, group, binaries.KCP, process.Spec{
		Name:  "kcp",
		Env:   []string{"UNSAFE_E2E_HACK_DISABLE_ETCD_FSYNC=true"},
		Ports: 3,
		Args:  func(ports []int) []string { return append(kcpArgs(group.Path("kcp"), tokenPath, ports), flags...) },
		Ready: func(ctx context.Context, ports []int) error {
			ca, err := os.ReadFile(caPath)
			if err != nil {
				return err
			}
			return probe(ctx, restConfig(httpsURL(ports[0]), ca, users.tokens[Admin]),
				"/readyz", "/clusters/root/apis/tenancy.kcp.io/v1alpha1/workspacetypes/universal")
		},
	})
	if err != nil {
		return nil, err
	}

	k := &KCP{Process: server, URL: httpsURL(server.Ports()[0]), group: group, tokens: users.tokens}
	if k.CA, err = os.ReadFile(caPath); err != nil {
		return nil, err
	}
	k.Admin, err = newAccount(group, group.Path("admin.kubeconfig"), restConfig(k.workspaceURL("root"), k.CA, k.tokens[Admin]))
	return k, err
}

// kcpArgs holds only flags that every supported kcp has. The embedded etcd takes
// no address, and always listens on localhost.
func kcpArgs(dir, tokenPath string, ports []int) []string {
	return []string{
		"start",
		"--root-directory=" + dir,
		"--bind-address=" + process.Loopback,
		"--secure-port=" + strconv.Itoa(ports[0]),
		"--shard-base-url=" + httpsURL(ports[0]),
		"--shard-external-url=" + httpsURL(ports[0]),
		"--shard-virtual-workspace-url=" + httpsURL(ports[0]),
		"--embedded-etcd-client-port=" + strconv.Itoa(ports[1]),
		"--embedded-etcd-peer-port=" + strconv.Itoa(ports[2]),
		"--token-auth-file=" + tokenPath,
	}
}

// Account writes a kubeconfig for a user and a workspace path. It grants nothing.
func (k *KCP) Account(user, workspace string) (*Account, error) {
	token, known := k.tokens[user]
	if !known {
		return nil, fmt.Errorf("the sandbox's kcp has no user %q", user)
	}
	path := k.group.Path("kubeconfigs", user+"@"+strings.ReplaceAll(workspace, ":", ".")+".kubeconfig")
	return newAccount(k.group, path, restConfig(k.workspaceURL(workspace), k.CA, token))
}

func (k *KCP) workspaceURL(workspace string) string { return k.URL + "/clusters/" + workspace }
