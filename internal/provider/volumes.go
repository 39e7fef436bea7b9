package provider

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/kcp-dev/logicalcluster/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

const volumeIndexKey = "index.json"

// VolumeIndex says where a workspace's volumes are. Its records say so too, but go with
// a binding that its tenant can delete. It is stored as a ConfigMap in the hub's namespace.
type VolumeIndex struct {
	// Binding is the workspace's binding that served those records.
	Binding types.UID `json:"binding"`
	// Entries is sorted.
	Entries []VolumeEntry `json:"entries"`
}

// VolumeEntry is the volumes that a namespace has on a target.
type VolumeEntry struct {
	workload.RecordSpec `json:",inline"`
	Volumes             int32 `json:"volumes"`
	// Claims may list fewer.
	Claims []workload.VolumeClaim `json:"claims,omitempty"`
}

// Status returns that of the record which the entry restores.
func (e VolumeEntry) Status() workload.RecordStatus {
	return workload.RecordStatus{State: workload.StateRetained, Volumes: e.Volumes, VolumeClaims: e.Claims, VolumesListed: len(e.Claims) == int(e.Volumes)}
}

// VolumeIndexOf returns the empty ConfigMap in whose place a workspace's index is stored.
func VolumeIndexOf(workspace logicalcluster.Name) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: HubNamespace, Name: "volumes-" + workspace.String()}}
}

// ConfigMap returns the stored form of the index.
func (i VolumeIndex) ConfigMap(workspace logicalcluster.Name) *corev1.ConfigMap {
	encoded, _ := json.Marshal(i) //nolint:errchkjson // Strings and numbers always encode.
	stored := VolumeIndexOf(workspace)
	stored.Data = map[string]string{volumeIndexKey: string(encoded)}
	return stored
}

// ReadVolumeIndex reads a workspace's index from the provider workspace. It is empty if there is none.
func ReadVolumeIndex(ctx context.Context, c client.Reader, workspace logicalcluster.Name) (*VolumeIndex, error) {
	stored, index := VolumeIndexOf(workspace), &VolumeIndex{}
	err := c.Get(ctx, client.ObjectKeyFromObject(stored), stored)
	if err == nil {
		err = json.Unmarshal([]byte(stored.Data[volumeIndexKey]), index)
	}
	if client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading the ConfigMap %s/%s: %w", stored.Namespace, stored.Name, err)
	}
	return index, nil
}
