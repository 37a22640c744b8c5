package app

import (
	"context"

	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/storage/store"
)

// Proposals returns those that keep chooses, the earliest first.
func (a *App) Proposals(ctx context.Context, keep func(store.Proposal) bool) ([]*learn.Proposal, error) {
	shown := []*learn.Proposal{}
	if !a.HasStore() {
		return shown, nil
	}
	db, err := a.Store(ctx)
	if err != nil {
		return nil, err
	}
	all, err := db.Proposals(ctx, 0)
	authors := map[string]*learn.Author{}
	for _, p := range all {
		if !keep(p) {
			continue
		}
		if authors[p.Agent] == nil {
			if authors[p.Agent], err = a.Author(ctx, p.Agent); err != nil {
				return nil, err
			}
		}
		shown = append(shown, authors[p.Agent].Show(ctx, p))
	}
	return shown, err
}

// Proposal returns one, and the author who can decide it.
func (a *App) Proposal(ctx context.Context, id int64) (*learn.Proposal, *learn.Author, error) {
	db, err := a.Store(ctx)
	if err != nil {
		return nil, nil, err
	}
	stored, err := db.Proposal(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	author, err := a.Author(ctx, stored.Agent)
	if err != nil {
		return nil, nil, err
	}
	return author.Show(ctx, stored), author, nil
}
