package operator

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/landfall-project/landfall/internal/manifests"
	"github.com/landfall-project/landfall/internal/setup"
	"github.com/landfall-project/landfall/internal/version"
)

// What join can print.
const outputManifests, outputValues = "manifests", "values"

type join struct {
	connection
	clusterKubeconfig string
	syncerKubeconfig  string
	resources         []string
	labels            []string
	namespaceLabels   []string
	namespaceNaming   string
	image             string
	server            string
	replaceCluster    bool
	output            string
	// given reports whether a flag was.
	given func(flag string) bool
}

func newJoin() *cobra.Command {
	var j join
	command := &cobra.Command{
		Use:   "join NAME --cluster-kubeconfig FILE",
		Short: "Register a cluster and print its syncer's manifests",
		Long: `Register a cluster as the SyncTarget NAME, import the schemas of the kinds that
it syncs, and print the manifests that run its syncer. They hold a credential.
The cluster is only read.

With --output values it prints values for the Helm chart landfall-syncer instead.
They hold no credential: the chart takes the file that --syncer-kubeconfig writes.

Run it again, and apply the output, to change kinds or labels or after upgrading
the cluster. To rotate the syncer's credential, first delete the token Secret in
the target's namespace in the provider workspace.

A target keeps to its cluster. Another is refused, unless --replace-cluster is given.

--resources with plain names replaces the target's list of kinds. With +kind and
-kind (or kind-) it changes that list or, for a new target, the one below.

A new target enforces the baseline PodSecurity level, and syncs:
  ` + strings.Join(setup.DefaultResources(), "\n  "),
		Example: `  # Join a cluster and start its syncer
  landfall join east --cluster-kubeconfig east.kubeconfig --labels region=east |
    kubectl --kubeconfig east.kubeconfig apply -f -

  # The same with Helm
  landfall join east --cluster-kubeconfig east.kubeconfig --output values --syncer-kubeconfig east-syncer.kubeconfig > east.yaml
  helm upgrade --install syncer CHART --kubeconfig east.kubeconfig --namespace landfall-east --create-namespace \
    --values east.yaml --set-file kubeconfig=east-syncer.kubeconfig

  # Also sync DaemonSets, and stop syncing Ingresses
  landfall join east --cluster-kubeconfig east.kubeconfig --resources +daemonsets,-ingresses |
    kubectl --kubeconfig east.kubeconfig apply -f -

  # Sync just these kinds, and save the kubeconfig for a syncer that runs elsewhere
  landfall join east --cluster-kubeconfig east.kubeconfig --resources deploy,svc,cm,widgets.example.com \
    --syncer-kubeconfig syncer.kubeconfig > syncer.yaml`,
		Args: oneName,
	}
	flags := command.Flags()
	flags.StringVar(&j.clusterKubeconfig, clusterFlag, "", "kubeconfig `file` of the physical cluster (required)")
	flags.StringVar(&j.syncerKubeconfig, "syncer-kubeconfig", "", "`file` to write the syncer's kubeconfig for kcp to")
	flags.StringSliceVar(&j.resources, "resources", nil, "all the `kinds` to sync, named as for kubectl; or +kind to add one and -kind to remove one (default: unchanged)")
	flags.StringSliceVar(&j.labels, "labels", nil, "`key=value` to set on the SyncTarget, or key- to remove")
	flags.StringSliceVar(&j.namespaceLabels, "namespace-labels", nil, "`key=value` to set on tenants' namespaces on the cluster, or key- to remove")
	flags.StringVar(&j.namespaceNaming, "namespace-naming", "", "`Hashed` or Original: what tenants' new namespaces are called on the cluster (default: unchanged, and Hashed for a new target)")
	// A tag cannot hold the "+" of a version with build metadata.
	flags.StringVar(&j.image, "image", manifests.ImageName+":"+strings.ReplaceAll(version.String(), "+", "-"), "the syncer's container `image`")
	flags.StringVar(&j.server, "server", "", "`URL` of kcp as the cluster sees it, without a proxy (default: as in --kubeconfig, with its proxy-url)")
	flags.BoolVar(&j.replaceCluster, "replace-cluster", false, "give the target this cluster in place of the one that it has")
	flags.StringVarP(&j.output, "output", "o", outputManifests, "what to print: `manifests`, or values for the Helm chart")
	j.given = flags.Changed
	j.attach(command, defaultTimeout, j.run)
	return command
}

func (j *join) run(ctx context.Context, args []string) error {
	name := args[0]
	options, err := j.options(name)
	if err != nil {
		return err
	}
	workspace, err := j.openProvider(ctx)
	if err != nil {
		return err
	}
	syncer, err := workspace.Join(ctx, options)
	if err != nil {
		return err
	}
	if j.syncerKubeconfig != "" {
		if err := writeCredential(j.syncerKubeconfig, syncer.Kubeconfig); err != nil {
			return err
		}
	}
	printed, next, err := j.render(syncer)
	if err != nil {
		return err
	}
	if _, err := j.out.Write(printed); err != nil {
		return fmt.Errorf("printing the %s: %w", j.output, err)
	}
	j.progress("The SyncTarget %s has joined %s. %s", name, workspace.Path, next)
	return nil
}

// render returns the output, and what the operator does with it.
func (j *join) render(syncer *setup.Syncer) (printed []byte, next string, err error) {
	if j.output == outputValues {
		printed, err = syncer.ChartValues()
		return printed, "Give the values to the chart landfall-syncer on its cluster, with the file that --syncer-kubeconfig writes.", err
	}
	printed, err = syncer.Manifests(j.image)
	return printed, "Apply the manifests to its cluster.", err
}

func (j *join) checkOutput() error {
	switch {
	case j.output != outputManifests && j.output != outputValues:
		return fmt.Errorf("--output: %q is neither %s nor %s", j.output, outputManifests, outputValues)
	case j.output == outputValues && j.server != "" && j.syncerKubeconfig == "":
		return errors.New("--server goes into the syncer's kubeconfig, which the values lack: add --syncer-kubeconfig")
	case j.output == outputValues && j.given("image"):
		return errors.New("--image does not go with --output values: set the chart's image.repository and image.tag")
	}
	return nil
}

func (j *join) options(name string) (options setup.JoinOptions, err error) {
	options = setup.JoinOptions{Name: name, Server: j.server, ReplaceCluster: j.replaceCluster}
	if err := checkTargetName(name); err != nil {
		return options, err
	}
	if err := checkServer(j.server); err != nil {
		return options, err
	}
	if err := j.checkOutput(); err != nil {
		return options, err
	}
	if err := checkImage(j.image); err != nil {
		return options, err
	}
	if err := checkCredentialPath("--syncer-kubeconfig", j.syncerKubeconfig, append(j.kubeconfigFiles(), j.clusterKubeconfig)); err != nil {
		return options, err
	}
	if options.Resources, err = setup.ParseResourceChanges(j.resources); err != nil {
		return options, fmt.Errorf("--resources: %w", err)
	}
	if options.Labels, err = setup.ParseLabelChanges(j.labels); err != nil {
		return options, fmt.Errorf("--labels: %w", err)
	}
	if options.NamespaceLabels, err = setup.ParseLabelChanges(j.namespaceLabels); err != nil {
		return options, fmt.Errorf("--namespace-labels: %w", err)
	}
	if options.NamespaceNaming, err = setup.ParseNaming(j.namespaceNaming); err != nil {
		return options, fmt.Errorf("--namespace-naming: %w", err)
	}
	options.Cluster, err = loadCluster(j.clusterKubeconfig)
	return options, err
}
