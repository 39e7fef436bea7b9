package sandbox

import (
	"context"
	"fmt"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/landfall-project/landfall/internal/sandbox/process"
)

var workspaces = schema.GroupVersionResource{Group: "tenancy.kcp.io", Version: "v1alpha1", Resource: "workspaces"}

// Workspace is a workspace as its owner sees it.
type Workspace struct {
	*Account
	// Path is like root:team.
	Path string
	// LogicalCluster is the name that kcp gave it.
	LogicalCluster string
}

// CreateWorkspace creates a workspace under an existing parent, and makes a user
// its admin. The user gains no right elsewhere.
func (k *KCP) CreateWorkspace(ctx context.Context, path, user string) (*Workspace, error) {
	owner, err := k.Account(user, path)
	if err != nil {
		return nil, err
	}
	logicalCluster, err := k.createWorkspace(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("creating the workspace %s: %w", path, err)
	}
	admin, err := kubernetes.NewForConfig(restConfig(k.workspaceURL(path), k.CA, k.tokens[Admin]))
	if err != nil {
		return nil, err
	}
	binding := &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: "sandbox-owner"},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects:   []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: user}},
	}
	err = process.Await(ctx, user+" to have access to "+path, patience, func(ctx context.Context) error {
		_, err := admin.RbacV1().ClusterRoleBindings().Create(ctx, binding, metav1.CreateOptions{})
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
		return probe(ctx, owner.Config, "/api/v1/namespaces/default")
	})
	if err != nil {
		return nil, err
	}
	return &Workspace{Account: owner, Path: path, LogicalCluster: logicalCluster}, nil
}

func (k *KCP) createWorkspace(ctx context.Context, path string) (logicalCluster string, err error) {
	split := strings.LastIndex(path, ":")
	if split < 0 {
		return "", fmt.Errorf("the path needs a parent, as in root:%s", path)
	}
	parent, name := path[:split], path[split+1:]
	client, err := dynamic.NewForConfig(restConfig(k.workspaceURL(parent), k.CA, k.tokens[Admin]))
	if err != nil {
		return "", err
	}
	spec := map[string]any{"type": map[string]any{"name": "universal", "path": "root"}}
	if k.Shard != "" {
		spec["location"] = map[string]any{"selector": map[string]any{"matchLabels": map[string]any{"name": k.Shard}}}
	}
	_, err = client.Resource(workspaces).Create(ctx, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": workspaces.GroupVersion().String(),
		"kind":       "Workspace",
		"metadata":   map[string]any{"name": name},
		"spec":       spec,
	}}, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	err = process.Await(ctx, "it to be ready", patience, func(ctx context.Context) error {
		workspace, err := client.Resource(workspaces).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if phase, _, _ := unstructured.NestedString(workspace.Object, "status", "phase"); phase != "Ready" {
			return fmt.Errorf("its status is %v", workspace.Object["status"])
		}
		logicalCluster, _, err = unstructured.NestedString(workspace.Object, "spec", "cluster")
		return err
	})
	return logicalCluster, err
}
