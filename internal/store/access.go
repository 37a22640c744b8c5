package store

import (
	"context"
	"time"
)

// A Token is what is kept of one: never the secret.
type Token struct {
	ID      string    `json:"id"`
	Hash    string    `json:"-"`
	Role    string    `json:"role"`
	Agent   string    `json:"agentId,omitempty"`
	Created time.Time `json:"createdAt"`
}

// PutToken adds a token, or with replace also changes the secret of one with its ID. It
// reports whether it did either.
func (s *Store) PutToken(ctx context.Context, t Token, replace bool) (put bool, err error) {
	err = s.write(ctx, func(tx *transaction) {
		tx.revise(TopicTokens, "")
		put = tx.exec(`INSERT INTO tokens (id, hash, role, agent, created_at) VALUES ($1, $2, $3, $4, $5) ON CONFLICT (id)
			DO UPDATE SET hash = excluded.hash, created_at = excluded.created_at WHERE $6 AND tokens.hash <> excluded.hash`,
			t.ID, t.Hash, t.Role, t.Agent, t.Created.UnixMilli(), replace) > 0
	})
	return put, err
}

// RevokeToken takes the token's agent too, and reports whether there was such a token.
func (s *Store) RevokeToken(ctx context.Context, agent, id string) (revoked bool, err error) {
	err = s.write(ctx, func(tx *transaction) {
		tx.revise(TopicTokens, "")
		revoked = tx.exec(`DELETE FROM tokens WHERE id = $1 AND agent = $2`, id, agent) > 0
	})
	return revoked, err
}

// Tokens returns all, the earliest first.
func (s *Store) Tokens(ctx context.Context) ([]Token, error) {
	return rows(ctx, s, func(t *Token) []any { return []any{&t.ID, &t.Hash, &t.Role, &t.Agent, (*millis)(&t.Created)} },
		`SELECT id, hash, role, agent, created_at FROM tokens ORDER BY created_at, id`)
}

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
