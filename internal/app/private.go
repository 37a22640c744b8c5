package app

import (
	"context"

	"github.com/knack/knack/internal/gate"
)

// DropPrivateFiles takes private files out of the registered skills, once, and returns a note for each that had any.
func (a *App) DropPrivateFiles(ctx context.Context) ([]string, error) {
	f, err := a.Fleet(ctx, gate.Server())
	if err != nil {
		return nil, err
	}
	return f.DropPrivateFiles(ctx)
}
