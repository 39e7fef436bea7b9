// Package kubeconfig loads kubeconfigs for every Landfall binary. Unlike
// client-go's loader it reads files however they were saved, keeps their content
// out of its errors, and has no default server.
package kubeconfig

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const inClusterNamespaceFile = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"

// Connection is what a kubeconfig's context selects.
type Connection struct {
	Config *rest.Config
	// Namespace is the context's namespace, or "default".
	Namespace string
}

// Load reads the kubeconfig at path. An empty path means the files in
// $KUBECONFIG or, if that is not set, ~/.kube/config and then the pod's own account.
func Load(path string) (*rest.Config, error) {
	connection, err := Resolve(path, &clientcmd.ConfigOverrides{})
	return connection.Config, err
}

// Resolve is Load with the overrides of kubectl's flags.
func Resolve(path string, overrides *clientcmd.ConfigOverrides) (Connection, error) {
	source := sourceOf(path)
	raw, err := source.read()
	if errors.Is(err, errNoDefault) {
		if overrides.ClusterInfo.Server == "" {
			return inCluster(overrides, err)
		}
	} else if err != nil {
		return Connection{}, err
	}
	if err := checkSelection(raw, overrides); err != nil {
		return Connection{}, fmt.Errorf("%s: %w", source, err)
	}
	direct := clientcmd.NewNonInteractiveClientConfig(*raw, "", overrides, source.loadingRules())
	config, err := direct.ClientConfig()
	if err != nil {
		return Connection{}, fmt.Errorf("%s: %w", source, withoutCredentials(err))
	}
	namespace, _, err := direct.Namespace()
	if err != nil {
		return Connection{}, fmt.Errorf("%s: %w", source, withoutCredentials(err))
	}
	if err := source.shareAuthProvider(config); err != nil {
		return Connection{}, fmt.Errorf("%s: %w", source, err)
	}
	// client-go trims a token file when it rereads it, but not the first time.
	config.BearerToken = strings.TrimSpace(config.BearerToken)
	return Connection{config, namespace}, nil
}

func inCluster(overrides *clientcmd.ConfigOverrides, notFound error) (Connection, error) {
	config, err := rest.InClusterConfig()
	if errors.Is(err, rest.ErrNotInCluster) {
		return Connection{}, notFound
	} else if err != nil {
		return Connection{}, fmt.Errorf("%w; reading the pod's service account: %w", notFound, err)
	}
	if token := overrides.AuthInfo.Token; token != "" {
		config.BearerToken, config.BearerTokenFile = token, ""
	}
	config.Impersonate = rest.ImpersonationConfig{
		UserName: overrides.AuthInfo.Impersonate,
		UID:      overrides.AuthInfo.ImpersonateUID,
		Groups:   overrides.AuthInfo.ImpersonateGroups,
		Extra:    overrides.AuthInfo.ImpersonateUserExtra,
	}
	connection := Connection{config, "default"}
	if overrides.Context.Namespace != "" {
		connection.Namespace = overrides.Context.Namespace
	} else if own, err := os.ReadFile(inClusterNamespaceFile); err == nil {
		connection.Namespace = strings.TrimSpace(string(own))
	}
	return connection, nil
}

// Files returns, sorted, the files whose content Load(path) depends on: the
// kubeconfigs, and the certificate, key and token files of the current context.
// Some may not exist. While a kubeconfig cannot be read, it returns those alone.
func Files(path string) []string {
	source := sourceOf(path)
	files := slices.Clone(source.paths)
	raw, err := source.read()
	if errors.Is(err, errNoDefault) {
		if config, err := rest.InClusterConfig(); err == nil {
			files = append(files, config.CAFile, config.BearerTokenFile)
		}
	}
	if context := raw.Contexts[raw.CurrentContext]; err == nil && context != nil {
		if cluster := raw.Clusters[context.Cluster]; cluster != nil {
			files = append(files, cluster.CertificateAuthority)
		}
		if user := raw.AuthInfos[context.AuthInfo]; user != nil {
			files = append(files, user.ClientCertificate, user.ClientKey, user.TokenFile)
		}
	}
	slices.Sort(files)
	return slices.DeleteFunc(slices.Compact(files), func(file string) bool { return file == "" })
}

// Contexts returns the names of the contexts that Load(path) can choose from, sorted.
func Contexts(path string) []string {
	raw, _ := sourceOf(path).read()
	names := make([]string, 0, len(raw.Contexts))
	for name := range raw.Contexts {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}
