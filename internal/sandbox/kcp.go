package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/landfall-project/landfall/internal/sandbox/binaries"
	"github.com/landfall-project/landfall/internal/sandbox/process"
)

// Files that kcp makes in its folder, unless they are there.
const (
	kcpCertFile       = "apiserver.crt"
	kcpKeyFile        = "apiserver.key"
	kcpSigningKeyFile = "sa.key"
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
	// Shard, if set, is the shard on which CreateWorkspace puts workspaces.
	Shard string

	group  *process.Group
	tokens map[string]string
	// front is nil unless StartShardedKCP started it.
	front *frontProxy
}

// StartKCP starts the process kcp, with any extra flags of kcp start, and writes
// admin.kubeconfig. Data, ports and credentials survive a restart of the process.
func StartKCP(ctx context.Context, group *process.Group, flags ...string) (*KCP, error) {
	k := &KCP{group: group}
	if err := k.start(ctx, kcpUsers(), flags); err != nil {
		return nil, err
	}
	return k, nil
}

func (k *KCP) start(ctx context.Context, users tokenFile, flags []string) (err error) {
	if err := linkKubectl(ctx, k.group); err != nil {
		return err
	}
	k.tokens = users.tokens
	if err := writeFile(k.path(tokensFile), users.content); err != nil {
		return err
	}
	k.Process, err = k.launch(ctx, "kcp", flags, "/readyz", "/clusters/root/apis/tenancy.kcp.io/v1alpha1/workspacetypes/universal")
	if err != nil {
		return err
	}
	k.URL = cmp.Or(k.URL, httpsURL(k.Ports()[0]))
	if k.CA, err = os.ReadFile(k.path(kcpCertFile)); err != nil {
		return err
	}
	k.Admin, err = newAccount(k.group, k.group.Path("admin.kubeconfig"), restConfig(k.workspaceURL("root"), k.CA, k.tokens[Admin]))
	return err
}

// launch starts a shard, which is ready when it serves each of the paths.
func (k *KCP) launch(ctx context.Context, name string, flags []string, paths ...string) (*process.Process, error) {
	return launch(ctx, k.group, binaries.KCP, process.Spec{
		Name:  name,
		Env:   []string{"UNSAFE_E2E_HACK_DISABLE_ETCD_FSYNC=true"},
		Ports: 3,
		Args: func(ports []int) []string {
			return append(kcpArgs(k.group.Path(name), k.path(tokensFile), ports), flags...)
		},
		Ready: func(ctx context.Context, ports []int) error {
			ca, err := os.ReadFile(k.path(kcpCertFile))
			if err != nil {
				return err
			}
			return probe(ctx, restConfig(httpsURL(ports[0]), ca, k.tokens[Admin]), paths...)
		},
	})
}

// path returns a path in the root shard's folder.
func (k *KCP) path(name string) string { return k.group.Path("kcp", name) }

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
		// By default it logs every refused request and every controller's write.
		"--v=0",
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
