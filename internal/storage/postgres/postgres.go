// Package postgres opens a store on PostgreSQL. Only the command line imports it, so that
// a program which embeds knack does not link the driver.
package postgres

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/knack/knack/internal/storage/store"
)

const (
	// timeout is how long the server may be silent before it counts as away.
	timeout = 4 * time.Second
	// maxConnections bounds the pool, and apart from it the connections that hold shared locks.
	maxConnections = 16
	// channel is where writers announce a new revision.
	channel = "knack"
)

// Open connects, and migrates the schema that the URL's search path leads to. For mayCreate, see [store.Server].
func Open(ctx context.Context, url string, mayCreate func() error) (*store.Store, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		// The driver's message is left out, since it may hold the password.
		return nil, errors.New("KNACK_DATABASE_URL is not like postgres://user:password@host:5432/database")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = timeout
	}

	s := &server{
		config:      config,
		searchPath:  config.RuntimeParams[searchPath],
		sharedSlots: make(chan struct{}, maxConnections),
	}
	settings := takeSessionSettings(config)
	if err := checkPooler(ctx, config); err != nil {
		return nil, fmt.Errorf("cannot open the database of KNACK_DATABASE_URL: %w", err)
	}

	db := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(settings.apply))
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections)
	db.SetConnMaxIdleTime(time.Minute)

	opened, err := store.Open(ctx, db, store.Server{
		MigrationLock:    fmt.Sprintf("SELECT pg_advisory_xact_lock(%d)", s.key("migrations")),
		LockTables:       "SET LOCAL " + idleTimeout + " = '10min'; LOCK TABLE %s IN EXCLUSIVE MODE",
		MayCreate:        mayCreate,
		Notify:           "NOTIFY " + channel,
		StatementTimeout: timeout,
		IsAway:           isAway,
		Lock:             s.lock,
		Claim:            s.claim,
		Listen:           s.listen,
	})
	if err != nil {
		return nil, fmt.Errorf("cannot open the database of KNACK_DATABASE_URL: %w", err)
	}
	return opened, nil
}

// isAway reports whether an error means that the server cannot serve now, and may later.
func isAway(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		const (
			lostConnection   = "08"
			lackingResources = "53"
			shutdown         = "57"
			readOnlyStandby  = "25006"
		)
		class := refusal.Code[:2]
		return class == lostConnection || class == lackingResources || class == shutdown ||
			refusal.Code == readOnlyStandby
	}

	_, isNetwork := errors.AsType[net.Error](err)
	_, isConnecting := errors.AsType[*pgconn.ConnectError](err)
	return isNetwork || isConnecting || pgconn.SafeToRetry(err) ||
		errors.Is(err, driver.ErrBadConn) || errors.Is(err, sql.ErrConnDone) || errors.Is(err, io.ErrUnexpectedEOF)
}

// A server provides the locks and notifications of [store.Server], on connections outside the pool.
type server struct {
	config      *pgx.ConnConfig
	searchPath  string
	sharedSlots chan struct{} // bounds the connections that hold shared locks

	mu      sync.Mutex
	session *claimSession // nil while no claim is held, and after a failure
}

// listen calls heard on connecting and at each notification, until ctx ends. It connects again after
// any failure. What it misses meanwhile, the regular check of the revision finds.
func (s *server) listen(ctx context.Context, heard func()) {
	for ctx.Err() == nil {
		s.listenOnce(ctx, heard)
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

// listenOnce returns when its connection fails.
func (s *server) listenOnce(ctx context.Context, heard func()) {
	conn, err := pgx.ConnectConfig(ctx, s.config)
	if err != nil {
		return
	}
	defer conn.Close(ctx)

	if _, err := conn.Exec(ctx, "LISTEN "+channel); err != nil {
		return
	}
	for {
		heard()
		if _, err := conn.WaitForNotification(ctx); err != nil {
			return
		}
	}
}
