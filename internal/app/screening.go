package app

import (
	"context"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/shelf"
)

// screenOf returns the one screen for a shelf, so that all agents share its verdicts.
func (a *App) screenOf(s shelf.Shelf) *catalog.Screen {
	held, _ := a.screens.LoadOrStore(s, &catalog.Screen{
		Shelf:    s,
		Limits:   a.Limits(),
		Cache:    a.CacheDir(),
		IsWaived: a.isWaived,
		Record:   a.recordThirdParty,
	})
	screen, _ := held.(*catalog.Screen)
	return screen
}

// isWaived says no if the database cannot be read, so that a dangerous skill stays withheld.
func (a *App) isWaived(ctx context.Context, tree string) bool {
	if !a.HasStore() {
		return false
	}
	db, err := a.Store(ctx)
	if err != nil {
		return false
	}

	waived, err := db.IsWaived(ctx, tree)
	return err == nil && waived
}
