package install_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/sandbox/process"
	"github.com/landfall-project/landfall/test/internal/harness"
)

// kubelet runs Landfall's pods as processes, since the sandbox's node only pretends to. A process has
// its pod's image, command, Secrets and ServiceAccount, and must pass its probes. It is not in a
// container, so its mounts are moved to a folder, its ports to loopback, and its token to a kubeconfig.
type kubelet struct {
	group    *process.Group
	registry *registry
	images   map[string]*image
	running  map[string]runningPod
}

type runningPod struct {
	*corev1.Pod
	process *process.Process
}

func newKubelet(group *process.Group, registry *registry) *kubelet {
	return &kubelet{group: group, registry: registry, images: map[string]*image{}, running: map[string]runningPod{}}
}

// sync stops the pods that have gone, updates the mounted Secrets, and starts the new pods.
func (k *kubelet) sync(t *testing.T, cluster *sandbox.Cluster) {
	t.Helper()
	var pods []corev1.Pod
	harness.Eventually(t, "Landfall's Deployments to settle", func(ctx context.Context) (err error) {
		pods, err = settledPods(ctx, cluster)
		return err
	})
	for name, pod := range k.running {
		harness.Check(t, pod.process.Err())
		if !slices.ContainsFunc(pods, func(other corev1.Pod) bool { return other.UID == pod.UID }) {
			pod.process.Stop()
			delete(k.running, name)
		}
	}
	for _, pod := range pods {
		if k.mount(t, cluster, &pod) && k.running[processName(&pod)].process == nil {
			k.start(t, cluster, &pod)
		}
	}
}

// settledPods returns Landfall's pods, or an error while a Deployment still makes or deletes some.
func settledPods(ctx context.Context, cluster *sandbox.Cluster) ([]corev1.Pod, error) {
	ours := metav1.ListOptions{LabelSelector: "app.kubernetes.io/name=landfall"}
	deployments, err := cluster.Client.AppsV1().Deployments("").List(ctx, ours)
	if err != nil {
		return nil, err
	}
	wanted := 0
	for _, d := range deployments.Items {
		if d.Status.ObservedGeneration != d.Generation || d.Status.UpdatedReplicas != *d.Spec.Replicas || d.Status.Replicas != *d.Spec.Replicas {
			return nil, fmt.Errorf("%s/%s is rolling out: %+v", d.Namespace, d.Name, d.Status)
		}
		wanted += int(*d.Spec.Replicas)
	}
	list, err := cluster.Client.CoreV1().Pods("").List(ctx, ours)
	if err != nil {
		return nil, err
	}
	pods := slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
	if len(pods) != wanted {
		return nil, fmt.Errorf("there are %d pods, and the Deployments want %d", len(pods), wanted)
	}
	return pods, nil
}

// processName has the UID, since a Deployment that is made again can give a pod the same name.
func processName(pod *corev1.Pod) string { return fmt.Sprintf("%s-%.8s", pod.Name, pod.UID) }

func (k *kubelet) path(pod *corev1.Pod, inPod string) string {
	return k.group.Path("pods", processName(pod), inPod)
}

func (k *kubelet) image(t *testing.T, reference string) *image {
	t.Helper()
	if k.images[reference] == nil {
		k.images[reference] = k.registry.pull(t, reference, k.group.Path("images", fmt.Sprint(len(k.images))))
	}
	return k.images[reference]
}

