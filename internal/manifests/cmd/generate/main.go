// Command generate writes the kustomize base and the Helm charts. "make generate" runs it at the top of the checkout.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/landfall-project/landfall/internal/manifests"
	"github.com/landfall-project/landfall/internal/manifests/chart"
)

const kustomization = `#
# The hub, for any cluster that can reach kcp. Its pods wait for the kubeconfig
# that "landfall install --hub-kubeconfig hub.kubeconfig" writes:
#
#   kubectl apply -k config/hub
#   kubectl -n %[1]s create secret generic %[2]s --from-file=%[3]s=hub.kubeconfig
#
# An overlay names your build of the image %[4]q under images.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- namespace.yaml
- deployment.yaml
- service.yaml
`

func main() {
	if err := generate(); err != nil {
		log.Fatal(err)
	}
}

func generate() error {
	if err := replace("config/hub", base); err != nil {
		return err
	}
	for _, c := range []*chart.Chart{chart.Hub(), chart.Syncer()} {
		if err := replace(filepath.Join("charts", c.Name), c.Files); err != nil {
			return err
		}
	}
	return nil
}

func base() (map[string][]byte, error) {
	const header = "# " + chart.Generated + "\n"
	hub := manifests.NewHub(manifests.ImageName + ":" + manifests.UnreleasedTag)
	files := map[string][]byte{
		"kustomization.yaml": fmt.Appendf([]byte(header), kustomization, *hub.Namespace.Name, manifests.CredentialName, manifests.CredentialKey, manifests.ImageName),
	}
	for file, objects := range map[string][]any{
		"namespace.yaml":  {hub.Namespace},
		"deployment.yaml": {hub.Deployment},
		"service.yaml":    {hub.Metrics, hub.Admission},
	} {
		content, err := manifests.Encode(objects...)
		if err != nil {
			return nil, err
		}
		files[file] = append([]byte(header), content...)
	}
	return files, nil
}

// replace leaves no other files in dir, so one that is no longer generated shows as stale.
func replace(dir string, content func() (map[string][]byte, error)) error {
	files, err := content()
	if err != nil {
		return err
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	for name, data := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, data, 0o644); err != nil {
			return err
		}
	}
	return nil
}
