package api

import (
	"context"

	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/gate"
)

// dropPrivateFiles takes private files out of the registered skills. It runs before a delivery, for a home in
// which no gateway has done so at its start.
func (c *Call) dropPrivateFiles(ctx context.Context) {
	notes, err := dropAsServer(ctx, c.App)
	if err != nil {
		notes = append(notes, "cannot look for private files in the registered skills: "+err.Error())
	}
	if c.Caller.Role != Admin {
		return
	}
	for _, note := range notes {
		c.warn("%s", note)
	}
}

func dropAsServer(ctx context.Context, a *app.App) (notes []string, err error) {
	f, err := a.Fleet(ctx, gate.Server())
	if err != nil {
		return nil, err
	}
	return f.DropPrivateFiles(ctx)
}
