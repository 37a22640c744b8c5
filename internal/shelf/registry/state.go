package registry

import (
	"maps"
	"slices"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/shelf/recall"
	"github.com/knack/knack/internal/storage/store"
)

// A State is the database at one revision. It is never modified.
type State struct {
	Revision int64
	Agents   map[string]store.Agent
	Tokens   map[string]store.Token   // by hash
	Requests map[string]store.Request // by agent

	shelves map[string]*rows
	choices map[string]*catalog.Choices // by agent
	grants  *grants
	pins    map[string][]string // by shelf
	recalls *recall.Set

	switches map[string]agentSwitches // by agent

	fromGroups    map[string]*catalog.Choices // by agent: what its groups say together
	groupSets     map[string]string           // by agent: its groups with commas between them
	fromGroupSets map[string]*catalog.Choices // what they say together, by that text
}

// The rows of a shelf and the grants are behind pointers, so that a change can be told by comparing those.
type (
	rows   struct{ all []*Row } // by path
	grants struct {
		all    catalog.Grants
		agents map[string]bool // that have a grant of their own
	}
)

// Rows returns a shelf's rows, sorted by path, less its [State.Rollouts].
func (s *State) Rows(shelf string) []*Row {
	all := s.allRows(shelf)
	return all[countRollouts(all):]
}

func (s *State) allRows(shelf string) []*Row {
	found := s.shelves[shelf]
	if found == nil {
		return nil
	}
	return found.all
}

// A Stamp is equal in two states only if a shelf is the same in both.
type Stamp struct{ rows *rows }

// Stamp returns a value by which to tell whether a shelf has changed between two states.
func (s *State) Stamp(shelf string) Stamp { return Stamp{rows: s.shelves[shelf]} }

// Row returns a shelf's row at a path, or nil.
func (s *State) Row(shelf, path string) *Row {
	all := s.allRows(shelf)
	i, found := locate(all, path)
	if !found {
		return nil
	}
	return all[i]
}

// locate returns where a path is, or would be, among sorted rows.
func locate(all []*Row, path string) (int, bool) {
	return slices.BinarySearchFunc(all, path, func(r *Row, path string) int { return strings.Compare(r.Path, path) })
}

// Pins returns the names that are pinned on a shelf.
func (s *State) Pins(shelf string) []string { return s.pins[shelf] }

// Selection returns an agent's assignments. Otherwise says whether a skill without one is enabled.
func (s *State) Selection(agent string, otherwise bool) catalog.Selection {
	return catalog.Selection{
		Own:       s.choices[agent],
		Groups:    s.fromGroups[agent],
		Everyone:  s.choices[store.Everyone],
		Otherwise: otherwise,
		Member:    catalog.Member{Agent: agent, Groups: s.groupSets[agent]},
	}
}

// Known returns the IDs of the agents that were added or have an assignment, sorted.
func (s *State) Known() []string {
	ids := slices.Collect(maps.Keys(s.Agents))
	ids = slices.AppendSeq(ids, maps.Keys(s.choices))
	slices.Sort(ids)
	ids = slices.Compact(ids)
	return slices.DeleteFunc(ids, func(id string) bool { return !store.IsOneAgent(id) })
}
