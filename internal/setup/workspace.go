// Package setup prepares a provider workspace, grants tenants and joins
// clusters. Every step reads before it writes, so each can be run again.
package setup

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/kcp-dev/logicalcluster/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
)

var errNoWorkspace = errors.New("there is no workspace")

// Progress tells the operator one line about what is happening.
type Progress func(format string, args ...any)

// Workspace is a workspace that the operator administers.
type Workspace struct {
	*kcp.Client
	kcp.WorkspaceInfo
	Progress Progress
}

// Open connects to the workspace that config points at.
func Open(ctx context.Context, config *rest.Config, progress Progress) (*Workspace, error) {
	w := &Workspace{Progress: progress}
	var err error
	if w.Client, err = kcp.Connect(ctx, config); err == nil {
		w.WorkspaceInfo, err = w.Describe(ctx)
	}
	switch {
	case err == nil:
		return w, nil
	case errors.Is(err, kcp.ErrNotKCP):
		// Newer kcp answers for a missing workspace as any other server would.
		if _, rootErr := kcp.Connect(ctx, kcp.ConfigFor(config, logicalcluster.NewPath("root"))); errors.Is(rootErr, kcp.ErrNotKCP) {
			return nil, fmt.Errorf("%w; point --kubeconfig at kcp", err)
		}
		return nil, fmt.Errorf("%w at %s: check its path", errNoWorkspace, config.Host)
	case !isHidden(err):
		return nil, err
	case !strings.Contains(config.Host, "/clusters/"):
		return nil, fmt.Errorf("%w; the kubeconfig names no workspace, so pass --workspace", err)
	default:
		return nil, fmt.Errorf("%w; either the workspace does not exist or you are not its admin: check its path, and --kubeconfig", err)
	}
}

// isHidden reports whether an error can mean that a workspace does not exist.
func isHidden(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsNotFound(err) || errors.Is(err, errNoWorkspace)
}

// OpenOrCreate connects to a workspace, which it first creates if only its parent exists.
func OpenOrCreate(ctx context.Context, config *rest.Config, path logicalcluster.Path, progress Progress) (*Workspace, error) {
	w, err := Open(ctx, kcp.ConfigFor(config, path), progress)
	if err == nil && w.Ready {
		return w, nil
	}
	if err != nil {
		parent, err := openParent(ctx, config, path, err)
		if err != nil {
			return nil, err
		}
		parentPath, name := path.Split()
		// One that is still starting is hidden too, so it may exist after all.
		switch createErr := parent.CreateWorkspace(ctx, name); {
		case createErr == nil:
			progress("Workspace %s created", path)
		case !apierrors.IsAlreadyExists(createErr):
			return nil, fmt.Errorf("%w; have an admin of %s create it and make you its admin", createErr, parentPath)
		}
	}
	err = await(ctx, "the workspace "+path.String(), func() error {
		if w, err = Open(ctx, kcp.ConfigFor(config, path), progress); err == nil && !w.Ready {
			return errors.New("it is not ready")
		}
		return err
	})
	return w, err
}

// openParent connects to where a workspace that Open has failed on can be created.
func openParent(ctx context.Context, config *rest.Config, path logicalcluster.Path, openErr error) (*kcp.Client, error) {
	parentPath, _ := path.Split()
	if !isHidden(openErr) || parentPath.Empty() {
		return nil, openErr
	}
	parent, err := kcp.Connect(ctx, kcp.ConfigFor(config, parentPath))
	if err != nil {
		return nil, fmt.Errorf("%w; to create it, %s must exist and be open to you", openErr, parentPath)
	}
	return parent, nil
}

// OpenProvider connects to a workspace in which Landfall is installed.
func OpenProvider(ctx context.Context, config *rest.Config, progress Progress) (*Workspace, error) {
	w, err := Open(ctx, config, progress)
	if err != nil {
		return nil, err
	}
	// The hub's account comes after every export and role, so it stands for them.
	if _, err = w.GetExport(ctx, provider.PlacementExport); err == nil {
		_, err = w.findAccount(ctx, provider.HubNamespace)
	}
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf(`the workspace %s has no Landfall: name the provider workspace with --workspace, or run "landfall install" first`, w.Path)
	}
	return w, err
}

// other connects to another workspace with the same credentials.
func (w *Workspace) other(ctx context.Context, path logicalcluster.Path) (*Workspace, error) {
	return Open(ctx, kcp.ConfigFor(w.Config(), path), w.progressIn(path))
}

func (w *Workspace) progressIn(path logicalcluster.Path) Progress {
	return func(format string, args ...any) { w.Progress("%s: %s", path, fmt.Sprintf(format, args...)) }
}
