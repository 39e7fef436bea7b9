package daemon

import (
	"context"
	"errors"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/landfall-project/landfall/internal/kcp"
)

// isRefusal reports whether a server has answered as it would to a wrong kubeconfig.
func isRefusal(err error) bool {
	return errors.Is(err, kcp.ErrNotKCP) || apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err) || apierrors.IsNotFound(err)
}

// kcpIsStarting reports whether kcp says that it is not ready. Until it is, it
// refuses good credentials too, for as long as its start takes.
func (d *Daemon) kcpIsStarting(ctx context.Context) bool {
	configs, err := d.load()
	if err != nil {
		return false
	}
	// The probe is public, and the credentials are what is in doubt.
	config := rest.AnonymousClientConfig(configs[0])
	config.Host, _, _ = strings.Cut(config.Host, "/clusters/")
	config.Timeout = 5 * time.Second
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return false
	}
	err = client.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
	return err != nil && !isRefusal(err)
}
