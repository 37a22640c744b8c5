package store

import (
	"context"
	"time"
)

// An Event is one line of the audit log.
type Event struct {
	ID     int64     `json:"id"`
	Time   time.Time `json:"time"`
	Actor  string    `json:"actor"`
	Action string    `json:"action"`
	Detail string    `json:"detail"`
}

// audit adds an entry to the audit log.
func (t *transaction) audit(entry Event) {
	t.exec(`INSERT INTO audit (id, at, actor, action, detail) VALUES ($1, $2, $3, $4, $5)`,
		t.next("audit"), entry.Time.UnixMilli(), entry.Actor, entry.Action, entry.Detail)
}

// Events returns a range of the audit log, the latest first.
func (s *Store) Events(ctx context.Context, r Range) ([]Event, error) {
	const query = `SELECT id, at, actor, action, detail FROM audit WHERE id < $1 ORDER BY id DESC LIMIT $2 OFFSET $3`
	fields := func(e *Event) []any { return []any{&e.ID, (*millis)(&e.Time), &e.Actor, &e.Action, &e.Detail} }
	return rows(ctx, s, fields, query, r.before(), r.limit(), r.Offset)
}

// CountEvents returns how many entries the audit log has.
func (s *Store) CountEvents(ctx context.Context) (int, error) {
	return s.count(ctx, `SELECT COUNT(*) FROM audit`)
}
