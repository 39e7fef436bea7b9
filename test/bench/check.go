package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/sandbox/binaries"
)

const (
	checkingName   = "checking"
	checkedObjects = 100
	// checkShare is how many samples of latency there are to one of a check.
	checkShare = 10
	// warmUpPairs are left out of each series.
	warmUpPairs = 2
)

// checkedKinds each take a name, and then some data or an image.
var checkedKinds = []struct {
	resource schema.GroupVersionResource
	manifest string
}{
	{deployments, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s},
  spec: {selector: {matchLabels: {app: %[1]s}}, template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: app, image: "app:%.20[2]s"}]}}}}`},
	{configMaps, `{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {data: "%s"}}`},
	{corev1.SchemeGroupVersion.WithResource("secrets"), `{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {data: "%s"}}`},
	{corev1.SchemeGroupVersion.WithResource("services"), `{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {selector: {app: "a%.20s"}, ports: [{port: 80}]}}`},
}

// checkedObject returns a new edition of the nth object. The kinds take turns.
func (b *bench) checkedObject(n int) (object *unstructured.Unstructured, manifest string, err error) {
	object, manifest = &unstructured.Unstructured{}, fmt.Sprintf(checkedKinds[n%len(checkedKinds)].manifest, objectName(n), data(b.ObjectBytes)["data"])
	return object, manifest, yaml.Unmarshal([]byte(manifest), &object.Object)
}

func (b *bench) createChecking(ctx context.Context) error {
	for _, f := range b.fleets() {
		f.stop()
	}
	if err := errors.Join(b.createFleet(ctx, &b.checking, checkingName, 1), b.createFleet(ctx, &b.unchecked, "unchecked", 1)); err != nil {
		return err
	}
	if err := errors.Join(b.checking.start(), b.unchecked.start()); err != nil {
		return err
	}
	return errors.Join(b.checking.tenants[0].sweep(ctx), b.unchecked.tenants[0].sweep(ctx), b.idle(ctx))
}

// checks compares the whole command with a client that is already connected, and dry-runs the objects in turn as kubectl does.
func (b *bench) checks(ctx context.Context) error {
	f := b.checking
	account, err := b.kcp.Account(sandbox.TenantUser(0), f.tenants[0].path)
	if err != nil {
		return err
	}
	cluster, copied, err := b.clusterOf(ctx, f)
	if err != nil {
		return err
	}
	objects, manifests := make([]*unstructured.Unstructured, checkedObjects), make([]string, checkedObjects)
	for i := range objects {
		if objects[i], manifests[i], err = b.checkedObject(i); err != nil {
			return err
		}
	}
	path := f.group.Path("manifests.yaml")
	if err := os.WriteFile(path, []byte("---\n"+strings.Join(manifests, "\n---\n")), 0o600); err != nil {
		return err
	}
	return b.comparePairs(ctx, "check", max(b.Samples/checkShare, 1), func() error {
		printed, err := account.Run(ctx, binaries.Checkout, binaries.Plugin, "check", "--filename", path)
		if want := fmt.Sprintf("%d/%[1]d accepted", checkedObjects); err != nil || !strings.Contains(printed, want) {
			return errors.Join(fmt.Errorf("the check has printed %s", printed), err)
		}
		return nil
	}, func() (err error) {
		options := metav1.ApplyOptions{FieldManager: floorName, Force: true, DryRun: []string{metav1.DryRunAll}}
		for i := 0; i < len(objects) && err == nil; i++ {
			_, err = cluster.Resource(checkedKinds[i%len(checkedKinds)].resource).Namespace(copied).Apply(ctx, objects[i].GetName(), objects[i], options)
		}
		return err
	})
}

// clusterOf returns a client with the syncer's rights, and the copy of the tenant's namespace. That gets the account which a controller would give it.
func (b *bench) clusterOf(ctx context.Context, f *fleet) (_ dynamic.Interface, copied string, err error) {
	operator, err := kcp.Connect(ctx, f.provider.Operator.Config)
	if err != nil {
		return nil, "", err
	}
	var target workload.SyncTarget
	if err := operator.Get(ctx, client.ObjectKey{Name: f.target.Name}, &target); err != nil {
		return nil, "", err
	}
	copied = copies.OwnerOf(logicalcluster.From(&target), target.Name).Namespace(copies.Origin{Workspace: f.tenants[0].cluster, Namespace: namespace})
	if err := b.cluster.Admin.Apply(ctx, fmt.Sprintf("---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: %s}}", copied)); err != nil {
		return nil, "", err
	}
	config, err := clientcmd.BuildConfigFromFlags("", f.target.ClusterKubeconfig)
	if err != nil {
		return nil, "", err
	}
	config.QPS = -1
	cluster, err := dynamic.NewForConfig(config)
	return cluster, copied, err
}

// endpointCost compares real applies in two installations. The objects are skipped, so that no sync runs beside a sample.
func (b *bench) endpointCost(ctx context.Context) error {
	for n, id := range []string{"endpoint-bound", "endpoint-native"} {
		apply := func(f *fleet, skip string, dryRun ...string) func() error {
			return func() error {
				object, _, err := b.checkedObject(n)
				if err == nil {
					object.SetAnnotations(map[string]string{workload.SkipAnnotation: skip})
					_, err = f.tenants[0].client.Dynamic.Resource(checkedKinds[n].resource).Namespace(namespace).
						Apply(ctx, object.GetName(), object, metav1.ApplyOptions{FieldManager: floorName, Force: true, DryRun: dryRun})
				}
				return err
			}
		}
		// An endpoint that kcp never calls would cost nothing either.
		if _, err := b.clusterLog.list(); err != nil {
			return err
		}
		if err := apply(b.checking, "false", metav1.DryRunAll)(); err != nil {
			return err
		}
		if seen, err := b.clusterLog.list(); err != nil || len(seen) == 0 {
			return errors.Join(errors.New("a dry run has not reached the cluster"), err)
		}
		if err := b.comparePairs(ctx, id, b.Samples, apply(b.checking, "true"), apply(b.unchecked, "true")); err != nil {
			return err
		}
	}
	return nil
}

// comparePairs times two calls in pairs, in random order, and enters their medians.
func (b *bench) comparePairs(ctx context.Context, id string, count int, landfall, baseline func() error) error {
	series, calls := [2]string{id + "/landfall", id + "/baseline"}, [2]func() error{landfall, baseline}
	for pair := range warmUpPairs + count {
		for _, side := range rand.Perm(len(calls)) {
			started := time.Now()
			if err := calls[side](); err != nil {
				return err
			}
			if took := milliseconds(time.Since(started)); pair >= warmUpPairs {
				b.report.Samples[series[side]] = append(b.report.Samples[series[side]], took)
			}
			if err := pause(ctx, 20*time.Millisecond); err != nil { // Watches of the write go by.
				return err
			}
		}
	}
	b.report.compare(id, percentile(b.report.Samples[series[0]], 50), percentile(b.report.Samples[series[1]], 50))
	return nil
}
