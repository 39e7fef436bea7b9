package chart

import (
	"fmt"

	"github.com/landfall-project/landfall/internal/manifests"
)

// Syncer returns the chart of a syncer.
func Syncer() *Chart {
	const (
		// someTarget marks the places where the objects name their target.
		someTarget = "TARGET"
		advice     = "pass --values FILE with what 'landfall join NAME --output values' printed"
	)
	syncer := manifests.NewSyncer(manifests.SyncerValues{Target: someTarget}, manifests.ImageName, nil)
	c := newChart("landfall-syncer", "Landfall's syncer, which runs the workloads of kcp workspaces on this cluster")
	target := c.declare(value{name: "target", kind: aString,
		doc: "The SyncTarget's name, and the syncer's rights on this cluster.\n\"landfall join NAME --output values\" prints both."})
	rules := c.declare(value{name: "rules", kind: objectList})

	c.addWorkload(syncer.Deployment, syncer.Secret, "landfall join NAME --syncer-kubeconfig FILE")
	c.add("serviceaccount.yaml", syncer.ServiceAccount)
	// To "required", an empty list is a value and an empty string is none.
	c.add("clusterrole.yaml", syncer.Role).swap("rules", optional(fmt.Sprintf(`required %q (%s | default "")`, advice, rules)))
	c.add("clusterrolebinding.yaml", syncer.Binding).swap("subjects.0.namespace", releaseNamespace)
	for _, t := range c.templates {
		t.replaceText(someTarget, text(fmt.Sprintf("required %q %s", advice, target)))
		t.replaceText(manifests.SyncerNamespace(someTarget), text(fmt.Sprintf("printf %q %s", manifests.SyncerNamespace("%s"), target)))
	}
	return c
}
