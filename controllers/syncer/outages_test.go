package syncer

import (
	"errors"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
)

func TestWatchesFail(t *testing.T) {
	var (
		current   = mirror.State{Current: true}
		refused   = mirror.State{Err: errors.New("refused")}
		notServed = mirror.State{Err: mirror.CheckServed(&metav1.ListMeta{})}
	)
	for reason, test := range map[string]struct {
		bindings, placements mirror.State
		granted, want        bool
	}{
		"all is well":                      {bindings: current, placements: current, granted: true},
		"nothing is bound there yet":       {bindings: current, placements: notServed},
		"nothing at all is served there":   {bindings: notServed, placements: notServed},
		"not served, though it is granted": {bindings: current, placements: notServed, granted: true, want: true},
		"a watch is refused":               {bindings: current, placements: refused, want: true},
		"a watch gets no answer":           {bindings: current, want: true},
		"the bindings are refused":         {bindings: refused, placements: current, want: true},
	} {
		watches := map[schema.GroupResource]mirror.State{provider.Placements: test.placements}
		if got := watchesFail(test.bindings, watches, func(schema.GroupResource) bool { return test.granted }); got != test.want {
			t.Errorf("%s: got %t", reason, got)
		}
	}
}
