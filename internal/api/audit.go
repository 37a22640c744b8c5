package api

import (
	"cmp"
	"context"

	"github.com/knack/knack/internal/storage/store"
)

// Audit lists who changed what, the latest first. A page has 100 events unless the caller gives a limit.
var Audit = define(&Route[Paging, []store.Event]{
	ID:      "list-audit",
	Method:  "GET",
	Path:    "/api/admin/audit",
	Role:    Admin,
	Summary: "List who changed what, the latest first",
	Handle:  listAudit,
})

func listAudit(ctx context.Context, c *Call, in *Paging) ([]store.Event, error) {
	db, err := c.App.Peek(ctx)
	if err != nil {
		return nil, err
	}

	const defaultLimit = 100
	const largestLimit = 10_000
	in.Limit = min(cmp.Or(in.Limit, defaultLimit), largestLimit)
	return pageTable(c, *in, table[store.Event]{
		read:  func(r store.Range) ([]store.Event, error) { return db.Events(ctx, r) },
		count: func() (int, error) { return db.CountEvents(ctx) },
		id:    func(e store.Event) int64 { return e.ID },
	})
}
