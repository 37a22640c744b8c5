package registry

import (
	"context"

	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/recall"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/skill"
)

// Recalls returns the recalls that hold. It is nil if there are none.
func (s *State) Recalls() *recall.Set { return s.recalls }

func (s *State) reloadRecalls(ctx context.Context, db *store.Store) error {
	stored, err := db.Recalls(ctx)
	if err != nil {
		return err
	}

	all := make([]*recall.Recall, len(stored))
	for i, content := range stored {
		all[i], err = recall.Decode(content)
		if err != nil {
			return err
		}
	}
	s.recalls = recall.NewSet(all)
	return nil
}

// RecallOf returns the recall that covers a registered skill, or nil.
func (m *Mirror) RecallOf(state *State, row *Row) (*recall.Recall, error) {
	if state.recalls == nil {
		return nil, nil
	}
	return state.recalls.Find(recall.Candidate{
		Shelf:  m.Shelf(System, Live),
		Entry:  row.Entry,
		Limits: m.Shelves.Limits,
		ID:     row.Entry.Path,
	})
}

// procedureOf returns the hash by which a recall finds a skill's copies, or "" if the skill cannot be read.
func procedureOf(at string, state shelf.State, limits skill.Limits) string {
	asWritten, err := open(at, state.Tree, nil, limits)
	if err != nil {
		return ""
	}
	return recall.ProcedureOf(asWritten)
}
