package cluster

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/naming"
)

const (
	standInLabel = "workload.kcp.io/stand-in"
	// standInPrefix is reserved, and no hashed name has it.
	standInPrefix = naming.HashedPrefix + "check-"
)

func (c *Client) standInLabels() labels.Set {
	return labels.Set{copies.OwnerLabel: string(c.Owner), standInLabel: "true"}
}

// CreateStandIn makes an empty namespace for dry runs, and returns its name.
func (c *Client) CreateStandIn(ctx context.Context, operatorLabels map[string]string) (string, error) {
	meta := metav1.ObjectMeta{GenerateName: standInPrefix, Labels: labels.Merge(operatorLabels, c.standInLabels())}
	created, err := c.Core.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: meta}, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	return created.Name, nil
}

// StandIns returns the target's, but for those that are terminating.
func (c *Client) StandIns(ctx context.Context) (names []string, err error) {
	list, err := c.Metadata.Resource(NamespaceKind.GroupVersionResource()).List(ctx, metav1.ListOptions{LabelSelector: c.standInLabels().String()})
	if err != nil {
		return nil, err
	}
	for _, namespace := range list.Items {
		if strings.HasPrefix(namespace.Name, standInPrefix) && namespace.DeletionTimestamp == nil {
			names = append(names, namespace.Name)
		}
	}
	return names, nil
}

// DeleteStandIns deletes all of the target's but some.
func (c *Client) DeleteStandIns(ctx context.Context, kept []string) error {
	names, err := c.StandIns(ctx)
	for _, name := range names {
		if err == nil && !slices.Contains(kept, name) {
			err = client.IgnoreNotFound(c.Core.Namespaces().Delete(ctx, name, metav1.DeleteOptions{}))
		}
	}
	return err
}
