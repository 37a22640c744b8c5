package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// tables are in an order that keeps references whole. Counters and revisions are apart.
var tables = strings.Fields(`operations changes shelves grants taps snapshots snapshot_skills agents agent_tools proposals
	stale touched reports schedules registry pins assignments tokens audit loads loads_since turns traces
	sandbox_requests deliveries sessions declined agent_grants waivers`)

// A Copy is an installation on its way into another database.
type Copy struct {
	From    []*Store
	Shelves map[string]string // the new name of each folder that moves into the registry
	Rows    map[string][]Row  // by shelf
	Pins    map[string][]string
}

// errNotEmpty is a database that is in use already.
var errNotEmpty = errors.New("the database is not empty, and is not overwritten; copy into a new one, before any server has started on it")

// CheckEmpty fails unless nothing has been stored.
func (s *Store) CheckEmpty(ctx context.Context) error {
	used, err := rows(ctx, s, oneNumber, `SELECT value FROM counters WHERE value > 0`)
	if len(used) > 0 {
		return errNotEmpty
	}
	return err
}

// Import fills an empty database in one transaction, and returns how many rows it took.
func (s *Store) Import(ctx context.Context, c Copy) (copied int64, err error) {
	err = s.write(ctx, func(tx *transaction) {
		if tx.begin(); tx.number(`SELECT CAST(SUM(value) AS BIGINT) FROM counters`) > 1 {
			tx.err = errNotEmpty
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
		tx.exec(`INSERT INTO revisions (topic, item, revision) SELECT shelf, path, $1 FROM registry WHERE TRUE ON CONFLICT DO NOTHING`, tx.revision)
		for _, topic := range []string{TopicAssignments, TopicAgents, TopicTokens, TopicGrants, TopicPins, TopicSandboxes} {
			tx.revise(topic, "")
		}
	})
	return copied, err
}

func (t *transaction) copyCounters(from *Store) {
	counters, err := rows(t.ctx, from, twoTexts, `SELECT name, value FROM counters WHERE name <> 'revision'`)
	t.err = cmp.Or(t.err, err)
	for _, c := range counters {
		n, _ := strconv.ParseInt(c[1], 10, 64) // it is a number
		t.exec(`UPDATE counters SET value = $2 WHERE name = $1 AND value < $2`, c[0], n)
	}
}

func (t *transaction) copyTable(from *Store, table string, shelves map[string]string) (copied int64) {
	if t.err != nil {
		return 0
	}
	found, err := from.db.QueryContext(t.ctx, `SELECT * FROM `+table)
	if t.err = from.server.file.explain(err); err != nil {
		return 0
	}
	defer found.Close()
	columns, _ := found.ColumnTypes() // the rows are open
	names, places, values := make([]string, len(columns)), make([]string, len(columns)), make([]any, len(columns))
	for i, column := range columns {
		names[i], places[i] = column.Name(), fmt.Sprint("$", i+1)
		values[i] = map[string]any{"BOOLEAN": new(bool), "BIGINT": new(int64), "TEXT": new(string)}[column.DatabaseTypeName()]
	}
	insert := fmt.Sprintf(`INSERT INTO %s (%s) VALUES (%s) ON CONFLICT DO NOTHING`, table, strings.Join(names, ", "), strings.Join(places, ", "))
	for t.err == nil && found.Next() {
		t.err = found.Scan(values...)
		if i := slices.Index(names, "shelf"); i >= 0 {
			shelf, _ := values[i].(*string)
			*shelf = cmp.Or(shelves[*shelf], *shelf)
		}
		copied += t.exec(insert, values...)
	}
	t.err = cmp.Or(t.err, from.server.file.explain(found.Err()))
	return copied
}

// NamedTrees returns every archive that anything in the database refers to.
func (s *Store) NamedTrees(ctx context.Context) ([]string, error) {
	held, err := s.HeldTrees(ctx)
	past, pastErr := rows(ctx, s, oneText, `SELECT old_tree FROM changes UNION SELECT new_tree FROM changes`)
	return slices.DeleteFunc(append(held, past...), func(id string) bool { return id == "" }), cmp.Or(err, pastErr)
}
