package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// syncer keeps nothing between passes, so it can be killed at any point.
type syncer struct {
	target, export string
	files          files
	http           *http.Client
	providerURL    string
	provider       client.Client
}

func newSyncer(config *rest.Config, target, export string, files files) (s *syncer, err error) {
	s = &syncer{target: target, export: export, files: files, providerURL: config.Host}
	config.Timeout = 30 * time.Second
	if s.http, err = rest.HTTPClientFor(config); err != nil {
		return nil, err
	}
	s.provider, err = s.connect(config.Host)
	return s, err
}

// heartbeat tells the hub that the target works, and which kinds it takes.
func (s *syncer) heartbeat(ctx context.Context) error {
	// Silence is how a syncer says that it cannot reach its cluster.
	if err := s.files.probe(); err != nil {
		return err
	}
	// A merge patch leaves alone the rest of the status, which is the hub's.
	patch, err := json.Marshal(map[string]workload.SyncTargetStatus{"status": {
		LastSyncerHeartbeatTime: new(metav1.Now()),
		SyncedResources: []workload.SyncedResource{{
			GroupResource: workload.GroupResource{Resource: configMaps.Resource},
			Versions:      []string{configMaps.Version},
			State:         workload.ResourceAccepted,
		}},
	}})
	if err != nil {
		return err
	}
	target := &workload.SyncTarget{ObjectMeta: metav1.ObjectMeta{Name: s.target}}
	return s.provider.Status().Patch(ctx, target, client.RawPatch(types.MergePatchType, patch))
}

// pass syncs every workspace. One that fails does not hold up the others.
func (s *syncer) pass(ctx context.Context) error {
	var target workload.SyncTarget
	if err := s.provider.Get(ctx, client.ObjectKey{Name: s.target}, &target); err != nil || target.Spec.Paused {
		return err
	}
	errs := []error{s.removeDeparted(ctx)}
	urls, kinds, err := s.readExport(ctx)
	errs = append(errs, err)
	for _, url := range urls {
		var bindings struct{ Items []binding }
		// A shard with no binding can answer 404.
		errs = append(errs, client.IgnoreNotFound(s.get(ctx, url+"/clusters/*", kcpAPI+"apibindings", &bindings)))
		for _, b := range bindings.Items {
			if b.Metadata.Name != s.export || !b.inForce() {
				continue
			}
			name := b.Metadata.Annotations["kcp.io/cluster"]
			w := workspace{syncer: s, name: name, url: url + "/clusters/" + name, binding: b}
			if err := w.sync(ctx, workload.TargetReference{Name: target.Name, UID: target.UID}, kinds); err != nil {
				errs = append(errs, fmt.Errorf("syncing the workspace %s: %w", name, err))
			}
		}
	}
	return errors.Join(errs...)
}

// removeDeparted acts on the hub's notice that a workspace has left. The binding
// may be gone by then, and a missing binding alone is no evidence for a delete.
func (s *syncer) removeDeparted(ctx context.Context) error {
	var departures corev1.ConfigMapList
	errs := []error{s.provider.List(ctx, &departures, client.InNamespace(s.export))}
	for _, departure := range departures.Items {
		if name, found := strings.CutPrefix(departure.Name, "departure-"); found {
			err := s.files.root.RemoveAll(name)
			if err == nil {
				err = s.provider.Delete(ctx, &departure, client.Preconditions{ResourceVersion: &departure.ResourceVersion})
			}
			errs = append(errs, client.IgnoreNotFound(err))
		}
	}
	return errors.Join(errs...)
}
