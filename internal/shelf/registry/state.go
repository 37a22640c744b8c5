package registry

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/knack/knack/internal/catalog"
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
}

// The rows of a shelf and the grants are behind pointers, so that a change can be told by comparing those.
type (
	rows   struct{ all []*Row } // by path
	grants struct {
		all catalog.Grants
	}
)

// Rows returns a shelf's, by path.
func (s *State) Rows(shelf string) []*Row { return cmp.Or(s.shelves[shelf], &rows{}).all }

// A Stamp is equal in two states only if a shelf is the same in both.
type Stamp struct{ rows *rows }

// Stamp returns a shelf's.
func (s *State) Stamp(shelf string) Stamp { return Stamp{s.shelves[shelf]} }

// Row returns the one at a path, or nil.
func (s *State) Row(shelf, path string) *Row {
	if i, found := locate(s.Rows(shelf), path); found {
		return s.Rows(shelf)[i]
	}
	return nil
}

func locate(all []*Row, path string) (int, bool) {
	return slices.BinarySearchFunc(all, path, func(r *Row, path string) int { return strings.Compare(r.Path, path) })
}

// Pins returns the names that are pinned on a shelf.
func (s *State) Pins(shelf string) []string { return s.pins[shelf] }

// Selection returns an agent's assignments. Otherwise is for a skill that has none.
func (s *State) Selection(agent string, otherwise bool) catalog.Selection {
	return catalog.Selection{Own: s.choices[agent], Everyone: s.choices[store.Everyone], Otherwise: otherwise}
}

// Known returns the agents that were added or have an assignment, by ID.
func (s *State) Known() []string {
	ids := slices.AppendSeq(slices.Collect(maps.Keys(s.Agents)), maps.Keys(s.choices))
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return id == store.Everyone })
}

// catchUp returns the state at the latest revision, which may be s itself.
func (s *State) catchUp(ctx context.Context, db *store.Store) (*State, error) {
	revision, err := db.Revision(ctx)
	if err != nil || revision == s.Revision {
		return s, err
	}
	if revision < s.Revision { // a backup has been restored
		s = &State{}
	}
	changed, err := db.ChangedSince(ctx, s.Revision)
	next := *s
	next.Revision, next.shelves = revision, cloned(s.shelves)
	for topic, items := range changed {
		// Past a few, one query for all is quicker.
		if len(items) > 50 || slices.Contains(items, "") {
			items = []string{""}
		}
		for _, item := range items {
			if err == nil {
				err = next.reload(ctx, db, topic, item)
			}
		}
	}
	return &next, err
}

func cloned[V any](m map[string]V) map[string]V {
	if m == nil {
		return map[string]V{}
	}
	return maps.Clone(m)
}

// without returns a copy of a map that lacks one item, or for "" all.
func without[V any](m map[string]V, item string) map[string]V {
	if item == "" {
		m = nil
	}
	m = cloned(m)
	delete(m, item)
	return m
}

// reload reads one item of a topic again, or for "" all.
func (s *State) reload(ctx context.Context, db *store.Store, topic, item string) (err error) {
	switch topic {
	case store.TopicAgents:
		agents, err := db.Agents(ctx, item)
		s.Agents = without(s.Agents, item)
		for _, a := range agents {
			s.Agents[a.ID] = a
		}
		return err
	case store.TopicAssignments:
		return s.reloadChoices(ctx, db, item)
	case store.TopicTokens:
		tokens, err := db.Tokens(ctx)
		s.Tokens = make(map[string]store.Token, len(tokens))
		for _, t := range tokens {
			s.Tokens[t.Hash] = t
		}
		return err
	case store.TopicGrants:
		all, err := Grants(ctx, db)
		s.grants = &grants{all: all}
		return err
	case store.TopicSandboxes:
		s.Requests, err = db.Requests(ctx)
		return err
	case store.TopicPins:
		s.pins, err = db.Pins(ctx)
		return err
	}
	return s.reloadRows(ctx, db, topic, item)
}

func (s *State) reloadChoices(ctx context.Context, db *store.Store, item string) error {
	agent, skill, _ := strings.Cut(item, "/")
	found, err := db.Assignments(ctx, agent, skill)
	old := s.choices[agent]
	if s.choices = without(s.choices, agent); skill != "" && old != nil {
		if rest := without(old.Enabled, skill); len(rest) > 0 {
			s.choices[agent] = &catalog.Choices{Enabled: rest}
		}
	}
	for _, a := range found {
		if s.choices[a.Agent] == nil {
			s.choices[a.Agent] = &catalog.Choices{Enabled: map[string]bool{}}
		}
		s.choices[a.Agent].Enabled[a.Skill] = a.Enabled
	}
	return err
}

func (s *State) reloadRows(ctx context.Context, db *store.Store, shelf, path string) error {
	found, err := db.Rows(ctx, shelf, path)
	fresh := make([]*Row, len(found))
	for i, stored := range found {
		if fresh[i] = s.Row(shelf, stored.Path); fresh[i] == nil || fresh[i].Version != stored.Version {
			fresh[i] = rowOf(stored)
		}
	}
	if path == "" {
		slices.SortFunc(fresh, func(a, b *Row) int { return strings.Compare(a.Path, b.Path) })
	} else if i, there := locate(s.Rows(shelf), path); there {
		fresh = slices.Concat(s.Rows(shelf)[:i], fresh, s.Rows(shelf)[i+1:])
	} else {
		fresh = slices.Concat(s.Rows(shelf)[:i], fresh, s.Rows(shelf)[i:])
	}
	s.shelves[shelf] = &rows{fresh}
	return err
}
