package gate

import (
	"context"
	"time"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
)

// MirrorWorkspace makes an agent's workspace shelf hold exactly some rows, whose files are given
// in the same order. The sandbox keeps the originals, so there is no history. A model can write
// this text, so the catalog scans it and trusts it no more than a third party's.
func (g *Gate) MirrorWorkspace(ctx context.Context, agent string, rows []store.Row, files []*tree.Tree) error {
	// The mirror is refreshed in the course of other people's requests, but the text is the agent's.
	entry := store.Event{
		Time:   time.Now(),
		Actor:  Agent(agent).name,
		Action: "mirror-workspace",
		Detail: agent + ": " + text.Count(len(rows), "skill"),
	}
	record := func() error { return g.store.Writer(entry, nil).Replace(ctx, shelf.WorkspacePrefix+agent, rows) }
	return g.archiveAndRecord(ctx, record, files...)
}
