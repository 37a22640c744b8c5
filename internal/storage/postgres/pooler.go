package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/knack/knack/internal/storage/outage"
)

const (
	searchPath  = "search_path"
	idleTimeout = "idle_in_transaction_session_timeout"
)

// sessionSettings are set after connecting, since PgBouncer refuses them in the startup packet.
type sessionSettings map[string]string

// takeSessionSettings moves those settings out of a configuration.
func takeSessionSettings(config *pgx.ConnConfig) sessionSettings {
	// A replica that is cut off in a transaction must not hold up the others.
	settings := sessionSettings{idleTimeout: "30s"}

	for _, name := range []string{searchPath, idleTimeout} {
		if value, given := config.RuntimeParams[name]; given {
			settings[name] = value
			delete(config.RuntimeParams, name)
		}
	}
	return settings
}

func (settings sessionSettings) apply(ctx context.Context, conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	for name, value := range settings {
		_, err := conn.Exec(ctx, "SELECT set_config($1, $2, false)", pgx.QueryExecModeExec, name, value)
		if err != nil {
			return err
		}
	}
	return nil
}

// ErrSharedSessions refuses a pooler that lends one server connection to several clients. Two replicas could then
// both hold a lock, and gc could delete an archive that is being registered.
var ErrSharedSessions = errors.New("it is behind a pooler in transaction or statement mode, where knack's locks " +
	"do not hold; set pool_mode = session for this database, or connect directly")

// checkPooler fails unless each connection has a session of PostgreSQL to itself.
func checkPooler(ctx context.Context, config *pgx.ConnConfig) error {
	ctx, cancel := context.WithTimeout(ctx, config.ConnectTimeout+timeout)
	defer cancel()

	isShared, err := sharesSessions(ctx, config)
	switch {
	case err != nil && (isAway(err) || ctx.Err() != nil):
		return outage.Of("the database", err)
	case err != nil:
		return err
	case isShared:
		return ErrSharedSessions
	}
	return nil
}

// sharesSessions asks, on two connections in turn, which server process answers. A pooler that shares sessions
// gives itself away by using one process for both, or two for one.
func sharesSessions(ctx context.Context, config *pgx.ConnConfig) (bool, error) {
	const rounds = 5

	first, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return false, err
	}
	defer first.Close(ctx)

	// A pooler makes up the process ID that it announces, where PostgreSQL announces its own.
	firstID, err := backendID(ctx, first)
	if err != nil || firstID == first.PgConn().PID() {
		return false, err
	}

	second, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return false, err
	}
	defer second.Close(ctx)

	users := map[uint32]*pgx.Conn{firstID: first}
	for range rounds {
		for _, conn := range []*pgx.Conn{second, first} {
			id, err := backendID(ctx, conn)
			if err != nil {
				return false, err
			}
			if users[id] != nil && users[id] != conn {
				return true, nil
			}
			users[id] = conn
		}
	}
	return len(users) > 2, nil
}

// backendID leaves nothing in the session, which may be another client's next.
func backendID(ctx context.Context, conn *pgx.Conn) (uint32, error) {
	var id int32
	err := conn.QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeSimpleProtocol).Scan(&id)
	return uint32(id), err
}
