// Package store is what a home remembers: history, raised trust, taps, snapshots,
// agents, and their proposals, loads and turns. Its SQL runs unchanged on SQLite and on PostgreSQL.
//
// The schema's version is the number of files in migrations that have run. A
// released migration is never edited, and a later version is refused.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	_ "modernc.org/sqlite" // the driver
)

//go:embed migrations/*.sql
var migrations embed.FS

// A Store is safe for concurrent use, by many processes too.
type Store struct{ db *sql.DB }

// OpenSQLite opens or creates a database file. Holds is what would be lost with it.
func OpenSQLite(ctx context.Context, path, holds string) (*Store, error) {
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	var file *os.File
	if _, absent := os.Stat(path); err == nil && absent != nil { // SQLite would let every user read it
		if file, err = os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
			err = file.Close()
		} else if errors.Is(err, os.ErrExist) {
			err = nil
		}
	}
	var s *Store
	if err == nil {
		// With the default journal every write changes this one file, so a stat of
		// it tells a server whether to ask again.
		dsn := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
			RawQuery: "_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=foreign_keys(1)&_pragma=secure_delete(1)"}
		db, _ := sql.Open("sqlite", dsn.String()) // the driver exists, and connects later
		db.SetMaxOpenConns(1)
		s, err = Open(ctx, db, "")
	}
	if err != nil && !errors.Is(err, errNewer) {
		err = fmt.Errorf("%w; if it is damaged, move it away, which loses %s but no skill", err, holds)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open the database %s: %w", path, err)
	}
	return s, nil
}

// OpenEmpty returns a database in memory, for reading a home that has none without making one.
func OpenEmpty(ctx context.Context) (*Store, error) {
	db, _ := sql.Open("sqlite", ":memory:") // the driver exists
	db.SetMaxOpenConns(1)
	return Open(ctx, db, "")
}

var errNewer = errors.New("a newer knack has written it; upgrade knack")

// Open migrates a database, and owns it from then on. Lock is a statement that
// keeps other migrating transactions out, where beginning one does not.
func Open(ctx context.Context, db *sql.DB, lock string) (*Store, error) {
	s := &Store{db}
	if err := s.migrate(ctx, lock); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

// Close releases the database.
func (s *Store) Close() error { return s.db.Close() }

func (s *Store) migrate(ctx context.Context, lock string) error {
	const current = `SELECT COALESCE(MAX(version), 0) FROM schema_versions`
	files, _ := migrations.ReadDir("migrations") // they are embedded
	var version int
	if s.db.QueryRowContext(ctx, current).Scan(&version) == nil && version == len(files) {
		return nil
	}
	return s.write(ctx, func(tx *transaction) {
		if lock != "" {
			tx.exec(lock)
		}
		tx.exec(`CREATE TABLE IF NOT EXISTS schema_versions (version BIGINT PRIMARY KEY)`)
		if version = int(tx.number(current)); version > len(files) {
			tx.err = errNewer
		}
		for ; version < len(files); version++ {
			script, _ := migrations.ReadFile("migrations/" + files[version].Name())
			tx.exec(string(script))
			tx.exec(`INSERT INTO schema_versions (version) VALUES ($1)`, version+1)
		}
	})
}

// A transaction keeps its first error, and does nothing after it.
type transaction struct {
	ctx context.Context
	tx  *sql.Tx
	// A statement that is run again is prepared, since a snapshot has a row for each skill.
	last     string
	prepared *sql.Stmt
	err      error
}

func (s *Store) write(ctx context.Context, work func(*transaction)) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	t := &transaction{ctx: ctx, tx: tx}
	if work(t); t.err != nil {
		_ = tx.Rollback() // the first error is the one to tell
		return t.err
	}
	return tx.Commit()
}

// exec returns how many rows it changed.
func (t *transaction) exec(query string, args ...any) (rows int64) {
	if t.err != nil {
		return 0
	}
	if query != t.last {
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
	if t.err == nil {
		t.err = t.tx.QueryRowContext(t.ctx, query, args...).Scan(&n)
	}
	return n
}

// next gives a number that is never used again, and makes rival writers wait.
func (t *transaction) next(counter string) int64 {
	return t.number(`UPDATE counters SET value = value + 1 WHERE name = $1 RETURNING value`, counter)
}

// rows runs a query. Fields returns where the columns of one row go.
func rows[T any](ctx context.Context, s *Store, fields func(*T) []any, query string, args ...any) ([]T, error) {
	found, err := s.db.QueryContext(ctx, query, args...)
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
		all = append(all, row)
	}
	return all, found.Err()
}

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
func times(ctx context.Context, s *Store, query, arg string) (map[string]time.Time, error) {
	type row struct {
		key string
		at  time.Time
	}
	found, err := rows(ctx, s, func(r *row) []any { return []any{&r.key, (*millis)(&r.at)} }, query, arg)
	byKey := make(map[string]time.Time, len(found))
	for _, r := range found {
		byKey[r.key] = r.at
	}
	return byKey, err
}
