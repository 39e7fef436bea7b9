package setup

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landfall-project/landfall/internal/provider"
)

// Removals names a ConfigMap that lists what commands have removed. It is how a
// command that is run again tells its own work from a mistyped name.
type Removals string

// The lists of removals.
const (
	LeftTargets   Removals = "left-targets"
	revokedGrants Removals = "revoked-grants"
)

func (r Removals) configMap() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: provider.HubNamespace, Name: string(r)}}
}

// NoteRemoval lists a name. It comes before the removal, which can be cut short.
func (w *Workspace) NoteRemoval(ctx context.Context, list Removals, name string) error {
	stored := list.configMap()
	return w.ensure(ctx, stored, func() {
		if stored.Data == nil {
			stored.Data = map[string]string{}
		}
		stored.Data[name] = time.Now().UTC().Format(time.DateOnly)
	})
}

// WasRemoved reports whether a name is listed.
func (w *Workspace) WasRemoved(ctx context.Context, list Removals, name string) (bool, error) {
	stored := list.configMap()
	if err := w.Get(ctx, client.ObjectKeyFromObject(stored), stored); client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("reading the %s: %w", describe(stored), err)
	}
	_, listed := stored.Data[name]
	return listed, nil
}
