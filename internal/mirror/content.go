package mirror

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
)

// What is here serves a Mirror that keeps more of an object at some times than at others.

// Swap puts another form of the same version in the place of old, and reports
// whether the Mirror still had that. OnChange is not called.
func (m *Mirror[T]) Swap(key Key, old, next *T) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	e := m.scopes[key.Cluster][key.Namespace][key.Name]
	if e.value != old {
		return false
	}
	m.put(&item[T]{key: key, value: next, version: e.version})
	return true
}

// After makes each list wait until ready, for a Convert that reads other Mirrors.
func (s Source) After(ready func() bool) Source {
	list := s.list
	s.list = func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		if err := wait.PollUntilContextCancel(ctx, 5*time.Millisecond, true, func(context.Context) (bool, error) { return ready(), nil }); err != nil {
			return nil, err
		}
		return list(ctx, options)
	}
	return s
}
