// Package placement makes Landfall's decisions: what an object's revision is,
// which objects a Placement puts on a target, where it goes next, and what its
// status says. It has no client and no clock, so equal input gives equal output.
package placement
