// Package kubeconfig loads kubeconfigs with clientcmd, for every Landfall binary.
// Unlike kubectl it has no default server, and its errors hold no credential.
package kubeconfig

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// Load reads the kubeconfig at path. An empty path means the files in
// $KUBECONFIG or, if that is not set, ~/.kube/config and then the pod's own account.
func Load(path string) (*rest.Config, error) {
	config, _, err := Resolve(path, &clientcmd.ConfigOverrides{})
	return config, err
}

// Resolve is Load with the overrides of kubectl's flags. It also returns the namespace that they select.
func Resolve(path string, overrides *clientcmd.ConfigOverrides) (config *rest.Config, namespace string, err error) {
	rules := loadingRules(path)
	files := rules.GetLoadingPrecedence()
	raw, err := rules.Load()
	if err != nil {
		return nil, "", explainLoad(err)
	}
	var loader clientcmd.ClientConfig = clientcmd.NewNonInteractiveClientConfig(*raw, "", overrides, rules)
	switch {
	case overrides.ClusterInfo.Server != "" || slices.ContainsFunc(files, exists):
		err = checkSelection(raw, overrides, files)
	case os.Getenv(clientcmd.RecommendedConfigPathEnvVar) != "":
		err = fs.ErrNotExist
	default:
		// Only this loader falls back on the pod's account, which must not stand in for a file that was named.
		loader = clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)
	}
	if err == nil {
		config, namespace, err = connect(loader, overrides, files)
	}
	if clientcmd.IsEmptyConfig(err) {
		return nil, "", fmt.Errorf("no kubeconfig: pass --kubeconfig or set KUBECONFIG (%s does not exist)", files[0])
	} else if err != nil {
		return nil, "", fmt.Errorf("kubeconfig %s: %w", strings.Join(files, ", "), withoutPassword(err))
	}
	return config, namespace, nil
}

func connect(loader clientcmd.ClientConfig, overrides *clientcmd.ConfigOverrides, files []string) (*rest.Config, string, error) {
	config, err := loader.ClientConfig()
	if err != nil {
		return nil, "", err
	}
	if server, _, err := rest.DefaultServerUrlFor(config); err != nil || server.User != nil { // Errors and logs quote it.
		return nil, "", errors.New("the server must be a URL or host:port with no user or password in it: give those as the user's username and password")
	}
	// clientcmd ignores --as for a pod's account.
	if as := overrides.AuthInfo; as.Impersonate != "" && config.Impersonate.UserName == "" {
		config.Impersonate = rest.ImpersonationConfig{UserName: as.Impersonate, UID: as.ImpersonateUID, Groups: as.ImpersonateGroups, Extra: as.ImpersonateUserExtra}
	}
	// client-go trims a token file when it rereads it, but not the first time.
	config.BearerToken = strings.TrimSpace(config.BearerToken)
	namespace, _, err := loader.Namespace()
	return config, namespace, errors.Join(err, shareAuthProvider(config, files))
}

func loadingRules(path string) *clientcmd.ClientConfigLoadingRules {
	return &clientcmd.ClientConfigLoadingRules{ExplicitPath: path, Precedence: clientcmd.NewDefaultClientConfigLoadingRules().Precedence}
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

// Files returns the files whose content Load(path) depends on: the kubeconfigs,
// and the certificate, key and token files of the current context, in order.
// While a kubeconfig cannot be read, it returns the kubeconfigs alone.
func Files(path string) []string {
	rules := loadingRules(path)
	files := rules.GetLoadingPrecedence()
	if raw, err := rules.Load(); err == nil && api.MinifyConfig(raw) == nil {
		for _, file := range clientcmd.GetConfigFileReferences(raw) {
			files = append(files, *file)
		}
	}
	slices.Sort(files)
	return slices.DeleteFunc(files, func(file string) bool { return file == "" })
}

// Contexts returns the names of the contexts that Load(path) can choose from, sorted.
func Contexts(path string) []string {
	raw, err := loadingRules(path).Load()
	if err != nil {
		return nil
	}
	return slices.Sorted(maps.Keys(raw.Contexts))
}
