// Package spine_test follows objects from a workspace to a cluster, and their results back.
package spine_test

import (
	"testing"

	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/test/internal/harness"
)

const east, west = sandbox.East, sandbox.West

func TestMain(m *testing.M) { harness.Main(m, sandbox.Options{}) }
