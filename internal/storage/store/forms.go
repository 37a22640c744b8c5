package store

import (
	"context"
	"time"
)

// A session keeps its latest forms, and fewer of those whose outcome is large, such as a whole document.
const (
	formsPerSession      = 500
	largeFormsPerSession = 10
	largeFormBytes       = 128 << 10
)

// A FormKey names a form that one session has sent.
type FormKey struct {
	Session string // the hash of the session's secret
	ID      string
}

// A Form is what is kept of a form that a browser has sent.
type Form struct {
	Sent    time.Time // zero if there is no such form
	Ended   time.Time // zero while it is being carried out
	Outcome string
}

// ClaimForm records that a form has arrived. It reports false if the form had arrived before.
func (s *Store) ClaimForm(ctx context.Context, key FormKey) (first bool, err error) {
	err = s.write(ctx, func(tx *transaction) {
		added := tx.exec(`INSERT INTO forms (session, id, sent_at, ended_at, size, outcome)
			VALUES ($1, $2, $3, 0, 0, '') ON CONFLICT DO NOTHING`, key.Session, key.ID, time.Now().UnixMilli())
		first = added > 0
	})
	return first, err
}

// EndForm stores the outcome of a claimed form, and drops the session's oldest forms.
func (s *Store) EndForm(ctx context.Context, key FormKey, outcome string) error {
	const dropOldest = `DELETE FROM forms WHERE session = $1 AND size >= $2 AND id NOT IN (
		SELECT id FROM forms WHERE session = $1 AND size >= $2 ORDER BY sent_at DESC LIMIT $3)`

	return s.write(ctx, func(tx *transaction) {
		tx.exec(`UPDATE forms SET ended_at = $1, size = $2, outcome = $3 WHERE session = $4 AND id = $5`,
			time.Now().UnixMilli(), len(outcome), outcome, key.Session, key.ID)
		tx.exec(dropOldest, key.Session, 0, formsPerSession)
		tx.exec(dropOldest, key.Session, largeFormBytes, largeFormsPerSession)
	})
}

// Form returns what is kept of a form, or the zero Form.
func (s *Store) Form(ctx context.Context, key FormKey) (Form, error) {
	fields := func(f *Form) []any { return []any{(*millis)(&f.Sent), (*millis)(&f.Ended), &f.Outcome} }
	const query = `SELECT sent_at, ended_at, outcome FROM forms WHERE session = $1 AND id = $2`
	return firstRow(ctx, s, fields, query, key.Session, key.ID)
}
