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
	"sync/atomic"
	"time"

	"github.com/knack/knack/internal/storage/outage"
)

//go:embed migrations/*.sql
var migrations embed.FS

// A Store is safe for concurrent use, by many processes too.
type Store struct {
	db      *sql.DB
	server  Server
	revised atomic.Int64
}

// A Server is what a database on a network needs beyond SQL. The zero one is SQLite's.
type Server struct {
	// MigrationLock is a statement that keeps other migrating transactions out.
	MigrationLock string
	// MayCreate, which may be nil, can refuse to give a database its first tables.
	MayCreate func() error
	// Notify is a statement that tells other processes of a new revision.
	Notify string
	// StatementTimeout is how long one statement may take before the server counts as away.
	StatementTimeout time.Duration
	// IsAway reports whether an error means that.
	IsAway func(error) bool
	// Lock holds a lock among all processes. Without wait it returns nil if another has it.
	Lock func(ctx context.Context, name string, shared, wait bool) (release func(), err error)
	// Claim is Lock without waiting, for the many that are held at once. It keeps out
	// other processes, and may not keep out this one.
	Claim func(ctx context.Context, name string) (release func(), err error)
	// Listen calls heard at each notification, until ctx ends.
	Listen func(ctx context.Context, heard func())

	file sqliteFile // zero unless the database is one
}

// Server returns it.
func (s *Store) Server() Server { return s.server }

var errNewer = errors.New("a newer knack has written it; upgrade knack")

// Open migrates a database, and owns it from then on.
func Open(ctx context.Context, db *sql.DB, server Server) (*Store, error) {
	s := &Store{db: db, server: server}
	if err := s.migrate(ctx, server.MigrationLock); err != nil {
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
	if found, err := rows(ctx, s, oneNumber, current); outage.Is(err) || isLocked(err) || err == nil && int(found[0]) == len(files) {
		return err
	}
	return s.write(ctx, func(tx *transaction) {
		if lock != "" {
			tx.exec(lock)
		}
		tx.exec(`CREATE TABLE IF NOT EXISTS schema_versions (version BIGINT PRIMARY KEY)`)
		version = int(tx.number(current))
		if version > len(files) {
			tx.err = errNewer
		}
		if tx.err == nil && version == 0 && s.server.MayCreate != nil {
			tx.err = s.server.MayCreate()
		}

		for ; version < len(files); version++ {
			script, _ := migrations.ReadFile("migrations/" + files[version].Name())
			tx.exec(string(script))
			tx.exec(`INSERT INTO schema_versions (version) VALUES ($1)`, version+1)
		}
	})
}
