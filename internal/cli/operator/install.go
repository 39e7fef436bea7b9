package operator

import (
	"context"
	"fmt"

	"github.com/kcp-dev/logicalcluster/v3"
	"github.com/spf13/cobra"

	"github.com/landfall-project/landfall/internal/admission"
	"github.com/landfall-project/landfall/internal/setup"
)

type install struct {
	connection
	hubKubeconfig      string
	locationWorkspaces []string
	admissionURL       string
	// given reports whether a flag was.
	given func(flag string) bool
}

func newInstall() *cobra.Command {
	var i install
	command := &cobra.Command{
		Use:   "install",
		Short: "Set up or upgrade the provider workspace",
		Long: `Set up the provider workspace: Landfall's APIs, their access policy and the
hub's credential. A workspace named by a flag is created if it is missing.

Run it again from a newer release to upgrade in place; every object is kept.
To rotate the hub's credential, delete the token Secret in the namespace
landfall-system and run it again.

With --admission-url, kcp asks the hub about dry runs, so that "kubectl diff" gives
the cluster's answer. To rotate that endpoint's certificate authority and secret
URLs, delete the Secret admission in landfall-system and give the flag again.`,
		Example: `  # Install, and save the hub's kubeconfig
  landfall install --workspace root:landfall --hub-kubeconfig hub.kubeconfig

  # Add a workspace for Locations that only some tenants may use
  landfall install --workspace root:landfall --location-workspace root:premium`,
		Args: cobra.NoArgs,
	}
	command.Flags().StringVar(&i.hubKubeconfig, "hub-kubeconfig", "", "`file` to write the hub's kubeconfig to")
	command.Flags().StringSliceVar(&i.locationWorkspaces, "location-workspace", nil, "`path` of a further workspace for Locations (repeatable)")
	command.Flags().StringVar(&i.admissionURL, "admission-url", "", "`URL` at which kcp reaches the hub's --admission-address, such as https://hub.example.com:9443; empty turns the endpoint off (default: as it is)")
	i.given = command.Flags().Changed
	i.attach(command, defaultTimeout, i.run)
	return command
}

func (i *install) run(ctx context.Context, _ []string) error {
	locationWorkspaces, err := parsePaths("--location-workspace", i.locationWorkspaces)
	if err != nil {
		return err
	}
	if err := checkCredentialPath("--hub-kubeconfig", i.hubKubeconfig, i.kubeconfigFiles()); err != nil {
		return err
	}
	endpoint := setup.Admission{Remove: i.given("admission-url") && i.admissionURL == ""}
	if i.admissionURL != "" {
		if endpoint.URL, err = admission.ParseURL(i.admissionURL); err != nil {
			return fmt.Errorf("--admission-url: %w", err)
		}
	}
	workspace, err := i.open(ctx, locationWorkspaces)
	if err != nil {
		return err
	}
	kubeconfig, err := workspace.Install(ctx, locationWorkspaces, endpoint)
	if err != nil {
		return err
	}
	i.progress("Landfall is installed in %s.", workspace.Path)
	if endpoint.URL != nil {
		i.progress(`The hub must run with --admission-address. A workspace's ConfigMaps and Secrets are covered from its next "kubectl placement bind".`)
	}
	if i.hubKubeconfig == "" {
		i.progress("To get the hub's kubeconfig, run this again with --hub-kubeconfig FILE.")
		return nil
	}
	if err := writeCredential(i.hubKubeconfig, kubeconfig); err != nil {
		return err
	}
	i.progress("Run the hub with: landfall hub --kubeconfig %s", i.hubKubeconfig)
	return nil
}

// open creates nothing until every workspace has been checked.
func (i *install) open(ctx context.Context, locationWorkspaces []logicalcluster.Path) (*setup.Workspace, error) {
	config, err := i.config()
	if err != nil {
		return nil, err
	}
	path := logicalcluster.NewPath(i.workspace)
	if err := setup.CheckInstall(ctx, config, path, locationWorkspaces); err != nil {
		return nil, err
	}
	if path.Empty() {
		return setup.Open(ctx, config, i.progress)
	}
	return setup.OpenOrCreate(ctx, config, path, i.progress)
}
