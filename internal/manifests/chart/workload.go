package chart

import (
	"fmt"

	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/landfall-project/landfall/internal/manifests"
)

const (
	podPath       = "spec.template.spec."
	containerPath = podPath + "containers.0."
)

// addWorkload adds a Deployment and its Secret, with the values that both charts have.
// writtenBy is the command that writes the kubeconfig.
func (c *Chart) addWorkload(deployment *apps.DeploymentApplyConfiguration, secret *core.SecretApplyConfiguration, writtenBy string) {
	d := c.add("deployment.yaml", deployment)
	c.exposeCredential(d, c.add("secret.yaml", secret), writtenBy)
	c.exposeImage(d)
	c.expose(d, "spec.replicas", value{name: "replicas", kind: anInteger, doc: "One replica holds the lease and works. The others stand by.", preset: 1})

	extraArgs := c.declare(value{name: "extraArgs", kind: stringList, doc: "Further flags, such as --log-json."})
	args := d.swap(containerPath+"args", nil).([]any)
	d.swap(containerPath+"args", append(args, additional(extraArgs)))
	c.expose(d, containerPath+"env", value{name: "env", kind: objectList, doc: "The container's environment variables, such as HTTPS_PROXY."})
	c.expose(d, containerPath+"resources", value{name: "resources", kind: anObject, doc: "The container's requests and limits."})

	podLabels := c.declare(value{name: "podLabels", kind: stringMap, doc: "Further labels and annotations of the pods."})
	d.swap("spec.template.metadata.labels.others", additional(podLabels))
	c.expose(d, "spec.template.metadata.annotations", value{name: "podAnnotations", kind: stringMap})

	for _, field := range []value{
		{name: "nodeSelector", kind: stringMap, doc: "The pods' fields of the same names."},
		{name: "tolerations", kind: objectList},
		{name: "affinity", kind: anObject},
		{name: "topologySpreadConstraints", kind: objectList},
		{name: "priorityClassName", kind: aString},
		{name: "imagePullSecrets", kind: objectList},
	} {
		c.expose(d, podPath+field.name, field)
	}
}

func (c *Chart) exposeCredential(deployment, secret *template, writtenBy string) {
	kubeconfig := c.declare(value{name: "kubeconfig", kind: aString,
		doc: fmt.Sprintf("The credential for kcp, which %q writes. Give it with --set-file kubeconfig=FILE.", writtenBy)})
	existing := c.declare(value{name: "existingSecret", kind: aString,
		doc: fmt.Sprintf("A Secret of your own that has that file under the key %q. The chart then makes none.", manifests.CredentialKey)})
	advice := fmt.Sprintf("set existingSecret, or pass --set-file kubeconfig=FILE with the file that '%s' wrote", writtenBy)
	secret.condition = "not " + existing
	secret.swap("data."+manifests.CredentialKey, text(fmt.Sprintf("required %q %s | b64enc", advice, kubeconfig)))
	deployment.swap(podPath+"volumes.0.secret.secretName", text(fmt.Sprintf("%s | default %q", existing, manifests.CredentialName)))
}

func (c *Chart) exposeImage(deployment *template) {
	repository := c.declare(value{name: "image.repository", kind: aString, doc: "A released chart names its release's image.", preset: manifests.ImageName})
	tag := c.declare(value{name: "image.tag", kind: aString, doc: "The chart's appVersion, if empty. To pin a digest, write TAG@sha256:DIGEST."})
	deployment.swap(containerPath+"image", text(fmt.Sprintf(`printf "%%s:%%s" %s (%s | default .Chart.AppVersion)`, repository, tag)))
	c.expose(deployment, containerPath+"imagePullPolicy", value{name: "image.pullPolicy", kind: aString})
}
