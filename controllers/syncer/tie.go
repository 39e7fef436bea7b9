package syncer

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/provider"
)

var errUnconfirmed = errors.New("the cluster is not known to be the SyncTarget's")

// tie keeps a syncer to the cluster that its SyncTarget records, and stops it on any other.
type tie struct {
	kcp    client.Client
	target *workload.SyncTarget
	finder provider.ClusterFinder
	stop   context.CancelCauseFunc
	// confirmed is nil until the target is known to belong to the cluster.
	confirmed atomic.Pointer[provider.Cluster]
}

// check reads the cluster. It asks kcp only about one that is not yet confirmed, so that an outage of kcp fails no watch.
func (t *tie) check(ctx context.Context) error {
	found, err := t.finder.FindOnce(ctx)
	if confirmed := t.confirmed.Load(); err != nil || confirmed != nil && *confirmed == found {
		return err
	}
	if err := t.confirm(ctx, found); err != nil {
		// kcp's error must not pass for the cluster's, nor reach a tenant.
		log.FromContext(ctx).Info("Cannot confirm the cluster", "error", err.Error())
		return errUnconfirmed
	}
	return nil
}

// checkAtStart spares a syncer on the wrong cluster all work. A cluster that does
// not answer is no reason not to start: objects then report why.
func (t *tie) checkAtStart(ctx context.Context, timeout time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	_ = t.check(ctx)
}

// confirm compares a cluster with the target as it is now. A target that has none gets this one.
func (t *tie) confirm(ctx context.Context, found provider.Cluster) error {
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		var stored workload.SyncTarget
		switch err := t.kcp.Get(ctx, client.ObjectKeyFromObject(t.target), &stored); {
		case err != nil:
			return fmt.Errorf("reading the SyncTarget %s: %w", t.target.Name, err)
		case stored.UID != t.target.UID:
			return errTargetGone
		case stored.Status.ClusterUID == "":
			return provider.RecordCluster(ctx, t.kcp, &stored, found)
		default:
			return provider.CheckCluster(&stored, found)
		}
	})
	if err == nil {
		t.confirmed.Store(&found)
	} else if provider.IsWrongCluster(err) {
		t.confirmed.Store(nil)
		t.stop(err)
	}
	return err
}

// guarded returns a config whose every client goes through a tiedTransport.
func (t *tie) guarded(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return tiedTransport{t, next} })
	return config
}

// tiedTransport lets nothing be written before the cluster is confirmed. It also checks
// before each list or watch of all namespaces, since only there can a cache meet
// another server. So none shows a replaced cluster while the next heartbeat is awaited.
type tiedTransport struct {
	tie  *tie
	next http.RoundTripper
}

func (t tiedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	var err error
	switch isRead := request.Method == http.MethodGet; {
	case isRead && !strings.Contains(request.URL.Path, "/namespaces/"):
		// If the cluster refuses the check, its answer to the read itself tells more.
		if err = t.tie.check(request.Context()); errors.As(err, new(apierrors.APIStatus)) {
			err = nil
		}
	case !isRead && t.tie.confirmed.Load() == nil:
		err = t.tie.check(request.Context())
	}
	if err == nil {
		return t.next.RoundTrip(request)
	}
	if request.Body != nil {
		_ = request.Body.Close() // A RoundTripper must, and nothing was read.
	}
	return nil, err
}

// WrappedRoundTripper lets client-go reach the connections.
func (t tiedTransport) WrappedRoundTripper() http.RoundTripper { return t.next }
