//go:build unix

package main

import (
	"crypto/sha256"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

// refusedStart returns what a server says as it refuses to start.
func refusedStart(t *testing.T, home string, env ...string) string {
	t.Helper()
	out, err := here(t, home, env, "serve", "--listen", "127.0.0.1:0")
	if err == nil {
		t.Fatalf("it started: %s", out)
	}
	return out
}

// editDatabase changes a home's database into what the first release would have left.
func editDatabase(t *testing.T, home, statement string) {
	t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(home, ".knack", "knack.db"))
	testkit.Must(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), statement)
	testkit.Must(t, err)
}

func TestAShortAdminTokenIsRefused(t *testing.T) {
	home := t.TempDir()
	for _, token := range []string{"a", strings.Repeat("é", 19), "a" + strings.Repeat(" ", 30)} {
		testkit.WantText(t, refusedStart(t, home, "KNACK_ADMIN_TOKEN="+token), "under 20 characters")
	}

	shortest := strings.Repeat("a", 20)
	r := serve(t, home, []string{"KNACK_ADMIN_TOKEN=" + shortest})
	r.as(shortest, "GET /api/admin/tokens", 200)
	r.stop()

	editDatabase(t, home, fmt.Sprintf(`UPDATE tokens SET hash = '%x'`, sha256.Sum256([]byte("a"))))
	serve(t, home, []string{"KNACK_ADMIN_TOKEN="}).as("a", "GET /api/admin/tokens", 401)
}

func revokedTokenStaysRevoked(t *testing.T, env []string) {
	const next = "the-next-admin-token-of-the-tests"
	home := t.TempDir()
	r := serve(t, home, env)
	r.admin("DELETE /api/admin/tokens/first", 200)
	r.stop()

	r = serve(t, home, env)
	r.admin("GET /api/admin/tokens", 401)
	r.stop()
	testkit.WantText(t, read(home, "log"), "KNACK_ADMIN_TOKEN was revoked")

	r = serve(t, home, append(slices.Clone(env), "KNACK_ADMIN_TOKEN="+next))
	if listed := r.as(next, "GET /api/admin/tokens", 200); strings.Count(listed, `"id"`) != 1 {
		t.Errorf("listed %s", listed)
	}
	r.stop()

	r = serve(t, home, env)
	r.admin("GET /api/admin/tokens", 401)
	r.as(next, "GET /api/admin/tokens", 200)
}

func TestARevokedAdminTokenStaysRevoked(t *testing.T) {
	t.Run("SQLite", func(t *testing.T) { revokedTokenStaysRevoked(t, nil) })
	t.Run("PostgreSQL", func(t *testing.T) {
		revokedTokenStaysRevoked(t, []string{"KNACK_DATABASE_URL=" + testkit.StartPostgres(t).Database()})
	})
	t.Run("revoked by the first release", func(t *testing.T) {
		home := t.TempDir()
		serve(t, home, nil).stop()
		editDatabase(t, home, `DELETE FROM tokens`)
		serve(t, home, nil).admin("GET /api/admin/tokens", 401)
	})
}

func TestALostDatabaseIsNotANewInstallation(t *testing.T) {
	for name, lose := range map[string]func(string) error{
		"missing": os.Remove,
		"empty":   func(path string) error { return os.Truncate(path, 0) },
	} {
		t.Run(name, func(t *testing.T) {
			home := testkit.Dir(t, testkit.Files{"src/a/SKILL.md": testkit.Skill("a", "Use when asked.")})
			mustRun(t, home, "fleet", "register", "a", "--path", "src/a")
			database, archives := filepath.Join(home, ".knack", "knack.db"), filepath.Join(home, ".knack", "archives")
			backup := read(home, ".knack/knack.db")
			testkit.Must(t, lose(database))

			testkit.WantText(t, refusedStart(t, home), "missing or empty", "backup")
			for _, line := range []string{"gc --keep-days 0", "install ./src/a", "fleet list", "history", "doctor"} {
				testkit.WantText(t, mustFail(t, home, strings.Fields(line)...), "missing or empty")
			}
			testkit.WantText(t, printed(home, "list"), "missing or empty")

			testkit.Must(t, os.WriteFile(database, []byte(backup), 0o600))
			mustRun(t, home, "fleet", "enable", "a", "--all")
			testkit.WantText(t, mustRun(t, home, "show", "a"), "Steps of a.")

			testkit.Must(t, lose(database))
			testkit.Must(t, os.Rename(archives, archives+"-old"))
			mustRun(t, home, "install", "./src/a")
		})
	}

	t.Run("PostgreSQL", func(t *testing.T) {
		server, home := testkit.StartPostgres(t), t.TempDir()
		env := []string{"KNACK_DATABASE_URL=" + server.Database()}
		serve(t, home, env).stop()

		env = []string{"KNACK_DATABASE_URL=" + server.Database()}
		testkit.WantText(t, refusedStart(t, home, env...), "missing or empty")
		out, _ := here(t, home, env, "gc", "--keep-days", "0")
		testkit.WantText(t, out, "missing or empty")
	})
}
