package fairqueue

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
)

func startAll(q *Queue[string]) (started []string) {
	for item, found := q.tryGet(); found; item, found = q.tryGet() {
		started = append(started, item)
	}
	return started
}

func turnSlow() {
	time.Sleep(slowAfter)
	synctest.Wait()
}

func TestHowMuchHangingWorkRuns(t *testing.T) {
	type running struct {
		AtFirst, InTheEnd int
		// Others is how many of another tenant's burst of twenty then start.
		Others int
	}
	for name, c := range map[string]struct {
		tenants, kinds, items, tenantLimit int
		priority                           priority
		want                               running
	}{
		"one kind of one tenant":     {1, 1, 50, 0, urgent, running{4, 16, 4}},
		"one tenant":                 {1, 5, 20, 0, urgent, running{8, 32, 4}},
		"one kind's retries":         {1, 1, 20, 0, background, running{2, 8, 4}},
		"one tenant's retries":       {1, 5, 20, 0, background, running{8, 16, 4}},
		"a lower limit":              {1, 5, 20, 1, urgent, running{1, 1, 1}},
		"a higher limit":             {1, 5, 20, 48, urgent, running{8, 48, 4}},
		"twenty tenants":             {20, 5, 20, 0, urgent, running{16, 80, 4}},
		"a first sync of one kind":   {100, 1, 100, 0, urgent, running{12, 108, 4}},
		"many tenants' edits":        {200, 1, 1, 0, urgent, running{48, 200, 1}},
		"many tenants' retries":      {100, 1, 1, 0, background, running{32, 100, 4}},
		"more tenants than capacity": {300, 2, 1, 0, urgent, running{64, 256, 0}},
	} {
		synctest.Test(t, func(t *testing.T) {
			q := newQueue(16)
			q.SetTenantLimit(c.tenantLimit)
			for i := range c.tenants * c.kinds * c.items {
				q.add(fmt.Sprintf("t%d/k%d/%d", i%c.tenants, (i/c.tenants+i%c.tenants)%c.kinds, i), c.priority)
			}
			got := running{AtFirst: len(startAll(q))}
			for range 20 {
				turnSlow()
				startAll(q)
			}
			got.InTheEnd = len(q.running)
			for i := range 20 {
				q.AddUrgent(fmt.Sprint("other/k0/", i))
			}
			got.Others = len(startAll(q))
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("%s (-want +got):\n%s", name, diff)
			}
		})
	}
}

func TestATenantIsHeldFromItsLimitUntilNothingWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue(16)
		q.SetTenantLimit(4)
		expect := func(step string, want ...string) {
			t.Helper()
			if diff := cmp.Diff(want, q.Held()); diff != "" {
				t.Errorf("%s (-want +got):\n%s", step, diff)
			}
		}
		for _, item := range []string{"a/k/1", "a/k/2", "a/k/3", "b/k/1", "b/k/2"} {
			q.AddUrgent(item)
		}
		startAll(q)
		expect("a backlog behind fresh passes")
		turnSlow()
		expect("behind slow ones", "a")
		q.Done("a/k/1")
		q.Done("a/k/2")
		expect("between two waves", "a")
		startAll(q)
		expect("all have started")
	})
}

func TestAnIdleTenantStartsAtOnceWhateverTwentyOthersDo(t *testing.T) {
	for seed := range uint64(30) {
		synctest.Test(t, func(t *testing.T) {
			random, q := rand.New(rand.NewPCG(seed, 0)), newQueue(16)
			var running []string
			for step := range 200 {
				switch random.IntN(4) {
				case 0:
					turnSlow()
				case 1:
					for range random.IntN(len(running)/4 + 1) {
						i := random.IntN(len(running))
						q.Done(running[i])
						running = slices.Delete(running, i, i+1)
					}
				default:
					tenant, p := random.IntN(20), priority(random.IntN(2))
					for range random.IntN(30) {
						q.add(fmt.Sprintf("t%d/k%d/%d", tenant, random.IntN(4), random.IntN(20)), p)
					}
				}
				running = append(running, startAll(q)...)
				byTenant := map[string]int{}
				for _, item := range running {
					tenant := q.flowOf(item).Tenant
					if byTenant[tenant]++; byTenant[tenant] > 32 {
						t.Fatalf("seed %d, step %d: %s is past its limit", seed, step, tenant)
					}
				}
				q.add("quiet/k0/1", priority(random.IntN(2)))
				if item, _ := q.tryGet(); item != "quiet/k0/1" {
					t.Fatalf("seed %d, step %d: the next is %q, beside %v", seed, step, item, byTenant)
				}
				q.Done("quiet/k0/1")
			}
			for _, item := range running {
				q.Done(item)
			}
			if len(q.load.running) != 0 {
				t.Fatalf("seed %d: the load is %v with nothing running", seed, q.load.running)
			}
		})
	}
}
