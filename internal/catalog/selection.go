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

// For returns the choice for a path, and whether there is one. A nil Choices has none.
func (c *Choices) For(path string) (enabled, isChosen bool) {
	enabled, isChosen = c.byPath()[path]
	return enabled, isChosen
}

// A Selection says which of a shelf's skills an agent has.
// The agent's own choice beats its groups', which beats the choice for everyone, whether it turns a skill on or off.
type Selection struct {
	Own       *Choices // may be nil
	Groups    *Choices // what the agent's groups say together; may be nil
	Everyone  *Choices // may be nil
	Otherwise bool     // for a path without a choice
	Member    Member   // decides between the versions of a skill with a rollout
}

// Has reports whether the agent has the skill at a path.
func (s Selection) Has(path string) bool {
	if enabled, ok := s.Own.byPath()[path]; ok {
		return enabled
	}
	if enabled, ok := s.Groups.byPath()[path]; ok {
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
	groups := s.Groups.byPath()
	return func(yield func(string) bool) {
		for path, enabled := range own {
			if enabled && !yield(path) {
				return
			}
		}
		for path, enabled := range groups {
			_, overruled := own[path]
			if enabled && !overruled && !yield(path) {
				return
			}
		}
		for path, enabled := range s.Everyone.byPath() {
			_, byOwn := own[path]
			_, byGroups := groups[path]
			if enabled && !byOwn && !byGroups && !yield(path) {
				return
			}
		}
	}
}

// Particular yields each path on which the agent's own choice or its groups' decides, with that choice, in no order.
func (s Selection) Particular() iter.Seq2[string, bool] {
	own := s.Own.byPath()
	return func(yield func(string, bool) bool) {
		for path, enabled := range own {
			if !yield(path, enabled) {
				return
			}
		}
		for path, enabled := range s.Groups.byPath() {
			if _, overruled := own[path]; !overruled && !yield(path, enabled) {
				return
			}
		}
	}
}
