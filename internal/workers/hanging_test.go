package workers

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/landfall-project/landfall/internal/fairqueue"
)

func TestAnEditDoesNotWaitForTwentyHangingTenants(t *testing.T) {
	for name, c := range map[string]struct {
		kinds   []string
		objects int
	}{
		"a syncer with few objects": {[]string{"Namespace", "ConfigMap", "Secret", "Service"}, 2},
		"a syncer with many":        {[]string{"Namespace", "ConfigMap", "Secret", "Service"}, 50},
		"a syncer with one kind":    {[]string{"ConfigMap"}, 5},
		"a hub":                     {[]string{""}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				queue := fairqueue.New(16, func(item string) fairqueue.Flow {
					parts := strings.Split(item, "/")
					return fairqueue.Flow{Tenant: parts[0], Kind: parts[1]}
				})
				served := make(chan time.Time)
				pool := New(fmt.Sprint("test-", pools.Add(1)), 16, queue, func(ctx context.Context, item string) (time.Duration, error) {
					if strings.HasPrefix(item, "quiet/") {
						served <- time.Now()
						return 0, nil
					}
					select {
					case <-time.After(30 * time.Second):
					case <-ctx.Done():
					}
					return time.Second, nil
				})
				go pool.Run(t.Context())
				for tenant := range 20 {
					for _, kind := range c.kinds {
						for i := range c.objects {
							queue.AddUrgent(fmt.Sprintf("t%d/%s/%d", tenant, kind, i))
						}
					}
					synctest.Wait()
				}
				// The clock is synctest's, and passes through several rounds of timeouts and retries.
				for start := time.Now(); time.Since(start) < 2*time.Minute; time.Sleep(250 * time.Millisecond) {
					synctest.Wait()
					edited := time.Now()
					queue.AddUrgent("quiet/" + c.kinds[0] + "/1")
					if waited := (<-served).Sub(edited); waited > 0 {
						t.Fatalf("an edit after %v waited for %v", edited.Sub(start), waited)
					}
				}
			})
		})
	}
}
