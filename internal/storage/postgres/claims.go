package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/knack/knack/internal/storage/outage"
)

// A claimSession is the connection that all claims share, so a thousand syncs take one connection.
type claimSession struct {
	conn *pgx.Conn
	held int // how many claims it holds
}

// claim takes an advisory lock in the shared session, or returns nil if another process has the lock.
func (s *server) claim(ctx context.Context, name string) (release func(), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	if s.session == nil {
		s.session = &claimSession{}
	}
	session := s.session
	defer s.closeIfIdle(session)

	claimed, err := s.call(session, "pg_try_advisory_lock", name)
	if err != nil {
		return nil, outage.Of("the database", err)
	}
	if !claimed {
		return nil, nil
	}

	session.held++
	return func() { s.releaseClaim(session, name) }, nil
}

func (s *server) releaseClaim(session *claimSession, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.session != session {
		return // the claim ended with its session
	}

	session.held--
	_, _ = s.call(session, "pg_advisory_unlock", name) // a failure releases the claim too
	s.closeIfIdle(session)
}

// call runs one of PostgreSQL's lock functions in the session, and connects first if need be. A failure
// gives up every claim of the session, since their state is then unknown.
func (s *server) call(session *claimSession, function, name string) (bool, error) {
	// The context is not a caller's, since no single caller may end the session.
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()

	if session.conn == nil {
		conn, err := pgx.ConnectConfig(ctx, s.config)
		if err != nil {
			return false, err
		}
		session.conn = conn
	}

	var succeeded bool
	err := session.conn.QueryRow(ctx, "SELECT "+function+"($1)", s.key(name)).Scan(&succeeded)
	if err != nil {
		session.held = 0
		return false, err
	}
	return succeeded, nil
}

// closeIfIdle closes a session that holds no claim.
func (s *server) closeIfIdle(session *claimSession) {
	if session.held > 0 {
		return
	}

	s.session = nil
	if session.conn != nil {
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		defer cancel()
		session.conn.Close(ctx)
	}
}
