package sandbox

import (
	"context"
	_ "embed"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall-project/landfall/internal/sandbox/binaries"
	"github.com/landfall-project/landfall/internal/sandbox/process"
)

const (
	// ManualLabel with the value "true" leaves a pod's status to the test.
	// The pod is still scheduled, and goes when it is deleted.
	ManualLabel = "sandbox.landfall/manual"
	// CrashLabel with the value "true" makes a new pod's containers exit with code 1
	// and CrashLine. The pod stays in CrashLoopBackOff, or fails if it never restarts.
	CrashLabel = "sandbox.landfall/crash"
	// StorageClass is a cluster's default class.
	StorageClass = "standard"
	// Volumes is how many claims a cluster can bind. No volume is used twice.
	Volumes = 100
)

//go:embed stages.yaml
var stages []byte

func (c *Cluster) startNode(ctx context.Context) error {
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:              resource.MustParse("10k"),
		corev1.ResourceMemory:           resource.MustParse("100Ti"),
		corev1.ResourceEphemeralStorage: resource.MustParse("100Ti"),
		corev1.ResourcePods:             resource.MustParse("100k"),
	}
	name := c.Name + "-node"
	nodes := c.Client.CoreV1().Nodes()
	_, err := nodes.Create(ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			corev1.LabelHostname: name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64",
		}},
		Status: corev1.NodeStatus{
			Capacity: capacity, Allocatable: capacity,
			Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: process.Loopback}},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{
				KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(c.LogServer.Ports()[0])},
			},
		},
	}, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("creating the node: %w", err)
	}
	// Admission taints every new node, and the controller that would undo it is off.
	if _, err := nodes.Patch(ctx, name, types.MergePatchType, []byte(`{"spec":{"taints":null}}`), metav1.PatchOptions{}); err != nil {
		return fmt.Errorf("untainting the node: %w", err)
	}

	if err := writeFile(c.path("stages.yaml"), stages); err != nil {
		return err
	}
	c.Kwok, err = launch(ctx, c.group, binaries.Kwok, process.Spec{
		Name: "kwok-" + c.Name,
		// kwok would otherwise also read the developer's own configuration.
		Env: []string{"KWOK_WORKDIR=" + c.path("kwok")},
		Args: func([]int) []string {
			return []string{"--kubeconfig=" + c.Admin.Kubeconfig, "--config=" + c.path("stages.yaml"), "--manage-all-nodes"}
		},
		Ready: func(ctx context.Context, _ []int) error {
			node, err := nodes.Get(ctx, name, metav1.GetOptions{})
			if err == nil && node.Status.Phase != corev1.NodeRunning {
				return fmt.Errorf("%s has not booted", name)
			}
			return err
		},
	})
	return err
}

// createVolumes stands in for a provisioner. No container runs, so the host paths
// are never touched.
func (c *Cluster) createVolumes(ctx context.Context) error {
	_, err := c.Client.StorageV1().StorageClasses().Create(ctx, &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{
			Name:        StorageClass,
			Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"},
		},
		Provisioner: "kubernetes.io/no-provisioner",
	}, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("creating the storage class: %w", err)
	}
	for i := range Volumes {
		name := fmt.Sprintf("volume-%d", i)
		_, err := c.Client.CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec: corev1.PersistentVolumeSpec{
				StorageClassName:              StorageClass,
				Capacity:                      corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Ti")},
				AccessModes:                   []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce, corev1.ReadOnlyMany, corev1.ReadWriteMany},
				PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimRetain,
				PersistentVolumeSource:        corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: c.path(name)}},
			},
		}, metav1.CreateOptions{})
		if err != nil {
			return fmt.Errorf("creating %s: %w", name, err)
		}
	}
	return nil
}
