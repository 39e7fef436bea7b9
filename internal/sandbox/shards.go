package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"

	"github.com/landfall-project/landfall/internal/sandbox/process"
)

const (
	// peer is the user as whom shards and the front proxy call shards.
	peer = "shard"
	// Its kubeconfigs.
	frontKubeconfigFile = "front.kubeconfig"
	rootKubeconfigFile  = "root.kubeconfig"
)

// Shard is a shard of kcp besides the root.
type Shard struct {
	*process.Process
	// URL is its own address, at which it also serves its virtual workspaces.
	URL string
	// CertFile and KeyFile are the paths of its serving certificate.
	CertFile, KeyFile string
}

// StartShardedKCP starts a kcp that can AddShard. Its URL is that of a front
// proxy, which runs in this process until it exits.
func StartShardedKCP(ctx context.Context, group *process.Group) (_ *KCP, err error) {
	k, users := &KCP{group: group}, kcpUsers()
	users.add(peer, "system:masters")
	var key []byte
	if k.CA, key, err = cert.GenerateSelfSignedCertKey(process.Loopback, nil, nil); err != nil {
		return nil, fmt.Errorf("making a serving certificate: %w", err)
	}
	if err := errors.Join(writeFile(k.path(kcpCertFile), k.CA), writeFile(k.path(kcpKeyFile), key)); err != nil {
		return nil, err
	}
	if k.front, err = startFrontProxy(k.CA, key, users.tokens[peer]); err != nil {
		return nil, err
	}
	k.URL = k.front.url
	if err := k.writePeerKubeconfig(frontKubeconfigFile, k.URL); err != nil {
		return nil, err
	}
	if err := k.start(ctx, users, k.shardFlags()); err != nil {
		return nil, err
	}
	k.front.add(httpsURL(k.Ports()[0]))
	return k, k.writePeerKubeconfig(rootKubeconfigFile, httpsURL(k.Ports()[0]))
}

// AddShard starts the process kcp-NAME, with any extra flags of kcp start. It uses
// the root shard's cache server, and accepts the same users and service accounts.
func (k *KCP) AddShard(ctx context.Context, name string, flags ...string) (*Shard, error) {
	if k.front == nil {
		return nil, errors.New("only a kcp from StartShardedKCP can add a shard")
	}
	folder := "kcp-" + name
	signingKey, err := os.ReadFile(k.path(kcpSigningKeyFile))
	if err == nil {
		err = writeFile(k.group.Path(folder, kcpSigningKeyFile), signingKey)
	}
	if err != nil {
		return nil, fmt.Errorf("sharing the key of service accounts: %w", err)
	}
	root := k.path(rootKubeconfigFile)
	own := append(k.shardFlags(), "--shard-name="+name, "--root-shard-kubeconfig-file="+root, "--cache-kubeconfig="+root)
	server, err := k.launch(ctx, folder, append(own, flags...), "/readyz")
	if err != nil {
		return nil, err
	}
	shard := &Shard{server, httpsURL(server.Ports()[0]), k.path(kcpCertFile), k.path(kcpKeyFile)}
	k.front.add(shard.URL)
	return shard, nil
}

func (k *KCP) shardFlags() []string {
	return []string{
		"--tls-cert-file=" + k.path(kcpCertFile),
		"--tls-private-key-file=" + k.path(kcpKeyFile),
		"--shard-external-url=" + k.URL,
		// Of this one kcp takes only the credentials, and calls each shard directly.
		"--logical-cluster-admin-kubeconfig=" + k.path(frontKubeconfigFile),
		"--external-logical-cluster-admin-kubeconfig=" + k.path(frontKubeconfigFile),
	}
}

func (k *KCP) writePeerKubeconfig(file, server string) error {
	const name = "shard-base" // kcp looks for this context in the root shard's kubeconfig.
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: server, CertificateAuthorityData: k.CA}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: k.front.token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, k.path(file))
}
