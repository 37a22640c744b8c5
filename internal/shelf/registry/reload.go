package registry

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/storage/store"
)

// allItems stands for every item of a topic.
const allItems = ""

// maxSingleReloads is how many changed items of a topic are read one by one. Past it, one query for all is quicker.
const maxSingleReloads = 50

// catchUp returns the state at the latest revision, which may be s itself. It reads only what has changed.
func (s *State) catchUp(ctx context.Context, db *store.Store) (*State, error) {
	revision, err := db.Revision(ctx)
	if err != nil || revision == s.Revision {
		return s, err
	}

	next := *s
	if revision < s.Revision { // a backup has been restored
		next = State{}
	}
	changed, err := db.ChangedSince(ctx, next.Revision)
	if err != nil {
		return s, err
	}

	next.Revision = revision
	next.shelves = cloned(next.shelves)
	for topic, items := range changed {
		if len(items) > maxSingleReloads || slices.Contains(items, allItems) {
			items = []string{allItems}
		}
		for _, item := range items {
			if err := next.reload(ctx, db, topic, item); err != nil {
				return s, err
			}
		}
	}
	if len(changed[store.TopicAgents]) > 0 || len(changed[store.TopicAssignments]) > 0 {
		next.mergeGroups()
	}
	return &next, nil
}

// reload reads one item of a topic again, or allItems. It replaces maps and never edits them, since
// earlier states share them.
func (s *State) reload(ctx context.Context, db *store.Store, topic, item string) error {
	var err error
	switch topic {
	case store.TopicAgents:
		err = s.reloadAgents(ctx, db, item)
	case store.TopicAssignments:
		err = s.reloadChoices(ctx, db, item)
	case store.TopicSwitches:
		err = s.reloadSwitches(ctx, db, item)
	case store.TopicTokens:
		err = s.reloadTokens(ctx, db)
	case store.TopicGrants:
		err = s.reloadGrants(ctx, db)
	case store.TopicSandboxes:
		s.Requests, err = db.Requests(ctx)
	case store.TopicRecalls:
		err = s.reloadRecalls(ctx, db)
	case store.TopicPins:
		s.pins, err = db.Pins(ctx)
	default: // the topic is a shelf's name
		err = s.reloadRows(ctx, db, topic, item)
	}
	return err
}

func (s *State) reloadAgents(ctx context.Context, db *store.Store, id string) error {
	agents, err := db.Agents(ctx, id)
	if err != nil {
		return err
	}

	s.Agents = without(s.Agents, id)
	for _, a := range agents {
		s.Agents[a.ID] = a
	}
	return nil
}

func (s *State) reloadTokens(ctx context.Context, db *store.Store) error {
	tokens, err := db.Tokens(ctx)
	if err != nil {
		return err
	}

	s.Tokens = make(map[string]store.Token, len(tokens))
	for _, t := range tokens {
		s.Tokens[t.Hash] = t
	}
	return nil
}

func (s *State) reloadGrants(ctx context.Context, db *store.Store) error {
	all, err := Grants(ctx, db)
	if err != nil {
		return err
	}

	agents := map[string]bool{}
	for key := range all {
		agents[key.Agent] = true
	}
	s.grants = &grants{all: all, agents: agents}
	return nil
}

// reloadChoices reads the assignments of an item, which is "agent/skill", "agent" or allItems.
func (s *State) reloadChoices(ctx context.Context, db *store.Store, item string) error {
	agent, skill, _ := strings.Cut(item, "/")
	found, err := db.Assignments(ctx, agent, skill)
	if err != nil {
		return err
	}

	old := s.choices[agent]
	s.choices = without(s.choices, agent)

	// If only one skill has changed, the agent keeps its other assignments.
	if skill != "" && old != nil {
		others := without(old.Enabled, skill)
		if len(others) > 0 {
			s.choices[agent] = &catalog.Choices{Enabled: others}
		}
	}

	for _, a := range found {
		if s.choices[a.Agent] == nil {
			s.choices[a.Agent] = &catalog.Choices{Enabled: map[string]bool{}}
		}
		s.choices[a.Agent].Enabled[a.Skill] = a.Enabled
	}
	return nil
}

// reloadRows reads a shelf's row at a path, or for allItems every row.
func (s *State) reloadRows(ctx context.Context, db *store.Store, shelf, path string) error {
	found, err := db.Rows(ctx, shelf, path)
	if err != nil {
		return err
	}

	// An unchanged row keeps its pointer, by which callers know it.
	fresh := make([]*Row, len(found))
	for i, stored := range found {
		row := s.Row(shelf, stored.Path)
		if row == nil || row.Version != stored.Version {
			row = rowOf(stored)
		}
		fresh[i] = row
	}

	if path == allItems {
		slices.SortFunc(fresh, func(a, b *Row) int { return strings.Compare(a.Path, b.Path) })
		s.shelves[shelf] = &rows{all: fresh}
		return nil
	}

	old := s.allRows(shelf)
	start, existed := locate(old, path)
	end := start
	if existed {
		end++
	}
	s.shelves[shelf] = &rows{all: slices.Concat(old[:start], fresh, old[end:])}
	return nil
}

// cloned returns a copy of a map that can be written, even if the map is nil.
func cloned[V any](m map[string]V) map[string]V {
	if m == nil {
		return map[string]V{}
	}
	return maps.Clone(m)
}

// without returns a copy of a map that lacks one item, or for allItems an empty map.
func without[V any](m map[string]V, item string) map[string]V {
	if item == allItems {
		return map[string]V{}
	}
	m = cloned(m)
	delete(m, item)
	return m
}
