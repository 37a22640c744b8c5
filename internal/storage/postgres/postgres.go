// Package postgres opens a store on PostgreSQL. Only the command line imports it, so that
// a program which embeds knack does not link the driver.
package postgres

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/knack/knack/internal/storage/outage"
	"github.com/knack/knack/internal/storage/store"
)

const (
	patience    = 4 * time.Second
	connections = 16
	channel     = "knack"
)

// Open connects, and migrates the schema that the URL's search path leads to. MayCreate is that of [store.Server].
func Open(ctx context.Context, url string, mayCreate func() error) (*store.Store, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil { // whose text may hold the password
		return nil, errors.New("KNACK_DATABASE_URL is not like postgres://user:password@host:5432/database")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, patience)
	// A replica that is cut off in a transaction must not hold up the others.
	if _, given := config.RuntimeParams["idle_in_transaction_session_timeout"]; !given {
		config.RuntimeParams["idle_in_transaction_session_timeout"] = "30s"
	}
	db := stdlib.OpenDB(*config)
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	db.SetConnMaxIdleTime(time.Minute)
	s := &server{config: config, lockers: make(chan struct{}, connections)}
	opened, err := store.Open(ctx, db, store.Server{
		MigrationLock: fmt.Sprintf("SELECT pg_advisory_xact_lock(%d)", s.key("migrations")), Notify: "NOTIFY " + channel,
		StatementTimeout: patience, IsAway: isAway, Lock: s.lock, Claim: s.claim, Listen: s.listen, MayCreate: mayCreate,
	})
	if err != nil {
		return nil, fmt.Errorf("cannot open the database of KNACK_DATABASE_URL: %w", err)
	}
	return opened, nil
}

func isAway(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Lost connections, lacking resources, a shutdown, and a standby that takes no writes.
		return slices.Contains([]string{"08", "53", "57"}, refusal.Code[:2]) || refusal.Code == "25006"
	}
	_, network := errors.AsType[net.Error](err)
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	return network || connecting || pgconn.SafeToRetry(err) || errors.Is(err, driver.ErrBadConn) || errors.Is(err, sql.ErrConnDone) || errors.Is(err, io.ErrUnexpectedEOF)
}

type server struct {
	config  *pgx.ConnConfig
	lockers chan struct{} // bounds the connections that hold shared locks

	mu     sync.Mutex
	claims *claims // nil until one is made, and after a failure
}

// key tells apart installations that have a schema each in one database.
func (s *server) key(name string) int64 {
	h := fnv.New64a()
	h.Write([]byte("knack " + s.config.RuntimeParams["search_path"] + " " + name))
	return int64(h.Sum64() >> 1)
}

// lock takes a connection of its own, so that holders never wait for each other's, and
// so that the lock ends with the process.
func (s *server) lock(ctx context.Context, name string, shared, wait bool) (release func(), err error) {
	query, leave := "SELECT pg_try_advisory_lock($1)", func() {}
	if shared {
		select {
		case s.lockers <- struct{}{}:
		case <-time.After(patience):
			return nil, outage.Of("the database", errors.New("too many writes are waiting for it"))
		}
		query, leave = "SELECT pg_try_advisory_lock_shared($1)", func() { <-s.lockers }
	}
	conn, err := pgx.ConnectConfig(ctx, s.config)
	if err != nil {
		leave()
		return nil, outage.Of("the database", err)
	}
	release = func() {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		_, _ = conn.Exec(ctx, "SELECT pg_advisory_unlock_all()") // closing does it too, but not at once
		conn.Close(ctx)
		leave()
	}
	for got := false; ; time.Sleep(20 * time.Millisecond) {
		try, cancel := context.WithTimeout(ctx, patience)
		err = conn.QueryRow(try, query, pgx.QueryExecModeExec, s.key(name)).Scan(&got)
		switch cancel(); {
		case got:
			return release, nil
		case err != nil:
			release()
			return nil, outage.Of("the database", err)
		case !wait:
			release()
			return nil, nil
		}
	}
}

// listen connects again after any failure. What it misses, the revision check finds.
func (s *server) listen(ctx context.Context, heard func()) {
	for ctx.Err() == nil {
		if conn, err := pgx.ConnectConfig(ctx, s.config); err == nil {
			for _, err = conn.Exec(ctx, "LISTEN "+channel); err == nil; _, err = conn.WaitForNotification(ctx) {
				heard()
			}
			conn.Close(ctx)
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}
