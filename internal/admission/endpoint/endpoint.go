// Package endpoint is the hub's admission endpoint. Every replica serves it, so it needs none of the leader's caches.
package endpoint

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	stdlog "log"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	webhook "sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/admission"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/roster"
	"github.com/landfall-project/landfall/internal/shards"
)

// Endpoint answers kcp's webhook calls once Follow has read its settings. The zero Endpoint is ready for use.
type Endpoint struct {
	// settings is nil while install has not set the endpoint up.
	settings atomic.Pointer[admission.Settings]
	topology atomic.Pointer[shards.Topology]
	// replacesLists is true once kcp has said that it does not merge them.
	replacesLists atomic.Bool
	checks        checkGate

	mu sync.Mutex
	// certificate was made from certified, and is replaced at renew.
	certificate *tls.Certificate
	certified   *admission.Settings
	renew       time.Time
}

// Serve serves until stop is called.
func (e *Endpoint) Serve(ctx context.Context, listener net.Listener) (stop func()) {
	mux := http.NewServeMux()
	for hook, handle := range map[admission.Hook]handler{admission.Check: e.check, admission.Merge: e.merge, admission.Offer: offer} {
		mux.Handle("POST /{scope}/{token}/"+string(hook), e.authenticated(hook, handle))
	}
	server := &http.Server{
		Handler: mux, TLSConfig: &tls.Config{GetCertificate: e.getCertificate},
		ReadTimeout: admission.CheckTimeout, WriteTimeout: 2 * admission.CheckTimeout, IdleTimeout: 2 * time.Minute,
		ErrorLog: stdlog.New(io.Discard, "", 0), // Anyone can fail a handshake, and kcp logs its own failures.
	}
	go func() {
		if err := server.ServeTLS(listener, "", ""); !errors.Is(err, http.ErrServerClosed) {
			log.FromContext(ctx).Error(err, "Cannot serve the admission endpoint")
		}
	}()
	return func() { _ = server.Close() }
}

// Follow keeps the settings and the shards up to date until ctx ends. config points at the provider workspace.
func (e *Endpoint) Follow(ctx context.Context, config *rest.Config) {
	start := func(ctx context.Context, c *kcp.Client) (kcp.Work, error) {
		merges, err := c.MergesLists(ctx, workload.GroupVersion)
		if err != nil {
			return nil, err
		}
		e.replacesLists.Store(!merges)
		return func(ctx context.Context) error {
			follower := shards.NewFollower(c, []string{provider.PlacementExport}, func(_ context.Context, topology shards.Topology) { e.topology.Store(&topology) })
			roster.RunAll(ctx, follower, e.watchSettings(ctx, c))
			return nil
		}, nil
	}
	// The hub's own work says why kcp cannot be reached.
	wait.UntilWithContext(ctx, func(ctx context.Context) { _ = kcp.RunAcrossUpgrades(ctx, config, start) }, time.Second)
}

func (e *Endpoint) watchSettings(ctx context.Context, c *kcp.Client) roster.Runner {
	return mirror.New(mirror.Config[admission.Settings]{
		Name:   "secrets/" + admission.SecretName,
		Source: mirror.FromClient(c, &corev1.SecretList{}, provider.HubNamespace).Named(admission.SecretName),
		Convert: func(secret client.Object) *admission.Settings {
			settings, err := admission.Load(secret.(*corev1.Secret))
			if err != nil {
				log.FromContext(ctx).Error(err, "Cannot serve the admission endpoint")
			}
			return settings
		},
		OnChange: func(_ mirror.Key, _, after *admission.Settings) { e.settings.Store(after) },
	})
}

func (e *Endpoint) getCertificate(*tls.ClientHelloInfo) (_ *tls.Certificate, err error) {
	settings, now := e.settings.Load(), time.Now()
	if settings == nil {
		return nil, errors.New("the endpoint is not set up")
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if settings != e.certified || !now.Before(e.renew) {
		e.certificate, e.renew, err = settings.NewCertificate(now)
		e.certified = settings
	}
	return e.certificate, err
}

// call is one of kcp's, with a good token.
type call struct {
	webhook.Request
	settings *admission.Settings
	scope    logicalcluster.Name
}

type handler func(context.Context, call) webhook.Response

// authenticated reads no body until it has seen the token. A workspace's is good for checks only.
func (e *Endpoint) authenticated(hook admission.Hook, handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		settings, scope := e.settings.Load(), logicalcluster.Name(r.PathValue("scope"))
		if settings == nil || !settings.Accepts(scope, r.PathValue("token")) || scope != admission.Everywhere && hook != admission.Check {
			http.NotFound(w, r)
			return
		}
		hook := webhook.Webhook{
			// After a recovered panic the write would be refused. With no answer, kcp lets it through.
			RecoverPanic: new(false),
			Handler: webhook.HandlerFunc(func(ctx context.Context, request webhook.Request) webhook.Response {
				return handle(ctx, call{request, settings, scope})
			}),
		}
		hook.ServeHTTP(w, r)
	}
}
