package store

import (
	"context"
	"errors"
	"time"
)

// ErrRevoked refuses a token whose secret was revoked, and so can never be used again.
var ErrRevoked = errors.New("the token has been revoked")

// revokedMark is the role, the agent and the start of the ID of the row that a revoked token
// leaves. That row keeps the hash, so that the same secret cannot be set again. No role or agent
// can have this name.
const revokedMark = "revoked:"

// A Token is what is stored of an access token: its secret's hash, and never the secret.
type Token struct {
	ID      string    `json:"id"`
	Hash    string    `json:"-"`
	Role    string    `json:"role"`
	Agent   string    `json:"agentId,omitempty"`
	Label   string    `json:"label,omitempty" doc:"What the token is for."`
	Created time.Time `json:"createdAt"`
	Expires time.Time `json:"expiresAt,omitzero" doc:"When the token stops working. Absent if it never does."`
	// LastUsed is stored apart from the token; see [Store.TokenUses].
	LastUsed time.Time `json:"lastUsedAt,omitzero" doc:"In a list, when the token was last used, to about a minute."`
}

// HasExpired reports whether the token's time is over.
func (t Token) HasExpired() bool { return !t.Expires.IsZero() && !time.Now().Before(t.Expires) }

// PutToken adds a token, or with replace also changes the secret of one with its ID. It
// reports whether it did either. A secret that was revoked gives [ErrRevoked].
func (w Writer) PutToken(ctx context.Context, t Token, replace bool) (put bool, err error) {
	const upsert = `INSERT INTO tokens (id, hash, role, agent, created_at, label, expires_at)
		VALUES ($1, $2, $3, $4, $5, $7, $8)
		ON CONFLICT (id) DO UPDATE SET hash = excluded.hash, created_at = excluded.created_at
		WHERE $6 AND tokens.hash <> excluded.hash`

	revoked := false
	err = w.write(ctx, func(tx *transaction, _ *Event) bool {
		tx.revise(TopicTokens, "") // which also keeps a revocation from coming between the next two steps

		revoked = tx.number(`SELECT COUNT(*) FROM tokens WHERE hash = $1 AND role = $2`, t.Hash, revokedMark) > 0
		if revoked {
			return false
		}
		put = tx.exec(upsert, t.ID, t.Hash, t.Role, t.Agent, t.Created.UnixMilli(), replace, t.Label,
			toMillis(t.Expires)) > 0
		return put
	})
	if err == nil && revoked {
		return false, ErrRevoked
	}
	return put, err
}

// RevokeToken ends a token, and any other with the same secret. It takes the token's agent too,
// and reports whether there was such a token.
func (w Writer) RevokeToken(ctx context.Context, agent, id string) (revoked bool, err error) {
	const markRevoked = `UPDATE tokens SET id = $3 || id || ':' || hash, role = $3, agent = $3
		WHERE role <> $3 AND hash IN (SELECT hash FROM tokens WHERE id = $1 AND agent = $2)`

	err = w.write(ctx, func(tx *transaction, _ *Event) bool {
		tx.revise(TopicTokens, "")
		revoked = tx.exec(markRevoked, id, agent, revokedMark) > 0
		return revoked
	})
	return revoked, err
}

// revokeTokensOf revokes every token of an agent, and of its owner.
func (t *transaction) revokeTokensOf(agent string) {
	t.exec(`UPDATE tokens SET id = $2 || id || ':' || hash, role = $2, agent = $2 WHERE agent = $1`, agent, revokedMark)
}

// RevokeIfForgotten revokes a secret in a database where the token with an ID was revoked by the
// first release, which deleted the row and so forgot the secret. Such a token has no row at all,
// though the audit log's latest entry for issuing it has the given action and detail.
func (s *Store) RevokeIfForgotten(ctx context.Context, t Token, issued Event) error {
	return s.write(ctx, func(tx *transaction) {
		tx.revise(TopicTokens, "")

		prefix := revokedMark + t.ID + ":"
		known := tx.number(`SELECT COUNT(*) FROM tokens WHERE id = $1 OR id LIKE $2`, t.ID, prefix+"%")
		if known > 0 {
			return
		}

		wasIssued := tx.number(`SELECT COUNT(*) FROM audit WHERE detail = $2
			AND id = (SELECT MAX(id) FROM audit WHERE action = $1 AND detail LIKE $3)`,
			issued.Action, issued.Detail, t.ID+",%")
		if wasIssued > 0 {
			tx.exec(`INSERT INTO tokens (id, hash, role, agent, created_at) VALUES ($1, $2, $3, $3, $4)`,
				prefix+t.Hash, t.Hash, revokedMark, t.Created.UnixMilli())
		}
	})
}

// Tokens returns the tokens that have not been revoked, the earliest first.
func (s *Store) Tokens(ctx context.Context) ([]Token, error) {
	const query = `SELECT id, hash, role, agent, label, created_at, expires_at FROM tokens
		WHERE role <> $1 ORDER BY created_at, id`
	fields := func(t *Token) []any {
		return []any{&t.ID, &t.Hash, &t.Role, &t.Agent, &t.Label, (*millis)(&t.Created), (*millis)(&t.Expires)}
	}
	return rows(ctx, s, fields, query, revokedMark)
}
