package store_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	modernc "modernc.org/sqlite"

	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/testkit"
)

func TestEachFailureOfSQLiteNamesItsFileAndTheWayOut(t *testing.T) {
	exec := func(t *testing.T, s *store.Store, statement string) {
		_, err := s.DB().ExecContext(t.Context(), statement)
		testkit.Must(t, err)
	}
	reopen := func(t *testing.T, path string) (*store.Store, error) {
		s, err := store.OpenSQLite(t.Context(), path, "all the taps", nil)
		if err == nil {
			t.Cleanup(func() { s.Close() })
		}
		return s, err
	}
	for name, c := range map[string]struct {
		spoil func(t *testing.T, s *store.Store, path string)
		anew  bool
		code  int
		want  string
	}{
		"garbage": {func(t *testing.T, _ *store.Store, path string) {
			testkit.Must(t, os.WriteFile(path, bytes.Repeat([]byte("garbage "), 1000), 0o600))
		}, true, 26, "from a backup, or if there is none move it away, which loses all the taps"},
		"a page": {func(t *testing.T, s *store.Store, path string) {
			var page, size int
			const query = `SELECT rootpage, page_size FROM sqlite_schema, pragma_page_size WHERE name = 'taps'`
			testkit.Must(t, s.DB().QueryRowContext(t.Context(), query).Scan(&page, &size))
			data, err := os.ReadFile(path)
			copy(data[(page-1)*size:], bytes.Repeat([]byte{0xff}, size))
			testkit.Must(t, errors.Join(err, os.WriteFile(path, data, 0o600)))
			again, err := reopen(t, path)
			testkit.Must(t, err)
			testkit.WantError(t, again.Check(t.Context()), path, "is damaged", "backup")
		}, true, 11, "from a backup"},
		"full": {func(t *testing.T, s *store.Store, _ string) {
			exec(t, s, `PRAGMA max_page_count = 1`)
		}, false, 13, "free some space"},
		"read-only": {func(t *testing.T, s *store.Store, _ string) {
			exec(t, s, `PRAGMA query_only = 1`)
		}, false, 8, "KNACK_HOME"},
		"locked": {func(t *testing.T, s *store.Store, path string) {
			rival, err := reopen(t, path)
			testkit.Must(t, err)
			exec(t, s, `PRAGMA busy_timeout = 0`)
			exec(t, rival, `BEGIN IMMEDIATE`)
		}, false, 5, "locked by another process"},
		"a folder": {func(t *testing.T, s *store.Store, path string) {
			testkit.Must(t, errors.Join(s.Close(), os.Remove(path), os.Mkdir(path, 0o755)))
		}, true, 14, "is a folder"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "knack.db")
			s, err := reopen(t, path)
			testkit.Must(t, err)
			testkit.Must(t, s.Check(t.Context()))

			c.spoil(t, s, path)
			if c.anew {
				s, err = reopen(t, path)
			}
			if err == nil {
				_, err = writerOf(s).AddTap(t.Context(), store.Tap{Name: "a", Source: strings.Repeat("long", 100_000)})
			}
			testkit.WantError(t, err, path, c.want)
			if driver, ok := errors.AsType[*modernc.Error](err); !ok || driver.Code()&0xff != c.code {
				t.Errorf("%v is not the driver's error %d", err, c.code)
			}
			if damaged := c.code == 11 || c.code == 26; strings.Contains(err.Error(), "move it away") != damaged {
				t.Errorf("the wrong advice: %v", err)
			}
		})
	}
}
