package store

import (
	"context"
	"time"
)

// A Session lends a browser a token's powers for a while.
type Session struct {
	Hash, Token string
	Once        bool
	Ends        time.Time
}

// PutSession also drops those that have ended.
func (s *Store) PutSession(ctx context.Context, session Session) error {
	return s.write(ctx, func(tx *transaction) {
		tx.exec(`DELETE FROM sessions WHERE ends_at < $1`, time.Now().UnixMilli())
		tx.exec(`INSERT INTO sessions (hash, token, once, ends_at) VALUES ($1, $2, $3, $4)`, session.Hash, session.Token, session.Once, session.Ends.UnixMilli())
	})
}

// SessionToken returns the hash of a session's token, or "" if there is no such session. It uses up a link.
func (s *Store) SessionToken(ctx context.Context, hash string, link bool) (string, error) {
	query := `SELECT token FROM sessions WHERE hash = $1 AND ends_at > $2 AND NOT once`
	if link {
		query = `DELETE FROM sessions WHERE hash = $1 AND ends_at > $2 AND once RETURNING token`
	}
	found, err := rows(ctx, s, oneText, query, hash, time.Now().UnixMilli())
	return append(found, "")[0], err
}

// EndSession is for one that may not exist.
func (s *Store) EndSession(ctx context.Context, hash string) error {
	return s.write(ctx, func(tx *transaction) { tx.exec(`DELETE FROM sessions WHERE hash = $1`, hash) })
}
