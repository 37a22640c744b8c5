package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// tables are those that Import copies, in an order that keeps references whole. Counters and revisions
// are handled apart.
var tables = []string{
	"operations", "changes", "shelves", "grants", "taps", "snapshots", "snapshot_skills", "agents", "agent_tools",
	"proposals", "stale", "touched", "reports", "schedules", "registry", "pins", "assignments", "tokens", "audit",
	"loads", "loads_since", "turns", "traces", "sandbox_requests", "deliveries", "sessions", "declined",
	"agent_grants", "waivers", "forms", "setting_changes", "known_updates", "skill_switches", "profiles",
	"token_uses", "client_loads", "client_spans",
	"recalls",
	"rollout_counts",
	"test_results", "test_runs",
}

// A Copy is an installation on its way into another database.
type Copy struct {
	From    []*Store
	Shelves map[string]string   // the new name of each folder that moves into the registry
	Rows    map[string][]Row    // the skills of those folders, by shelf
	Pins    map[string][]string // the names that are pinned in them, by shelf
}

// errNotEmpty refuses a copy into a database that is in use already.
var errNotEmpty = errors.New("the database is not empty, and is not overwritten; " +
	"copy into a new one, before any server has started on it")

// CheckEmpty fails unless nothing has been stored.
func (s *Store) CheckEmpty(ctx context.Context) error {
	used, err := rows(ctx, s, oneNumber, `SELECT value FROM counters WHERE value > 0`)
	if err != nil {
		return err
	}
	if len(used) > 0 {
		return errNotEmpty
	}
	return nil
}

// Import fills an empty database in one transaction, and returns how many rows it took.
func (s *Store) Import(ctx context.Context, c Copy) (copied int64, err error) {
	err = s.write(ctx, func(tx *transaction) {
		// In an empty database, this transaction's own revision is all that has been counted.
		tx.begin()
		if tx.number(`SELECT CAST(SUM(value) AS BIGINT) FROM counters`) > 1 {
			tx.fail(errNotEmpty)
		}

		for _, from := range c.From {
			for _, table := range tables {
				copied += tx.copyTable(from, table, c.Shelves)
			}
			tx.copyCounters(from)
		}

		for shelf, all := range c.Rows {
			for _, r := range all {
				tx.put(shelf, Change{Path: r.Path, New: r.Version}, r.Facts, r.Updated)
			}
		}
		for shelf, names := range c.Pins {
			for _, name := range names {
				tx.exec(`INSERT INTO pins (shelf, name) VALUES ($1, $2) ON CONFLICT DO NOTHING`, shelf, name)
			}
		}

		tx.reviseAll()
	})
	return copied, err
}

// reviseAll records that everything has changed, so that mirrors read all of it.
func (t *transaction) reviseAll() {
	// SQLite needs the WHERE to tell ON CONFLICT from a join's ON.
	t.exec(`INSERT INTO revisions (topic, item, revision)
		SELECT shelf, path, $1 FROM registry WHERE TRUE ON CONFLICT DO NOTHING`, t.revision)

	topics := []string{
		TopicAssignments, TopicAgents, TopicTokens, TopicGrants, TopicPins, TopicSandboxes, TopicSwitches,
		TopicRecalls,
	}
	for _, topic := range topics {
		t.revise(topic, "")
	}
}

// copyCounters raises each counter to its value in another database, so that no ID is used twice.
func (t *transaction) copyCounters(from *Store) {
	type counter struct {
		name  string
		value int64
	}
	fields := func(c *counter) []any { return []any{&c.name, &c.value} }
	counters, err := rows(t.ctx, from, fields, `SELECT name, value FROM counters WHERE name <> 'revision'`)
	t.fail(err)

	for _, c := range counters {
		t.exec(`UPDATE counters SET value = $2 WHERE name = $1 AND value < $2`, c.name, c.value)
	}
}

// copyTable copies a table from another database, with the new names of shelves, and returns how many
// rows it added.
func (t *transaction) copyTable(from *Store, table string, newNames map[string]string) (copied int64) {
	if t.err != nil {
		return 0
	}
	found, err := from.db.QueryContext(t.ctx, `SELECT * FROM `+table)
	if err != nil {
		t.fail(from.server.file.explain(err))
		return 0
	}
	defer found.Close()

	columns, _ := found.ColumnTypes() // the rows are open
	insert := insertStatement(table, columns)
	values := make([]any, len(columns))
	var shelf *string // nil if the table has no such column
	for i, column := range columns {
		values[i] = newColumnValue(column)
		if column.Name() == "shelf" {
			shelf, _ = values[i].(*string)
		}
	}

	for t.err == nil && found.Next() {
		t.fail(found.Scan(values...))
		if shelf != nil && newNames[*shelf] != "" {
			*shelf = newNames[*shelf]
		}
		copied += t.exec(insert, values...)
	}
	t.fail(from.server.file.explain(found.Err()))
	return copied
}

func insertStatement(table string, columns []*sql.ColumnType) string {
	var names, placeholders []string
	for i, column := range columns {
		names = append(names, column.Name())
		placeholders = append(placeholders, "$"+strconv.Itoa(i+1))
	}
	return fmt.Sprintf(`INSERT INTO %s (%s) VALUES (%s) ON CONFLICT DO NOTHING`,
		table, strings.Join(names, ", "), strings.Join(placeholders, ", "))
}

// newColumnValue returns a pointer to scan a column into. It is typed, since SQLite would give a boolean as
// a number, which PostgreSQL refuses. For a type that the schema does not use it is nil, and the scan fails.
func newColumnValue(column *sql.ColumnType) any {
	switch column.DatabaseTypeName() {
	case "BOOLEAN":
		return new(bool)
	case "BIGINT":
		return new(int64)
	case "TEXT":
		return new(string)
	}
	return nil
}
