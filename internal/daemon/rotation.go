package daemon

import (
	"context"
	"crypto/sha256"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/landfall-project/landfall/internal/kubeconfig"
)

// Polling the content also follows the swap of links by which a mounted Secret changes.
const rotationPoll = 2 * time.Second

// fingerprint covers the kubeconfigs and the files that they name. A pod's own
// token is none of those: client-go reloads it.
func (d *Daemon) fingerprint() string {
	hash := sha256.New()
	for _, path := range d.Kubeconfigs {
		if path == "" {
			continue
		}
		for _, file := range kubeconfig.Files(path) {
			content, _ := os.ReadFile(file) // A missing file differs from what it held.
			hash.Write(content)
		}
	}
	return string(hash.Sum(nil))
}

// awaitRotation returns when there are other credentials that can be loaded, or when ctx ends.
func (d *Daemon) awaitRotation(ctx context.Context, inUse string) {
	seen := inUse
	_ = wait.PollUntilContextCancel(ctx, rotationPoll, false, func(ctx context.Context) (bool, error) {
		now := d.fingerprint()
		if now == seen {
			return false, nil
		}
		seen = now
		if _, err := d.load(); err != nil {
			log.FromContext(ctx).Info("Keeping the credentials in use; the new ones cannot be read", "error", err.Error())
			return false, nil
		}
		log.FromContext(ctx).Info("Credentials have changed; reconnecting")
		return true, nil
	})
}
