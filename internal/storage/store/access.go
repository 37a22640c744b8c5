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
