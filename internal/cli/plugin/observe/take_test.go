package observe

import (
	"errors"
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
	"github.com/landfall-project/landfall/internal/mirror"
)

func TestTakeTrustsOnlyRunningWatches(t *testing.T) {
	var (
		running   = mirror.State{Listed: true, Current: true}
		forbidden = mirror.State{Listed: true, Err: apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no"))}
		away      = mirror.State{Listed: true, Err: errors.New("refused")}
	)
	for reason, c := range map[string]struct {
		states    []mirror.State
		essential bool
		want      string
	}{
		"no answer yet":          {[]mirror.State{{}}, false, errStarting.Error()},
		"listed, not watching":   {[]mirror.State{{Listed: true}}, false, errStarting.Error()},
		"running":                {[]mirror.State{running}, false, `forbidden [], behind ""`},
		"never allowed":          {[]mirror.State{forbidden}, false, `forbidden [things], behind ""`},
		"never allowed, needed":  {[]mirror.State{forbidden}, true, "watching things: forbidden: no"},
		"rights lost on the way": {[]mirror.State{running, forbidden}, false, `forbidden [], behind "cannot watch things: forbidden: no"`},
		"connection lost":        {[]mirror.State{running, away}, false, `forbidden [], behind "cannot watch things: refused"`},
		"connection back":        {[]mirror.State{running, away, running}, false, `forbidden [], behind ""`},
		"credentials expired":    {[]mirror.State{running, {Err: apierrors.NewUnauthorized("expired")}}, false, "watching things: expired"},
	} {
		o := &Observer{feeds: []feed{{resource: "things", fill: func(*snapshot.Snapshot) {}}}}
		if !c.essential {
			o.feeds[0].forbidden = func(s *snapshot.Snapshot) bool {
				s.Forbidden = append(s.Forbidden, "things")
				return true
			}
		}
		var got string
		for _, state := range c.states {
			o.feeds[0].state = func() mirror.State { return state }
			if s, err := o.take(); err != nil {
				got = err.Error()
			} else {
				got = fmt.Sprintf("forbidden %v, behind %q", s.Forbidden, s.Behind)
			}
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", reason, got, c.want)
		}
	}
}
