// Package edits_test writes ordinary manifests in the ways that people do, and
// compares each copy with what the cluster makes of the same manifest.
package edits_test

import (
	"testing"

	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/test/internal/harness"
)

const east = sandbox.East

func TestMain(m *testing.M) { harness.Main(m, sandbox.Options{Clusters: []string{east}}) }
