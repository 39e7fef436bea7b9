// Package manifests describes the Kubernetes objects that run the hub and a syncer. It is the
// one source of what "landfall join" prints, of the kustomize base and of the Helm charts.
package manifests

import (
	"fmt"

	core "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/yaml"
)

const (
	// ImageName is the image's name without a registry or a tag.
	ImageName = "landfall"
	// UnreleasedTag is the image's tag in the generated files.
	UnreleasedTag = "devel"
	// CredentialName names the Secret with a process's kubeconfig for kcp.
	CredentialName = "kcp-kubeconfig"
	// CredentialKey is the kubeconfig's key in that Secret.
	CredentialKey = "kubeconfig"
)

// Encode returns objects as a stream of YAML documents.
func Encode(objects ...any) ([]byte, error) {
	var out []byte
	for _, object := range objects {
		document, err := yaml.Marshal(object)
		if err != nil {
			return nil, fmt.Errorf("encoding a manifest: %w", err)
		}
		out = fmt.Appendf(out, "---\n%s", document)
	}
	return out, nil
}

func componentLabels(component string) map[string]string {
	return map[string]string{"app.kubernetes.io/name": "landfall", "app.kubernetes.io/component": component}
}

func restrictedNamespace(name string) *core.NamespaceApplyConfiguration {
	return core.Namespace(name).WithLabels(map[string]string{"pod-security.kubernetes.io/enforce": "restricted"})
}

func credential(namespace string, labels map[string]string, kubeconfig []byte) *core.SecretApplyConfiguration {
	return core.Secret(CredentialName, namespace).WithLabels(labels).WithData(map[string][]byte{CredentialKey: kubeconfig})
}
