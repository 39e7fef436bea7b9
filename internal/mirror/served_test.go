package mirror_test

import (
	"errors"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-project/landfall/internal/mirror"
)

func TestFails(t *testing.T) {
	notServed := mirror.State{Err: mirror.CheckServed(&metav1.ListMeta{})}
	for reason, test := range map[string]struct {
		state       mirror.State
		bound, want bool
	}{
		"current":                    {state: mirror.State{Current: true}, bound: true},
		"nothing is bound there yet": {state: notServed},
		"not served, though bound":   {state: notServed, bound: true, want: true},
		"refused":                    {state: mirror.State{Err: errors.New("refused")}, want: true},
		"no answer":                  {want: true},
	} {
		if got := mirror.Fails(test.state, func() bool { return test.bound }); got != test.want {
			t.Errorf("%s: got %t", reason, got)
		}
	}
}
