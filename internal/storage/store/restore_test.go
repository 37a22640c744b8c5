package store

import (
	"path/filepath"
	"slices"
	"testing"
)

// Every table gets a row, whichever migration has made it.
func TestARestoreCoversEveryTable(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx := t.Context()
	open := func(path string) *Store {
		s, err := OpenSQLite(ctx, path, "", nil)
		must(err)
		t.Cleanup(func() { s.Close() })
		return s
	}
	all, err := schemaTables(ctx)
	must(err)

	dir := t.TempDir()
	source := open(filepath.Join(dir, "source"))
	must(source.write(ctx, func(tx *transaction) {
		for _, table := range all {
			ones := slices.Repeat([]any{1}, len(table.columns))
			tx.exec(`INSERT INTO `+table.name+` VALUES `+valueLists(1, len(ones)), ones...)
		}
	}))
	must(source.SaveTo(ctx, filepath.Join(dir, "backup")))

	target := open(filepath.Join(dir, "target"))
	_, err = target.Replace(ctx, Restoration{From: open(filepath.Join(dir, "backup"))})
	must(err)
	for _, table := range all {
		got, err := target.count(ctx, `SELECT COUNT(*) FROM `+table.name+` WHERE `+table.columns[0].name+` = 1`)
		must(err)
		isOfSessions := table.name == "sessions" || table.name == "forms"
		if (got == 0) != isOfSessions {
			t.Errorf("%s has %d of the backup's rows", table.name, got)
		}
	}
}
