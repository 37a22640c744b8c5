//go:build unix

package main

import (
	"errors"
	"strings"
	"testing"

	"github.com/knack/knack/internal/storage/postgres"
	"github.com/knack/knack/internal/testkit"
)

// throughPgBouncer runs what needs two replicas behind a PgBouncer, which so is tested with locks,
// notifications and long transactions.
func throughPgBouncer(t *testing.T, c cluster) {
	env := c.env()
	direct := strings.TrimPrefix(env[0], "KNACK_DATABASE_URL=")
	for _, mode := range []string{"transaction", "statement"} {
		_, err := postgres.Open(t.Context(), c.BehindPgBouncer(direct, mode), nil)
		if !errors.Is(err, postgres.ErrSharedSessions) {
			t.Errorf("in %s mode: %v", mode, err)
		}
	}

	pooled := c.BehindPgBouncer(direct, "session")
	locksHold(t, pooled+"?search_path=public")

	env[0] = "KNACK_DATABASE_URL=" + pooled
	t.Run("tokens", func(t *testing.T) { tokensExpire(t, serve(t, t.TempDir(), env), serve(t, t.TempDir(), env)) })
	t.Run("signing in", func(t *testing.T) { signingInWithOpenIDConnect(t, env) })
	t.Run("restoring", func(t *testing.T) { restoringUnderReplicas(t, env) })
}

func locksHold(t *testing.T, url string) {
	db, err := postgres.Open(t.Context(), url, nil)
	testkit.Must(t, err)
	defer db.Close()

	release, err := db.Server().Lock(t.Context(), "test", false, false)
	testkit.Must(t, err)
	defer release()
	again, err := db.Server().Lock(t.Context(), "test", false, false)
	testkit.Must(t, err)
	if again != nil {
		again()
		t.Error("two hold one lock")
	}
}
