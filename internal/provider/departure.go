package provider

import (
	"strings"

	"github.com/kcp-dev/logicalcluster/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	departurePrefix = "departure-"
	causeKey        = "cause"
	causeUnplaced   = "Unplaced"
	causeDeleted    = "WorkspaceDeleted"
)

// Departure is the hub's notice to a syncer that a workspace has left its target.
// The syncer may have lost its access by then, and has no other evidence. It is
// stored as a ConfigMap in the target's namespace, which the syncer deletes once
// it has removed the copies.
type Departure struct {
	Workspace logicalcluster.Name
	// WorkspaceDeleted is true if the workspace's volumes must go too.
	WorkspaceDeleted bool
}

// DepartureName is the name of the ConfigMap that holds a workspace's Departure.
func DepartureName(workspace logicalcluster.Name) string {
	return departurePrefix + workspace.String()
}

// ConfigMap returns the stored form of the Departure.
func (d Departure) ConfigMap(targetNamespace string) *corev1.ConfigMap {
	cause := causeUnplaced
	if d.WorkspaceDeleted {
		cause = causeDeleted
	}
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: targetNamespace, Name: DepartureName(d.Workspace)},
		Data:       map[string]string{causeKey: cause},
	}
}

// DepartureFrom reads a ConfigMap of a target's namespace, which may be some other one.
func DepartureFrom(configMap *corev1.ConfigMap) (Departure, bool) {
	workspace, found := strings.CutPrefix(configMap.Name, departurePrefix)
	return Departure{
		Workspace:        logicalcluster.Name(workspace),
		WorkspaceDeleted: configMap.Data[causeKey] == causeDeleted,
	}, found
}
