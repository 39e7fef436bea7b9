// Package upgrade_test follows "Upgrade Landfall" on the operator's page, from the
// binaries of each past release to those of the checkout.
package upgrade_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/sandbox/binaries"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func TestUpgradeDisturbsNothing(t *testing.T) {
	log.SetLogger(logr.Discard())
	for _, release := range binaries.Releases() {
		t.Run(release.String(), func(t *testing.T) { upgradeFrom(t, release) })
	}
}

func upgradeFrom(t *testing.T, release binaries.Release) {
	s := install(t, release)
	s.startExampleSyncer()
	shop := s.openShop()
	before, history, earlierWrites := s.snapshot(shop), shop.Watch(sandbox.DefaultPlacement), len(s.writes())

	t.Log("The new install runs under the release's hub and syncer.")
	h.Check(t, s.operator.Upgrade(t.Context()))
	s.expectUnchanged(shop, before)
	h.Check(t, h.Says(s.plugin(shop, binaries.Checkout, 2, "locations", "--timeout=1s"), "no answer from the hub"))

	t.Log("The new hub works with the release's syncer.")
	s.replaceHub()
	s.expectUnchanged(shop, before)
	h.Check(t, h.Says(s.plugin(shop, binaries.Checkout, 1, "logs", "deployment/web"), "NotSupported", "the syncer of east answers no LogRequest"))
	h.Check(t, h.Says(s.plugin(shop, binaries.Checkout, 0, "locations", "--timeout=45s"), "region=east"))

	t.Log("The new join imports the schemas under the release's syncer.")
	target := s.joinAgain(east)
	s.joinAgain(files)
	s.expectUnchanged(shop, before)

	t.Log("The new syncer takes over.")
	s.replaceSyncer(target)
	s.expectUnchanged(shop, before)
	s.expectPodsAndLogs(shop)
	if labels := s.cluster.Get(shop.Copy(east, h.Namespace("default"))).GetLabels(); !slices.ContainsFunc(slices.Collect(maps.Keys(labels)), isForSelectors) {
		t.Errorf("the namespace has not got the labels for selectors: %v", labels)
	}

	t.Log("Both plugins, and the release's example syncer, work with the new hub.")
	s.expectPluginWorks(shop, release)
	s.expectPluginWorks(shop, binaries.Checkout)
	s.expectExampleSyncerWorks()

	t.Log("The same manifests and a new label restart nothing.")
	s.expectReapplyRestartsNothing(shop, before)

	t.Log("Edits sync, and then writes come to rest.")
	s.expectEditsSync(shop, before)
	writes := s.writes()
	expectSame(t, "the workspace is still written to", shop.Versions(web, db, seed), shop.AwaitRest(web, db, seed))
	expectSame(t, "the cluster is still written to", writes, s.writes())

	// A second run of the Job with a TTL would have left no trace but this.
	isOfSeed := func(write string) bool { return strings.Contains(write, " jobs "+seed.Name+":") }
	if earlier, later := writes[:earlierWrites], writes[earlierWrites:]; !slices.ContainsFunc(earlier, isOfSeed) || slices.ContainsFunc(later, isOfSeed) {
		t.Errorf("%s should be written before the upgrade only.\nBefore: %q\nAfter: %q", seed, earlier, later)
	}
	for _, update := range history.Updates() {
		h.Check(t, h.Roles(east+"=Active")(update))
	}
}
