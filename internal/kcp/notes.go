package kcp

import "github.com/kcp-dev/logicalcluster/v3"

const (
	placementsAnnotation = "workload.kcp.io/placements"
	pathAnnotation       = "workload.kcp.io/workspace-path"
	// maxPathBytes bounds what a tenant can put in each line of a syncer's log.
	maxPathBytes = 512
)

// Notes are what the hub tells a syncer on its target's binding. Each is empty until a hub has written it.
type Notes struct {
	// Placements is the hub's digest of the Placements that list the target.
	Placements string
	// WorkspacePath is for logs alone: a tenant can change it, until the hub changes it back.
	WorkspacePath logicalcluster.Path
}

// notable returns a path that can be a note, and otherwise the empty one.
func notable(path logicalcluster.Path) logicalcluster.Path {
	if len(path.String()) > maxPathBytes || !path.IsValid() {
		return logicalcluster.Path{}
	}
	return path
}

// addTo leaves out the notes that are empty, so a patch keeps those as they are.
func (n Notes) addTo(annotations map[string]string) map[string]string {
	if n.Placements != "" {
		annotations[placementsAnnotation] = n.Placements
	}
	if path := notable(n.WorkspacePath); !path.Empty() {
		annotations[pathAnnotation] = path.String()
	}
	return annotations
}

// HasNotes reports whether SetNotes would leave the binding as it is.
func (b *Binding) HasNotes(notes Notes) bool {
	path := notable(notes.WorkspacePath)
	return (notes.Placements == "" || notes.Placements == b.Placements) && (path.Empty() || path == b.WorkspacePath)
}
