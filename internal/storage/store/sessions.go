package store

import (
	"context"
	"time"
)

// A Session lends a browser a token's powers for a while.
type Session struct {
	Hash  string // of the session's secret
	Token string // the hash of the token
	Once  bool   // the session is a link to sign in with, which works once
	Ends  time.Time
}

// PutSession stores a session, and drops the sessions that have ended, with their forms.
func (s *Store) PutSession(ctx context.Context, session Session) error {
	return s.write(ctx, func(tx *transaction) {
		tx.exec(`DELETE FROM sessions WHERE ends_at < $1`, time.Now().UnixMilli())
		tx.exec(`DELETE FROM forms WHERE session NOT IN (SELECT hash FROM sessions)`)
		tx.exec(`INSERT INTO sessions (hash, token, once, ends_at) VALUES ($1, $2, $3, $4)`,
			session.Hash, session.Token, session.Once, session.Ends.UnixMilli())
	})
}

// SessionToken returns the hash of a session's token, or "" if there is no such session. With link it
// looks for a link to sign in with, and uses the link up.
func (s *Store) SessionToken(ctx context.Context, hash string, link bool) (string, error) {
	query := `SELECT token FROM sessions WHERE hash = $1 AND ends_at > $2 AND NOT once`
	if link {
		query = `DELETE FROM sessions WHERE hash = $1 AND ends_at > $2 AND once RETURNING token`
	}
	return firstRow(ctx, s, oneText, query, hash, time.Now().UnixMilli())
}

// EndSession deletes a session and its forms, if it exists.
func (s *Store) EndSession(ctx context.Context, hash string) error {
	return s.write(ctx, func(tx *transaction) {
		tx.exec(`DELETE FROM sessions WHERE hash = $1`, hash)
		tx.exec(`DELETE FROM forms WHERE session = $1`, hash)
	})
}
