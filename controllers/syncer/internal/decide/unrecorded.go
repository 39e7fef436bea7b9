package decide

import workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"

// unrecorded is a first copy whose record has been left to the next decision. A record costs
// several times what a copy does, so in a backlog all the copies go first. Until it is
// written the object is pending, and if this is lost the copy is applied once more.
type unrecorded struct {
	revision workload.Revision
	digest   string
	warnings []string
}

// PutsOffRecord reports whether the object must be decided again, once those that wait have been.
func (d Decision) PutsOffRecord() bool { return d.Retry.unrecorded != nil }

func (d Decision) putOffRecord() Decision {
	d.Record, d.Retry.unrecorded = "", &unrecorded{d.Result.Revision, d.Digest, d.Result.Warnings}
	return d
}

// awaitsRecord reports whether the last decision has put the record off, and all is as it was then.
func (d Decision) awaitsRecord() bool {
	last := d.unrecorded
	return last != nil && d.Stored == nil && d.Copy != nil &&
		last.revision == d.Source.Revision && last.revision == d.Copy.Stamp.Revision && last.digest == d.Variant.Digest(d.Copy)
}
