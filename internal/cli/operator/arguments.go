package operator

import (
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"github.com/landfall-project/landfall/internal/kubeconfig"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/setup"
)

// oneName accepts a single argument that can name an object.
func oneName(command *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("expected one NAME, got %d arguments: see %q", len(args), command.CommandPath()+" --help")
	}
	if len(validation.IsDNS1123Subdomain(args[0])) > 0 {
		return fmt.Errorf("%q is not a valid name: use lower-case letters, digits and '-'", args[0])
	}
	return nil
}

// checkTargetName accepts a name that can be part of the syncer's namespace.
func checkTargetName(name string) error {
	namespace := setup.SyncerNamespace(name)
	if len(validation.IsDNS1123Label(namespace)) > 0 {
		longest := validation.DNS1123LabelMaxLength - len(setup.SyncerNamespace(""))
		return fmt.Errorf("%q cannot name a target: use at most %d lower-case letters, digits and '-'", name, longest)
	}
	if namespace == provider.HubNamespace {
		return fmt.Errorf("%q cannot name a target, since %s is the hub's namespace: choose another name", name, namespace)
	}
	return nil
}

func checkServer(server string) error {
	if parsed, err := url.Parse(server); server != "" && (err != nil || parsed.Scheme != "https" || parsed.Host == "") {
		return fmt.Errorf("--server: %q is not an https URL, such as https://kcp.example.com:6443", server)
	}
	return nil
}

// checkImage catches what an unset variable leaves. The rest is for the cluster's runtime to judge.
func checkImage(image string) error {
	if image == "" || strings.ContainsFunc(image, unicode.IsSpace) || strings.Trim(image, ":/@") != image {
		return fmt.Errorf("--image: %q names no image, such as registry.example.com/landfall:v0.1.0", image)
	}
	return nil
}

// loadCluster has no default, which would most likely be kcp's kubeconfig.
func loadCluster(path string) (*rest.Config, error) {
	if path == "" {
		return nil, fmt.Errorf("pass the physical cluster's kubeconfig with --%s", clusterFlag)
	}
	config, err := kubeconfig.Load(path)
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", clusterFlag, err)
	}
	return config, nil
}

const clusterFlag = "cluster-kubeconfig"
