package plugin

import (
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/kubeconfig"
	"github.com/landfall-project/landfall/internal/version"
)

// connectTimeout bounds the first contact, for a server that accepts and never answers.
const connectTimeout = 30 * time.Second

// environment is what all commands share: the streams and kubectl's flags.
type environment struct {
	genericiooptions.IOStreams
	flags *genericclioptions.ConfigFlags
}

func newEnvironment(streams genericiooptions.IOStreams) *environment {
	flags := genericclioptions.NewConfigFlags(false)
	// Discovery is not cached: a kind that was bound a moment ago must not be missed.
	flags.CacheDir = nil
	return &environment{streams, flags}
}

// workspace is a connection to the workspace that the flags select.
type workspace struct {
	*kcp.Client
	// namespace is that of -n, or else that of the context.
	namespace string
}

func (e *environment) connect(ctx context.Context) (workspace, error) {
	overrides, err := e.overrides()
	if err != nil {
		return workspace{}, err
	}
	connection, err := kubeconfig.Resolve(*e.flags.KubeConfig, overrides)
	if err != nil {
		return workspace{}, err
	}
	connection.Config.UserAgent = "kubectl-placement/" + version.String()
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	client, err := kcp.Connect(ctx, connection.Config)
	if err != nil {
		return workspace{}, explainConnect(err)
	}
	return workspace{client, connection.Namespace}, nil
}

// overrides reads the flags, since ConfigFlags offers them only with client-go's own loader.
func (e *environment) overrides() (*clientcmd.ConfigOverrides, error) {
	f := e.flags
	extra := map[string][]string{}
	for _, pair := range *f.ImpersonateUserExtra {
		key, value, found := strings.Cut(pair, "=")
		if !found {
			return nil, fmt.Errorf("--as-user-extra takes KEY=VALUE, not %q", pair)
		}
		extra[key] = append(extra[key], value)
	}
	return &clientcmd.ConfigOverrides{
		CurrentContext: *f.Context,
		Timeout:        *f.Timeout,
		Context:        api.Context{Cluster: *f.ClusterName, AuthInfo: *f.AuthInfoName, Namespace: *f.Namespace},
		ClusterInfo: api.Cluster{
			Server:                *f.APIServer,
			TLSServerName:         *f.TLSServerName,
			CertificateAuthority:  *f.CAFile,
			InsecureSkipTLSVerify: *f.Insecure,
			DisableCompression:    *f.DisableCompression,
		},
		AuthInfo: api.AuthInfo{
			ClientCertificate:    *f.CertFile,
			ClientKey:            *f.KeyFile,
			Token:                *f.BearerToken,
			Impersonate:          *f.Impersonate,
			ImpersonateUID:       *f.ImpersonateUID,
			ImpersonateGroups:    *f.ImpersonateGroup,
			ImpersonateUserExtra: extra,
		},
	}, nil
}
