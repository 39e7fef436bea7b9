package decide

import (
	"strconv"

	"k8s.io/utils/ptr"

	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/digest"
)

// Variant is what, beside the source, decides what is applied.
type Variant struct {
	// Revised makes every object go again, in case it was read before the syncer heard of a new schema.
	Revised bool
	// Autoscaled leaves replicas to an autoscaler.
	Autoscaled bool
	// HoldTTL keeps a Job's TTL off the cluster until its end is stored in kcp.
	// Otherwise the Job could end and go unseen, and be run again.
	HoldTTL bool
	// Standby suspends a CronJob that another target still runs. The copy itself says so, and Digest need not.
	Standby bool
	// SelectsNamespaces has its selectors translated. Release 230b740 applied them as they were.
	SelectsNamespaces bool
}

// Digest is a record's appliedDigest. Its inputs are stored: with others, an upgrade would apply every object again.
func (v Variant) Digest(c *Copy) string {
	parts := []string{c.Fields, strconv.FormatBool(v.Autoscaled), strconv.FormatBool(v.HoldTTL), strconv.FormatBool(v.Revised)}
	if v.SelectsNamespaces {
		parts = append(parts, "selectors")
	}
	return digest.Of(13, parts...)
}

// variantOf is not known for a copy with replicas while the cluster's autoscalers are not.
func variantOf(in ObjectInput, d Decision) (v Variant, known bool) {
	v.Revised, v.Standby, v.SelectsNamespaces = in.Kind.Revised, d.Copy != nil && d.Copy.Standby, d.Source.SelectsNamespaces
	if in.Kind.GroupKind() == copies.JobKind {
		v.HoldTTL = !isFinished(d.Previous().Health) || (in.Namespace.WritesStatus || !in.Namespace.Active) && d.Source.Finished == nil
	}
	// An autoscaler is idle at 0, so it would never take over from the syncer there.
	if d.Copy == nil || d.Copy.Replicas == nil || *d.Copy.Replicas == (Replicas{Count: 0, Applied: true}) {
		return v, true
	}
	v.Autoscaled, known = in.Autoscaled.Get()
	return v, known || NotServed(in.Autoscaled.State()) && d.Copy.Replicas.Applied // A starting API server answers 404 too.
}

// Scale says what to apply as spec.replicas. The zero Scale is what the source says.
type Scale struct {
	// Omit leaves the field to its autoscaler.
	Omit bool
	// Replicas, if set, replaces the source's.
	Replicas *int64
	// IfVersion, if set, is the resource version that the copy must still have.
	IfVersion string
}

func scaleOf(in ObjectInput, d Decision) (_ Scale, known bool) {
	asked := d.Source.Replicas
	stops := asked != nil && *asked == 0
	switch {
	case d.Copy == nil && !stops && d.Source.Running > ptr.Deref(asked, 0):
		// After a move, a new copy would otherwise take over the load with too few.
		// The autoscaler's own copy may not be there yet.
		autoscaled, known := in.SourceAutoscaled.Get()
		if autoscaled {
			return Scale{Replicas: &d.Source.Running}, true
		}
		return Scale{}, known
	case !d.Variant.Autoscaled:
		return Scale{}, true
	case d.Copy.Stamp.Revision != d.Source.Revision && asked != nil && (stops || d.Copy.Replicas.Count == 0):
		return Scale{}, true // An edit to or from 0 is what stops and starts an autoscaler.
	case d.Copy.Replicas.Applied:
		// To let go of a field that nothing else owns yet would reset it.
		return Scale{Replicas: &d.Copy.Replicas.Count, IfVersion: d.Copy.Version}, true
	default:
		return Scale{Omit: true}, true
	}
}