// mount writes a pod's Secrets, and reports whether they all exist.
func (k *kubelet) mount(t *testing.T, cluster *sandbox.Cluster, pod *corev1.Pod) bool {
	t.Helper()
	for _, mount := range pod.Spec.Containers[0].VolumeMounts {
		volume := pod.Spec.Volumes[slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		if volume.Secret == nil {
			continue
		}
		secret, err := cluster.Client.CoreV1().Secrets(pod.Namespace).Get(t.Context(), volume.Secret.SecretName, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return false
		}
		harness.Check(t, err)
		dir := k.path(pod, mount.MountPath)
		harness.Check(t, os.MkdirAll(dir, 0o700))
		for key, content := range secret.Data {
			harness.Check(t, os.WriteFile(dir+".new", content, 0o600))
			harness.Check(t, os.Rename(dir+".new", filepath.Join(dir, key)))
		}
	}
	return true
}

func (k *kubelet) start(t *testing.T, cluster *sandbox.Cluster, pod *corev1.Pod) {
	t.Helper()
	container := pod.Spec.Containers[0]
	image, args := k.image(t, container.Image), slices.Concat(container.Command[1:], container.Args)
	if slices.ContainsFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return strings.HasSuffix(m.MountPath, "/serviceaccount") }) {
		account, err := cluster.ServiceAccount(t.Context(), pod.Namespace, pod.Spec.ServiceAccountName, k.path(pod, "cluster.kubeconfig"))
		harness.Check(t, err)
		args = append(args, "--cluster-kubeconfig", account.Kubeconfig)
	}
	started, err := k.group.Launch(t.Context(), process.Spec{
		Name: processName(pod), Path: image.lookPath(t, container.Command[0]), Env: image.Config.Env, Ports: len(container.Ports),
		Args: func(ports []int) []string { return k.relocate(t, pod, args, ports) },
		Ready: func(ctx context.Context, ports []int) error {
			if err := probe(ctx, pod, container.LivenessProbe, ports); err != nil {
				return err
			}
			return probe(ctx, pod, container.ReadinessProbe, ports)
		},
	})
	harness.Check(t, err)
	k.running[processName(pod)] = runningPod{pod, started}
}

// relocate moves the arguments that are a mounted path or a declared port.
func (k *kubelet) relocate(t *testing.T, pod *corev1.Pod, args []string, ports []int) []string {
	t.Helper()
	container, moved := pod.Spec.Containers[0], slices.Clone(args)
	for i, arg := range args {
		if slices.ContainsFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return strings.HasPrefix(arg, m.MountPath+"/") }) {
			moved[i] = k.path(pod, arg)
		} else if port, is := strings.CutPrefix(arg, ":"); is {
			var err error
			moved[i], err = addressOf(pod, intstr.Parse(port), ports)
			harness.Check(t, err)
		}
	}
	return moved
}

// addressOf returns where a port of a pod is, given its process's ports.
func addressOf(pod *corev1.Pod, port intstr.IntOrString, ports []int) (string, error) {
	for i, declared := range pod.Spec.Containers[0].Ports {
		if port == intstr.FromString(declared.Name) || port == intstr.FromInt32(declared.ContainerPort) {
			return process.Address(ports[i]), nil
		}
	}
	return "", fmt.Errorf("%s declares no port %s", pod.Name, port.String())
}

func probe(ctx context.Context, pod *corev1.Pod, probe *corev1.Probe, ports []int) error {
	address, err := addressOf(pod, probe.HTTPGet.Port, ports)
	if err != nil {
		return err
	}
	return httpGet(ctx, "http://"+address+probe.HTTPGet.Path)
}

func httpGet(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close() //nolint:errcheck // Only the status counts.
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", url, response.Status)
	}
	return nil
}

// endpoints returns the addresses behind a Service's port. There is at least one.
func (k *kubelet) endpoints(t *testing.T, cluster *sandbox.Cluster, namespace, name string) []string {
	t.Helper()
	service, err := cluster.Client.CoreV1().Services(namespace).Get(t.Context(), name, metav1.GetOptions{})
	harness.Check(t, err)
	var addresses []string
	for _, pod := range k.running {
		if pod.Namespace == namespace && len(service.Spec.Selector) > 0 && labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pod.Labels)) {
			address, err := addressOf(pod.Pod, service.Spec.Ports[0].TargetPort, pod.process.Ports())
			harness.Check(t, err)
			addresses = append(addresses, address)
		}
	}
	if len(addresses) == 0 {
		t.Fatalf("the Service %s selects no running pod", name)
	}
	return addresses
}
