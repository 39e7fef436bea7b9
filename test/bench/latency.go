package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

const (
	// maxLanes is how many Placements the samples go round, so that their buckets refill meanwhile.
	maxLanes = 30
	// gap keeps what trails one sample out of the next. Last comes an Event, 250 ms after the record.
	gap          = 280 * time.Millisecond
	landfallName = "landfall"
	// onRecord ends the name of a sample that stops at the record.
	onRecord = "-record"
	// stillGreen names the time for which a Placement is Ready after a bad edit.
	stillGreen = "still-green"
)

// side is Landfall or the floor: the tenants whose probes it serves, in turn.
type side struct {
	name  string
	lanes []*tenant
}

func (b *bench) sides() []side {
	return []side{
		{name: landfallName, lanes: b.main.tenants[:min(maxLanes, len(b.main.tenants))]},
		{name: floorName, lanes: b.host.tenants},
	}
}

// createProbes gives each lane its Deployment, and waits until Landfall has synced them.
func (f *fleet) createProbes(ctx context.Context, lanes []*tenant) error {
	for _, t := range lanes {
		if err := t.createProbe(ctx); err != nil {
			return err
		}
	}
	_, err := f.awaitSynced(ctx)
	return err
}

// startProbes leaves a probe in each lane of both sides, and the floor at work.
func (b *bench) startProbes(ctx context.Context) error {
	if err := b.main.createProbes(ctx, b.sides()[0].lanes); err != nil {
		return err
	}
	for _, s := range b.sides() {
		for _, t := range s.lanes {
			t.watchResults(ctx)
		}
	}
	if err := errors.Join(b.floor.relay(ctx, b.abort), b.idle(ctx)); err != nil {
		return err
	}
	// The first round opens connections and creates the floor's copies and records.
	return b.sample(ctx, "warm-up", len(b.host.tenants), b.sides())
}

func (b *bench) quietLatency(ctx context.Context) error {
	if err := b.sample(ctx, "quiet", b.Samples, b.sides()); err != nil || !b.wants(measureLatency) {
		return err
	}
	for _, edit := range []string{"break", "fix"} {
		b.report.compareSides("quiet", edit+onRecord, 50)
		b.report.compareSides("quiet", edit, 50)
		b.report.compareSides("quiet", edit, 99)
	}
	b.report.compareSides("quiet", stillGreen, 50)
	b.report.compareSides("quiet", stillGreen, 99)
	return nil
}

func (b *bench) noisyLatency(ctx context.Context) error {
	if err := b.clusterLog.skip(); err != nil {
		return err
	}
	if err := b.sample(ctx, "noisy", b.Samples, b.sides()[:1]); err != nil {
		return err
	}
	attempts, err := b.clusterLog.writes()
	if err != nil {
		return err
	}
	if b.report.Writes["noisy-attempts"] = attempts; attempts["patch configmaps"] == 0 {
		return errors.New("no failure was retried while the samples were taken")
	}
	for _, edit := range []string{"break", "fix"} {
		noisy, quiet := b.report.Samples["noisy/landfall/"+edit], b.report.Samples["quiet/landfall/"+edit]
		b.report.compare("noisy-"+edit+"-p99", percentile(noisy, 99), percentile(quiet, 99))
	}
	return nil
}

// sample breaks and fixes probes, count times on each side.
func (b *bench) sample(ctx context.Context, series string, count int, sides []side) error {
	return b.sampleWhile(ctx, series, count, sides, func() bool { return true })
}

// sampleWhile keeps only the samples that begin while wanted is true. It makes the other edits too, to leave no probe broken.
func (b *bench) sampleWhile(ctx context.Context, series string, count int, sides []side, wanted func() bool) error {
	// Each side goes round its own lanes, breaking them all and then fixing them all.
	for step := range 2 * count {
		if err := pause(ctx, sides[0].at(step, count).tenant.untilBucketFull()); err != nil {
			return err
		}
		// Whichever goes first finds colder servers, so chance decides.
		for _, i := range rand.Perm(len(sides)) { //nolint:gosec // No secret depends on it.
			e, keep := sides[i].at(step, count), wanted()
			took, err := e.time(ctx)
			if err != nil {
				return err
			}
			if keep {
				b.report.addSamples(series, sides[i].name, took)
			}
			if err := pause(ctx, gap); err != nil {
				return err
			}
		}
	}
	return nil
}

// edit is a change to a tenant's probe.
type edit struct {
	tenant *tenant
	breaks bool
}

// at returns one of a side's 2*count edits. After the last, no probe is broken.
func (s side) at(step, count int) edit {
	round, within := step/(2*len(s.lanes)), step%(2*len(s.lanes))
	width := min(len(s.lanes), count-round*len(s.lanes))
	return edit{tenant: s.lanes[within%width], breaks: within < width}
}

func (e edit) name() string {
	if e.breaks {
		return "break"
	}
	return "fix"
}

// time runs from before the tenant's write to the events of the tenant's watches that
// show its result. Breaks and fixes alternate, so no earlier status can pass for it.
func (e edit) time(ctx context.Context) (timings, error) {
	// Each fix has a new value, so that it is a real write on the cluster too.
	e.tenant.seconds++
	seconds, failed := e.tenant.seconds, int32(0)
	if e.breaks {
		seconds, failed = -seconds, 1
	}
	expected := map[string]expectation{e.name(): e.tenant.expect(e.tenant.settled(failed))}
	if e.breaks {
		expected[stillGreen] = e.tenant.expect(func(status *scheduling.PlacementStatus) bool {
			return !meta.IsStatusConditionTrue(status.Conditions, scheduling.ConditionReady)
		})
	}
	if records := e.tenant.records; records != nil {
		expected[e.name()+onRecord] = records.expect(e.tenant, func(record *workload.SyncRecord) bool { return (record.Status.Error != nil) == e.breaks })
	}
	return timeUntil(ctx, expected, func() error { return e.tenant.setMinReady(ctx, seconds) })
}
