package store

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// An Operation is one entry of history: changes that were made together, on one shelf.
type Operation struct {
	ID       int64
	Token    string
	Time     time.Time
	Action   string
	Actor    string
	Shelf    string
	LockFile string // "" outside a project
	Undoes   int64
	Changes  []Change // by path
}

// A Change is one path of a shelf, before and after.
type Change struct {
	Path, Name string
	Old, New   Version
}

// A Version is what a path held.
type Version struct {
	Tree   string // an archive's ID; "" for nothing
	Origin string // JSON that the store does not read
}

// Record adds an operation, unless one with its token is there, and returns its ID.
func (s *Store) Record(ctx context.Context, op Operation) (id int64, err error) {
	err = s.write(ctx, func(tx *transaction) { id = tx.record(op) })
	return id, err
}

func (t *transaction) record(op Operation) (id int64) {
	if id = t.number(`SELECT COALESCE(MAX(id), 0) FROM operations WHERE token = $1`, op.Token); id != 0 {
		return id
	}
	id = t.next("operations")
	t.exec(`INSERT INTO shelves (shelf, lock_file) VALUES ($1, $2) ON CONFLICT DO NOTHING`, op.Shelf, op.LockFile)
	t.exec(`INSERT INTO operations (id, token, at, action, actor, shelf, lock_file, undoes) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		id, op.Token, op.Time.UnixMilli(), op.Action, op.Actor, op.Shelf, op.LockFile, op.Undoes)
	for _, c := range op.Changes {
		t.exec(`INSERT INTO changes (operation, path, name, old_tree, new_tree, old_origin, new_origin) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
			id, c.Path, c.Name, c.Old.Tree, c.New.Tree, c.Old.Origin, c.New.Origin)
	}
	return id
}

// A Filter chooses operations. A zero field chooses all.
type Filter struct {
	ID    int64
	Name  string // of a skill that it changed
	Since time.Time
	// Shelves chooses all if it is nil, and none if it is empty.
	Shelves []string
	Range   Range
}

// where returns the filter, less its range, as a condition on "operations o" and its arguments.
func (f Filter) where() (condition string, args []any) {
	arg := func(value any) string {
		args = append(args, value)
		return "$" + strconv.Itoa(len(args))
	}

	conditions := []string{`EXISTS (SELECT 1 FROM changes WHERE operation = o.id)`}
	if f.ID != 0 {
		conditions = append(conditions, `o.id = `+arg(f.ID))
	}
	if f.Name != "" {
		conditions = append(conditions, `o.id IN (SELECT operation FROM changes WHERE name = `+arg(f.Name)+`)`)
	}
	if f.Since.UnixMilli() > 0 {
		conditions = append(conditions, `o.at >= `+arg(f.Since.UnixMilli()))
	}
	if f.Shelves != nil {
		list := []string{"NULL"} // which matches nothing, and keeps an empty list valid SQL
		for _, shelf := range f.Shelves {
			list = append(list, arg(shelf))
		}
		conditions = append(conditions, `o.shelf IN (`+strings.Join(list, ", ")+`)`)
	}
	return strings.Join(conditions, " AND "), args
}

// CountHistory returns how many operations a filter chooses, whatever its range.
func (s *Store) CountHistory(ctx context.Context, f Filter) (int, error) {
	where, args := f.where()
	return s.count(ctx, `SELECT COUNT(*) FROM operations o WHERE `+where, args...)
}

// History returns operations, the latest first.
func (s *Store) History(ctx context.Context, f Filter) ([]Operation, error) {
	type row struct {
		Operation
		Change
	}
	where, args := f.where()
	chosen := fmt.Sprintf(`SELECT * FROM operations o WHERE %s AND o.id < %d ORDER BY o.id DESC LIMIT %d OFFSET %d`,
		where, f.Range.before(), f.Range.limit(), f.Range.Offset)

	found, err := rows(ctx, s, func(r *row) []any {
		return []any{&r.ID, &r.Token, (*millis)(&r.Time), &r.Action, &r.Actor, &r.Shelf, &r.LockFile, &r.Undoes, &r.Path, &r.Name, &r.Old.Tree, &r.New.Tree, &r.Old.Origin, &r.New.Origin}
	}, `SELECT o.id, o.token, o.at, o.action, o.actor, o.shelf, o.lock_file, o.undoes, c.path, c.name, c.old_tree, c.new_tree, c.old_origin, c.new_origin
		FROM (`+chosen+`) AS o JOIN changes c ON c.operation = o.id ORDER BY o.id DESC, c.path`, args...)
	var history []Operation
	for _, r := range found {
		if len(history) == 0 || history[len(history)-1].ID != r.ID {
			history = append(history, r.Operation)
		}
		last := &history[len(history)-1]
		last.Changes = append(last.Changes, r.Change)
	}
	return history, err
}

// Forget drops operations up to an ID.
func (s *Store) Forget(ctx context.Context, through int64) error {
	return s.write(ctx, func(tx *transaction) {
		tx.exec(`INSERT INTO touched (shelf, path, at) SELECT o.shelf, c.path, MAX(o.at) FROM operations o JOIN changes c ON c.operation = o.id
			WHERE o.id <= $1 AND c.new_tree <> '' GROUP BY o.shelf, c.path ON CONFLICT (shelf, path) DO UPDATE SET at = excluded.at`, through)
		tx.exec(`DELETE FROM operations WHERE id <= $1`, through)
	})
}

// Touched returns when each path of a shelf was last given content.
func (s *Store) Touched(ctx context.Context, shelf string) (map[string]time.Time, error) {
	return times(ctx, s, `SELECT path, MAX(at) FROM (SELECT path, at FROM touched WHERE shelf = $1 UNION ALL
		SELECT c.path, o.at FROM operations o JOIN changes c ON c.operation = o.id WHERE o.shelf = $1 AND c.new_tree <> '') AS writes GROUP BY path`, shelf)
}

// HeldTrees returns the archives that the registry, snapshots, reviews and pending proposals refer to.
func (s *Store) HeldTrees(ctx context.Context) ([]string, error) {
	return rows(ctx, s, oneText, `SELECT tree FROM snapshot_skills UNION SELECT tree FROM grants UNION SELECT tree FROM registry
		UNION SELECT tree FROM agent_grants
		UNION SELECT base_tree FROM proposals WHERE status = $1 UNION SELECT new_tree FROM proposals WHERE status = $1`, Pending)
}

// Shelves returns every shelf that has been written to, with its lock file.
func (s *Store) Shelves(ctx context.Context) ([][2]string, error) {
	return rows(ctx, s, twoTexts, `SELECT shelf, lock_file FROM shelves`)
}
