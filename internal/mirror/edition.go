package mirror

import "math/rand/v2"

// Edition stands for a Mirror's content. While it is the same, so is whatever was derived from that.
type Edition uint64

// newEdition is random, so that a Mirror which replaces another has none of its editions.
func newEdition() Edition { return Edition(rand.Uint64()) }

// Edition is zero for a Mirror that is nil or has never held anything.
func (m *Mirror[T]) Edition() Edition {
	if m == nil {
		return 0
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.edition
}
