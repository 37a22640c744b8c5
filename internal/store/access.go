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

// Audit appends to the log, which nothing shortens.
func (s *Store) Audit(ctx context.Context, e Event) error {
	return s.write(ctx, func(tx *transaction) {
		tx.exec(`INSERT INTO audit (id, at, actor, action, detail) VALUES ($1, $2, $3, $4, $5)`, tx.next("audit"), e.Time.UnixMilli(), e.Actor, e.Action, e.Detail)
	})
}

// Events returns up to limit of those before an ID, the latest first.
func (s *Store) Events(ctx context.Context, r Range) ([]Event, error) {
	return rows(ctx, s, func(e *Event) []any { return []any{&e.ID, (*millis)(&e.Time), &e.Actor, &e.Action, &e.Detail} },
		`SELECT id, at, actor, action, detail FROM audit WHERE id < $1 ORDER BY id DESC LIMIT $2 OFFSET $3`,
		r.before(), r.limit(), r.Offset)
}

// CountEvents returns how many entries the audit log has.
func (s *Store) CountEvents(ctx context.Context) (int, error) {
	return s.count(ctx, `SELECT COUNT(*) FROM audit`)
}
