package postgres

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/knack/knack/internal/storage/outage"
)

// claims are locks that share one session, so a thousand syncs take one connection.
type claims struct {
	conn *pgx.Conn
	held int
}

// ask ends the session at any failure, and with it every claim: the state of one would be unknown.
func (s *server) ask(c *claims, function, name string) (yes bool, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience) // no one caller may end the session
	defer cancel()
	if c.conn == nil {
		if c.conn, err = pgx.ConnectConfig(ctx, s.config); err != nil {
			return false, err
		}
	}
	if err = c.conn.QueryRow(ctx, "SELECT "+function+"($1)", s.key(name)).Scan(&yes); err != nil {
		c.held = 0
	}
	return yes, err
}

// settle closes a session that holds nothing.
func (s *server) settle(c *claims) {
	if c.held > 0 {
		return
	}
	if s.claims = nil; c.conn != nil {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		c.conn.Close(ctx)
	}
}

func (s *server) claim(ctx context.Context, name string) (release func(), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	s.claims = cmp.Or(s.claims, &claims{})
	c := s.claims
	defer s.settle(c)
	if got, err := s.ask(c, "pg_try_advisory_lock", name); err != nil {
		return nil, outage.Of("the database", err)
	} else if !got {
		return nil, nil
	}
	c.held++
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.claims == c {
			c.held--
			_, _ = s.ask(c, "pg_advisory_unlock", name) // a failure releases it too
			s.settle(c)
		}
	}, nil
}
