package daemon

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// A takeover then fits well inside the hub's grace period.
const leaseDuration, renewDeadline, retryPeriod = 15 * time.Second, 10 * time.Second, 2 * time.Second

func newIdentity() string {
	host, _ := os.Hostname() // It is only a hint for people.
	return host + "_" + string(uuid.NewUUID())
}

// lead runs work while this process holds the lease. It gives the lease up only
// after work has returned, and it returns, rather than exits, when it loses it:
// losing kcp for a while is normal.
func lead(ctx context.Context, config *rest.Config, namespace, name, identity string, work func(context.Context) error) error {
	config = rest.CopyConfig(config)
	config.Timeout = renewDeadline / 2
	leases, err := coordinationclient.NewForConfig(config)
	if err != nil {
		return fmt.Errorf("making a client for the lease: %w", err)
	}
	lock := &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: namespace, Name: name},
		Client:     leases,
		LockConfig: resourcelock.ResourceLockConfig{Identity: identity},
	}
	elected := make(chan context.Context, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock:          lock,
		LeaseDuration: leaseDuration,
		RenewDeadline: renewDeadline,
		RetryPeriod:   retryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(term context.Context) { elected <- term },
			OnStoppedLeading: func() {},
		},
	})
	if err != nil {
		return fmt.Errorf("setting up leader election: %w", err)
	}

	campaign, resign := context.WithCancel(context.WithoutCancel(ctx))
	var campaigning sync.WaitGroup
	campaigning.Go(func() { elector.Run(campaign) })
	defer func() {
		resign()
		campaigning.Wait()
		if elector.IsLeader() {
			release(context.WithoutCancel(ctx), lock)
		}
	}()

	select {
	case <-ctx.Done():
		return nil
	case term := <-elected:
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(term, func() {
			cancel()
			log.FromContext(ctx).Info("Lost the lease; standing by")
		})()
		return work(ctx)
	}
}

// release spares the next leader the wait. The elector's own release comes before
// the end of a lost term, so a kcp that hangs would keep the work going past the lease.
func release(ctx context.Context, lock resourcelock.Interface) {
	held, _, err := lock.Get(ctx)
	if err != nil || held.HolderIdentity != lock.Identity() {
		return
	}
	held.HolderIdentity, held.LeaseDurationSeconds = "", 1
	_ = lock.Update(ctx, *held) // If it fails, the lease runs out.
}
