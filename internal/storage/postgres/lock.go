package postgres

import (
	"context"
	"errors"
	"hash/fnv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/knack/knack/internal/storage/outage"
)

// key returns the number of the advisory lock with a name. It includes the search path, to tell apart
// installations that have a schema each in one database.
func (s *server) key(name string) int64 {
	h := fnv.New64a()
	h.Write([]byte("knack " + s.searchPath + " " + name))
	return int64(h.Sum64() >> 1)
}

// lock takes an advisory lock. Without wait it returns nil if another has the lock. Each lock has a
// connection of its own, so that holders never wait for the pool, and the lock ends with the process.
func (s *server) lock(ctx context.Context, name string, shared, wait bool) (release func(), err error) {
	query := "SELECT pg_try_advisory_lock($1)"
	freeSlot := func() {}
	if shared {
		select {
		case s.sharedSlots <- struct{}{}:
		case <-time.After(timeout):
			return nil, outage.Of("the database", errors.New("too many writes are waiting for it"))
		}
		query = "SELECT pg_try_advisory_lock_shared($1)"
		freeSlot = func() { <-s.sharedSlots }
	}

	conn, err := pgx.ConnectConfig(ctx, s.config)
	if err != nil {
		freeSlot()
		return nil, outage.Of("the database", err)
	}
	release = func() {
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		defer cancel()
		_, _ = conn.Exec(ctx, "SELECT pg_advisory_unlock_all()") // closing does it too, but not at once
		conn.Close(ctx)
		freeSlot()
	}

	for {
		locked, err := tryLock(ctx, conn, query, s.key(name))
		switch {
		case locked:
			return release, nil
		case err != nil:
			release()
			return nil, outage.Of("the database", err)
		case !wait:
			release()
			return nil, nil
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func tryLock(ctx context.Context, conn *pgx.Conn, query string, key int64) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	var locked bool
	err := conn.QueryRow(ctx, query, pgx.QueryExecModeExec, key).Scan(&locked)
	return locked, err
}
