package placement_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/landfall-project/landfall/placement"
)

func TestSample(t *testing.T) {
	first, second := object("ConfigMap", "a", "first"), object("ConfigMap", "a", "second")
	for name, c := range map[string]struct {
		change func(*placement.Ledger)
		want   *placement.Sample
	}{
		"all reported": {
			change: func(*placement.Ledger) {},
			want:   &placement.Sample{Object: first, Revision: revision(1)},
		},
		"no record": {
			change: func(l *placement.Ledger) { l.SetRecord(second, "east", nil) },
			want:   &placement.Sample{Object: second, Revision: revision(1), Unreported: true},
		},
		"a record of an older revision": {
			change: func(l *placement.Ledger) { l.SetObject(second, revision(2)) },
			want:   &placement.Sample{Object: second, Revision: revision(2), Unreported: true},
		},
		"the namespace before what waits for it": {
			change: func(l *placement.Ledger) {
				l.SetRecord(first, "east", nil)
				l.SetRecord(namespaceObject("a"), "east", nil)
			},
			want: &placement.Sample{Object: namespaceObject("a"), Revision: revision(1), Unreported: true},
		},
		"an empty namespace": {
			change: func(l *placement.Ledger) { l.SetObject(first, ""); l.SetObject(second, "") },
			want:   &placement.Sample{Object: namespaceObject("a"), Revision: revision(1)},
		},
		"nothing selected": {change: func(l *placement.Ledger) { l.SetNamespace("a", nil) }},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld("east")
			selectTeam(w.place("default"), "a")
			selectTeam(w.place("other"), "b")
			w.plan()
			w.namespace("a", "east")
			w.namespace("b") // It has no record, and is another Placement's.
			w.ledger.SetObject(first, revision(1))
			w.ledger.SetObject(second, revision(1))
			w.ledger.SetRecord(first, "east", synced(1))
			w.ledger.SetRecord(second, "east", failed(1, "Invalid"))
			c.change(&w.ledger)
			if diff := cmp.Diff(c.want, w.ledger.Sample(placement.NewRoutes(w.placements), "default", "east")); diff != "" {
				t.Error(diff)
			}
		})
	}
}
