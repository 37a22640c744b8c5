package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
)

// A schemaTable is a table as the migrations make it.
type schemaTable struct {
	name    string
	columns []schemaColumn
}

type schemaColumn struct{ name, kind string }

// schemaTables returns every table but the record of migrations, each after those that it refers to. It reads
// them from a new database, so a backup has the tables of later migrations, and none of another program's.
func schemaTables(ctx context.Context) ([]schemaTable, error) {
	empty, err := OpenEmpty(ctx)
	if err != nil {
		return nil, err
	}
	defer empty.Close()

	names, err := rows(ctx, empty, oneText, `SELECT name FROM sqlite_master
		WHERE type = 'table' AND name <> 'schema_versions' AND name NOT LIKE 'sqlite%' ORDER BY rowid`)
	if err != nil {
		return nil, err
	}

	all := make([]schemaTable, len(names))
	fields := func(c *schemaColumn) []any { return []any{&c.name, &c.kind} }
	for i, name := range names {
		columns, err := rows(ctx, empty, fields, `SELECT name, type FROM pragma_table_info($1)`, name)
		if err != nil {
			return nil, err
		}
		all[i] = schemaTable{name: name, columns: columns}
	}
	return all, nil
}

// isServer reports whether the database is PostgreSQL, and not SQLite.
func (s *Store) isServer() bool { return s.server.LockTables != "" }

// SaveTo writes the database, as it is at one moment, to a new SQLite file.
func (s *Store) SaveTo(ctx context.Context, path string) (err error) {
	w := s.startWatchdog(ctx)
	defer func() { err = w.stop(err) }()

	if !s.isServer() {
		_, err = s.db.ExecContext(w.ctx, `VACUUM INTO $1`, path)
		return err
	}

	w.bePatient()
	snapshot, err := s.db.BeginTx(w.ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { _ = snapshot.Rollback() }() // it has changed nothing
	return saveTables(w, snapshot, path)
}

// saveTables copies all that a transaction sees to a new SQLite file.
func saveTables(w *watchdog, from *sql.Tx, path string) error {
	all, err := schemaTables(w.ctx)
	if err != nil {
		return err
	}
	file, err := OpenSQLite(w.ctx, path, "nothing", nil)
	if err != nil {
		return err
	}

	err = file.write(w.ctx, func(tx *transaction) {
		for _, table := range all {
			tx.exec(`DELETE FROM ` + table.name) // a migration may have added rows
		}
		for _, table := range all {
			w.reset()
			tx.addRows(from, table)
		}
	})
	return errors.Join(err, file.Close())
}

// addRows copies a table's rows from another database, except those whose keys are taken.
func (t *transaction) addRows(from querier, table schemaTable) {
	if t.err != nil {
		return
	}
	var names []string
	for _, column := range table.columns {
		names = append(names, column.name)
	}
	columns := strings.Join(names, ", ")

	found, err := from.QueryContext(t.ctx, `SELECT `+columns+` FROM `+table.name)
	if err != nil {
		t.fail(err)
		return
	}
	defer found.Close()

	var batch []any
	insert := func() {
		values := valueLists(len(batch)/len(names), len(names))
		query := fmt.Sprintf(`INSERT INTO %s (%s) VALUES %s ON CONFLICT DO NOTHING`, table.name, columns, values)
		t.exec(query, batch...)
		batch = nil
	}
	for t.err == nil && found.Next() {
		row, err := scanRow(found, table)
		t.fail(err)
		batch = append(batch, row...)
		if len(batch) == rowsPerInsert*len(names) {
			insert()
		}
	}
	t.fail(found.Err())
	if len(batch) > 0 {
		insert()
	}
}

// scanRow returns values that both kinds of database take.
func scanRow(found *sql.Rows, table schemaTable) ([]any, error) {
	row := make([]any, len(table.columns))
	targets := make([]any, len(row))
	for i := range row {
		targets[i] = &row[i]
	}
	if err := found.Scan(targets...); err != nil {
		return nil, err
	}

	// SQLite gives a boolean as a number, which PostgreSQL refuses.
	for i, column := range table.columns {
		if number, ok := row[i].(int64); ok && column.kind == "BOOLEAN" {
			row[i] = number != 0
		}
	}
	return row, nil
}
