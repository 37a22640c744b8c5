package catalog

import "iter"

// Choices turn the paths of a shelf on or off. They are never modified, so their address identifies them.
type Choices struct {
	Enabled map[string]bool
}

// byPath returns the choices, of which a nil Choices has none.
func (c *Choices) byPath() map[string]bool {
	if c == nil {
		return nil
	}
	return c.Enabled
}

// A Selection says which of a shelf's skills an agent has.
// The agent's own choice beats the choice for everyone, whether it turns a skill on or off.
type Selection struct {
	Own       *Choices // may be nil
	Everyone  *Choices // may be nil
	Otherwise bool     // for a path without a choice
}

// Has reports whether the agent has the skill at a path.
func (s Selection) Has(path string) bool {
	if enabled, ok := s.Own.byPath()[path]; ok {
		return enabled
	}
	if enabled, ok := s.Everyone.byPath()[path]; ok {
		return enabled
	}
	return s.Otherwise
}

// Chosen yields the paths that a choice turns on, in no order.
func (s Selection) Chosen() iter.Seq[string] {
	own := s.Own.byPath()
	return func(yield func(string) bool) {
		for path, enabled := range own {
			if enabled && !yield(path) {
				return
			}
		}
		for path, enabled := range s.Everyone.byPath() {
			_, overruled := own[path]
			if enabled && !overruled && !yield(path) {
				return
			}
		}
	}
}
