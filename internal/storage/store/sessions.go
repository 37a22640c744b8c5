package store

import (
	"context"
	"time"
)

// A Session lends a browser the powers of a token, or of a person, for a while.
type Session struct {
	Hash   string // of the session's secret
	Token  string // the hash of the token
	Person string // in place of a token, JSON that the store does not read
	Once   bool   // the session is a link to sign in with, which works once
	Ends   time.Time
}

// PutSession stores a session, and drops the sessions that have ended, with their forms.
func (s *Store) PutSession(ctx context.Context, session Session) error {
	return s.write(ctx, func(tx *transaction) {
		tx.exec(`DELETE FROM sessions WHERE ends_at < $1`, time.Now().UnixMilli())
		tx.exec(`DELETE FROM forms WHERE session NOT IN (SELECT hash FROM sessions)`)
		tx.exec(`INSERT INTO sessions (hash, token, once, ends_at, person) VALUES ($1, $2, $3, $4, $5)`,
			session.Hash, session.Token, session.Once, session.Ends.UnixMilli(), session.Person)
	})
}

// UseLink uses up a link to sign in with, and returns the hash of its token, or "" if there is no such link.
func (s *Store) UseLink(ctx context.Context, hash string) (string, error) {
	const query = `DELETE FROM sessions WHERE hash = $1 AND ends_at > $2 AND once RETURNING token`
	return firstRow(ctx, s, oneText, query, hash, time.Now().UnixMilli())
}

// Session returns the session with a hash, or the zero Session if there is none or it has ended.
func (s *Store) Session(ctx context.Context, hash string) (Session, error) {
	const query = `SELECT hash, token, person, ends_at FROM sessions WHERE hash = $1 AND ends_at > $2 AND NOT once`
	fields := func(s *Session) []any { return []any{&s.Hash, &s.Token, &s.Person, (*millis)(&s.Ends)} }
	return firstRow(ctx, s, fields, query, hash, time.Now().UnixMilli())
}

// EndSession deletes a session and its forms, if it exists.
func (s *Store) EndSession(ctx context.Context, hash string) error {
	return s.write(ctx, func(tx *transaction) {
		tx.exec(`DELETE FROM sessions WHERE hash = $1`, hash)
		tx.exec(`DELETE FROM forms WHERE session = $1`, hash)
	})
}
