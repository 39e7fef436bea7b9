// Package targets_test follows Placements across clusters: where they go, how
// they move, and what is left when they or their targets are deleted.
package targets_test

import (
	"testing"

	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

const east, west = sandbox.East, sandbox.West

func TestMain(m *testing.M) { h.Main(m, sandbox.Options{}) }
