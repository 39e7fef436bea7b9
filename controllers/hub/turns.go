package hub

// turns is how the moves of all workspaces stand, as one of them sees it.
type turns struct {
	// all and own count the moves under way.
	all, own int
	// waiting counts the workspaces that have a move queued, and none under way.
	waiting int
}

// moveLimits are the operator's caps on moves at once.
type moveLimits struct{ all, perWorkspace int }

// allow reports whether the workspace may start a move. It gets a second
// turn only if that leaves one for each workspace that waits for its first.
func (l moveLimits) allow(t turns) bool {
	if t.own == 0 {
		return t.all < l.all
	}
	return t.own < l.perWorkspace && t.all+t.waiting < l.all
}
