package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/knack/knack/internal/storage/outage"
)

// A transaction keeps its first error, and does nothing after it.
type transaction struct {
	*watch
	tx       *sql.Tx
	revision int64 // that it makes; 0 for none
	// A statement that is run again is prepared, since a snapshot has a row for each skill.
	last     string
	prepared *sql.Stmt
	err      error
}

// A watch ends a context when a server has been silent for too long.
type watch struct {
	server Server
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer // nil for SQLite
}

func (s *Store) watch(ctx context.Context) *watch {
	w := &watch{server: s.server}
	if w.ctx, w.cancel = context.WithCancelCause(ctx); s.server.StatementTimeout > 0 {
		w.timer = time.AfterFunc(s.server.StatementTimeout, func() {
			w.cancel(outage.Of("the database", fmt.Errorf("it said nothing for %v", s.server.StatementTimeout)))
		})
	}
	return w
}

func (w *watch) heard() {
	if w.timer != nil {
		w.timer.Reset(w.server.StatementTimeout)
	}
}

// end returns err, as an outage if it is one. Every error of a statement passes here.
func (w *watch) end(err error) error {
	defer w.cancel(nil)
	if w.timer != nil {
		w.timer.Stop()
	}
	switch {
	case err == nil:
	case w.ctx.Err() != nil:
		return context.Cause(w.ctx)
	case w.server.IsAway != nil && w.server.IsAway(err):
		return outage.Of("the database", err)
	}
	return w.server.file.explain(err)
}

func (s *Store) write(ctx context.Context, work func(*transaction)) (err error) {
	t := &transaction{watch: s.watch(ctx)}
	defer func() { err = t.end(err) }()
	if t.tx, err = s.db.BeginTx(t.ctx, nil); err != nil {
		return err
	}
	if work(t); t.revision != 0 && s.server.Notify != "" {
		t.exec(s.server.Notify)
	}
	if t.err != nil {
		_ = t.tx.Rollback() // the first error is the one to tell
		return t.err
	}
	if err = t.tx.Commit(); t.revision != 0 {
		s.revised.Add(1)
	}
	return err
}

// exec returns how many rows it changed.
func (t *transaction) exec(query string, args ...any) (rows int64) {
	if t.err != nil {
		return 0
	}
	if t.heard(); query != t.last {
		t.last, t.prepared = query, nil
	} else if t.prepared == nil {
		t.prepared, _ = t.tx.PrepareContext(t.ctx, query) // it closes with the transaction, and can be done without
	}
	var result sql.Result
	if t.prepared != nil {
		result, t.err = t.prepared.ExecContext(t.ctx, args...)
	} else {
		result, t.err = t.tx.ExecContext(t.ctx, query, args...)
	}
	if t.err == nil {
		rows, _ = result.RowsAffected() // both drivers know it
	}
	return rows
}

func (t *transaction) number(query string, args ...any) (n int64) {
	if t.heard(); t.err == nil {
		t.err = t.tx.QueryRowContext(t.ctx, query, args...).Scan(&n)
	}
	return n
}

// next gives a number that is never used again, and makes rival writers wait.
func (t *transaction) next(counter string) int64 {
	return t.number(`UPDATE counters SET value = value + 1 WHERE name = $1 RETURNING value`, counter)
}

// rows runs a query. Fields returns where the columns of one row go.
func rows[T any](ctx context.Context, s *Store, fields func(*T) []any, query string, args ...any) (all []T, err error) {
	w := s.watch(ctx)
	defer func() { err = w.end(err) }()
	return rowsIn(w, s.db, fields, query, args...)
}

// A querier is the database, or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

func rowsIn[T any](w *watch, q querier, fields func(*T) []any, query string, args ...any) ([]T, error) {
	found, err := q.QueryContext(w.ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer found.Close()
	all := []T{}
	for found.Next() {
		var row T
		if err := found.Scan(fields(&row)...); err != nil {
			return nil, err
		}
		if all = append(all, row); len(all)%1000 == 0 {
			w.heard()
		}
	}
	return all, found.Err()
}

func oneNumber(n *int64) []any { return []any{n} }

func oneText(s *string) []any { return []any{s} }

// millis reads a time that is stored as a number, and 0 as the zero time.
type millis time.Time

func (m *millis) Scan(src any) error {
	var n sql.NullInt64
	err := n.Scan(src)
	if n.Int64 != 0 {
		*m = millis(time.UnixMilli(n.Int64).UTC())
	}
	return err
}

// times runs a query whose rows are a key and a time.
func times(ctx context.Context, s *Store, query string, args ...any) (map[string]time.Time, error) {
	type row struct {
		key string
		at  time.Time
	}
	found, err := rows(ctx, s, func(r *row) []any { return []any{&r.key, (*millis)(&r.at)} }, query, args...)
	byKey := make(map[string]time.Time, len(found))
	for _, r := range found {
		byKey[r.key] = r.at
	}
	return byKey, err
}
