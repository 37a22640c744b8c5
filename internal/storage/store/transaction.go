package store

import (
	"context"
	"database/sql"
)

// A transaction keeps its first error, and runs no statement after it. So a run of statements needs no
// check between them, unless other work depends on their results.
type transaction struct {
	*watchdog
	tx       *sql.Tx
	revision int64 // the revision that the transaction makes; 0 for none
	err      error

	// A statement that is run again is prepared, since a snapshot has a row for each skill.
	lastQuery string
	prepared  *sql.Stmt
}

// write runs work in a transaction, and commits unless the transaction has failed.
func (s *Store) write(ctx context.Context, work func(*transaction)) (err error) {
	t := &transaction{watchdog: s.startWatchdog(ctx)}
	defer func() { err = t.stop(err) }()

	t.tx, err = s.db.BeginTx(t.ctx, nil)
	if err != nil {
		return err
	}

	work(t)
	if t.revision != 0 && s.server.Notify != "" {
		t.exec(s.server.Notify)
	}
	if t.err != nil {
		_ = t.tx.Rollback() // the first error is the one to report
		return t.err
	}

	// The revision is counted even if the commit reports an error, since it may still have been made.
	err = t.tx.Commit()
	if t.revision != 0 {
		s.revised.Add(1)
	}
	return err
}

// fail makes the transaction fail with err, unless err is nil or the transaction has failed already.
func (t *transaction) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

// exec runs a statement, and returns how many rows it changed.
func (t *transaction) exec(query string, args ...any) int64 {
	if t.err != nil {
		return 0
	}
	t.reset()

	if query != t.lastQuery {
		t.lastQuery = query
		t.prepared = nil
	} else if t.prepared == nil {
		// The statement closes with the transaction. If it cannot be prepared, the query runs without.
		t.prepared, _ = t.tx.PrepareContext(t.ctx, query)
	}

	var result sql.Result
	if t.prepared != nil {
		result, t.err = t.prepared.ExecContext(t.ctx, args...)
	} else {
		result, t.err = t.tx.ExecContext(t.ctx, query, args...)
	}
	if t.err != nil {
		return 0
	}

	changed, _ := result.RowsAffected() // both drivers know it
	return changed
}

// number runs a query whose answer is one number. It returns 0 if the transaction has failed.
func (t *transaction) number(query string, args ...any) int64 {
	if t.err != nil {
		return 0
	}
	t.reset()

	var n int64
	t.err = t.tx.QueryRowContext(t.ctx, query, args...).Scan(&n)
	return n
}

// next returns a counter's next number, which is never used again, and makes other writers of the counter wait.
func (t *transaction) next(counter string) int64 {
	return t.number(`UPDATE counters SET value = value + 1 WHERE name = $1 RETURNING value`, counter)
}

// txRows is rows within a transaction. It returns none if the transaction has failed.
func txRows[T any](t *transaction, fields func(*T) []any, query string, args ...any) []T {
	if t.err != nil {
		return nil
	}

	found, err := rowsIn(t.watchdog, t.tx, fields, query, args...)
	t.fail(err)
	return found
}
