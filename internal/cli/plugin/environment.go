package plugin

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/landfall-project/landfall/internal/cli/plugin/catalog"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/kubeconfig"
	"github.com/landfall-project/landfall/internal/version"
)

// connectTimeout bounds the first contact, for a server that accepts and never answers.
const connectTimeout = 30 * time.Second

// environment is what all commands share: the streams and kubectl's flags.
type environment struct {
	genericiooptions.IOStreams
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
	userExtra  []string
}

// addFlags adds kubectl's connection flags.
func (e *environment) addFlags(flags *pflag.FlagSet) {
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	names.AuthOverrideFlags.Username.LongName, names.AuthOverrideFlags.Password.LongName = "", ""
	clientcmd.BindOverrideFlags(&e.overrides, flags, names)
	flags.StringVar(&e.kubeconfig, "kubeconfig", "", "Path to the kubeconfig file")
	flags.StringArrayVar(&e.userExtra, "as-user-extra", nil, "User extra to impersonate, as KEY=VALUE; it can be repeated")
}

// session is a connection to the workspace that the flags select.
type session struct {
	*kcp.Client
	// namespace is that of -n if namespaceGiven is true, and else that of the context.
	namespace      string
	namespaceGiven bool
	// kinds is set only by open.
	kinds catalog.Catalog
}

// open connects to a workspace that is bound.
func (e *environment) open(ctx context.Context) (session, error) {
	s, err := e.connect(ctx)
	if err == nil {
		s.kinds, err = catalog.Read(ctx, s.Client)
	}
	return s, err
}

func (e *environment) connect(ctx context.Context) (session, error) {
	extra := map[string][]string{}
	for _, pair := range e.userExtra {
		key, value, found := strings.Cut(pair, "=")
		if !found {
			return session{}, fmt.Errorf("--as-user-extra takes KEY=VALUE, not %q", pair)
		}
		extra[key] = append(extra[key], value)
	}
	e.overrides.AuthInfo.ImpersonateUserExtra = extra
	config, namespace, err := kubeconfig.Resolve(e.kubeconfig, &e.overrides)
	if err != nil {
		return session{}, err
	}
	config.UserAgent = "kubectl-placement/" + version.String()
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	client, err := kcp.Connect(ctx, config)
	if err != nil {
		return session{}, explainConnect(err)
	}
	return session{Client: client, namespace: namespace, namespaceGiven: e.overrides.Context.Namespace != ""}, nil
}
