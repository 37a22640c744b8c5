// Package store is what a home remembers: history, raised trust, taps, snapshots, agents, and their
// proposals, loads and turns. Its SQL runs unchanged on SQLite and on PostgreSQL.
//
// The schema's version is the number of files in migrations that have run. A
// released migration is never edited, and a later version is refused.
package store

import (
	"context"
	"database/sql"
	"errors"
	"sync/atomic"
	"time"
)

// A Store is an open database. It is safe for concurrent use, by many processes too.
type Store struct {
	db      *sql.DB
	server  Server
	revised atomic.Int64 // see Revised
}

// A Server is what a database on a network needs beyond SQL. The zero Server is enough for SQLite.
type Server struct {
	// MigrationLock is a statement that keeps other migrating transactions out.
	MigrationLock string
	// MayCreate, which may be nil, can refuse to give a database its first tables.
	MayCreate func() error
	// LockTables is a statement that keeps other writers out of the tables in place of its %s, for a long while.
	LockTables string
	// Notify is a statement that tells other processes of a new revision.
	Notify string
	// StatementTimeout is how long one statement may take before the server counts as away.
	StatementTimeout time.Duration
	// IsAway reports whether an error means that the server is away.
	IsAway func(error) bool
	// Lock holds a lock among all processes. Without wait it returns nil if another has the lock.
	Lock func(ctx context.Context, name string, shared, wait bool) (release func(), err error)
	// Claim is Lock without waiting, for locks of which many are held at once. It keeps out
	// other processes, and may not keep out this one.
	Claim func(ctx context.Context, name string) (release func(), err error)
	// Listen calls heard at each notification, until ctx ends.
	Listen func(ctx context.Context, heard func())

	file sqliteFile // zero unless the database is a SQLite file
}

// Server returns the locks and notifications that the database offers.
func (s *Store) Server() Server { return s.server }

// Open migrates a database, and owns it from then on: it closes db if it fails.
func Open(ctx context.Context, db *sql.DB, server Server) (*Store, error) {
	s := &Store{db: db, server: server}
	if err := s.migrate(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

// Close releases the database.
func (s *Store) Close() error { return s.db.Close() }
