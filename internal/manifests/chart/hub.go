package chart

import "github.com/landfall-project/landfall/internal/manifests"

// Hub returns the hub's chart.
func Hub() *Chart {
	hub := manifests.NewHub(manifests.ImageName)
	c := newChart("landfall-hub", "Landfall's hub, which schedules the Placements of kcp workspaces and reports on them")
	c.addWorkload(hub.Deployment, hub.Secret, "landfall install --hub-kubeconfig FILE")
	c.add("service-metrics.yaml", hub.Metrics)

	admission := c.add("service-admission.yaml", hub.Admission)
	c.expose(admission, "spec.type", value{name: "admissionService.type", kind: aString,
		doc: "kcp calls this Service once \"landfall install --admission-url\" names it.\nThe hub ends TLS itself, so a load balancer must pass it through."})
	c.expose(admission, "spec.ports.0.port", value{name: "admissionService.port", kind: anInteger})
	c.expose(admission, "metadata.annotations", value{name: "admissionService.annotations", kind: stringMap})
	c.expose(admission, "spec.loadBalancerSourceRanges", value{name: "admissionService.loadBalancerSourceRanges", kind: stringList})
	return c
}
