// Package edits_test writes ordinary manifests in the ways that people do, and
// compares each copy with what the cluster makes of the same manifest.
package edits_test

import (
	"testing"

	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/test/internal/harness"
)

const east = sandbox.East

// defaultIngressClass gives the cluster a value that admission sets on creation alone.
func defaultIngressClass(cluster *harness.Cluster) {
	cluster.Apply(`{apiVersion: networking.k8s.io/v1, kind: IngressClass, spec: {controller: example.com/standard},
  metadata: {name: standard, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}}`)
}

func TestMain(m *testing.M) { harness.Main(m, sandbox.Options{Clusters: []string{east}}) }
