package store

import (
	"context"
	"fmt"
	"slices"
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
	Path string
	Name string // of its receipt and its entry in the lock
	// Skill is its name in the catalog. It is "" where that is not known, as in older entries.
	Skill    string
	Old, New Version
}

// A Version is what a path held.
type Version struct {
	Tree   string // an archive's ID; "" for nothing
	Origin string // JSON that the store does not read
}

// Record adds an operation with its effects, unless one with its token is there, and returns its ID.
func (w Writer) Record(ctx context.Context, op Operation, effects Effects) (id int64, err error) {
	err = w.write(ctx, func(tx *transaction, entry *Event) bool {
		id = tx.number(`SELECT COALESCE(MAX(id), 0) FROM operations WHERE token = $1`, op.Token)
		if id != 0 {
			return false
		}
		id = tx.record(op, effects, entry)
		return true
	})
	return id, err
}

// record adds an operation, and completes its entry in the audit log with the operation's ID.
func (t *transaction) record(op Operation, effects Effects, entry *Event) int64 {
	// The effects may take a revision. Every transaction takes that before any other counter,
	// or two replicas could deadlock.
	t.apply(op.Time, effects)

	id := t.next("operations")
	entry.Detail += ", as history's entry " + strconv.FormatInt(id, 10)

	t.exec(`INSERT INTO shelves (shelf, lock_file) VALUES ($1, $2) ON CONFLICT DO NOTHING`, op.Shelf, op.LockFile)
	t.exec(`INSERT INTO operations (id, token, at, action, actor, shelf, lock_file, undoes)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		id, op.Token, op.Time.UnixMilli(), op.Action, op.Actor, op.Shelf, op.LockFile, op.Undoes)
	for _, c := range op.Changes {
		t.exec(`INSERT INTO changes (operation, path, name, skill, old_tree, new_tree, old_origin, new_origin)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
			id, c.Path, c.Name, effects.Skills[c.Path], c.Old.Tree, c.New.Tree, c.Old.Origin, c.New.Origin)
	}
	return id
}

// HasThirdParty reports whether history or the registry has a tree with a receipt.
func (s *Store) HasThirdParty(ctx context.Context, tree string) (bool, error) {
	found, err := rows(ctx, s, oneText, `SELECT new_tree FROM changes WHERE new_tree = $1 AND new_origin LIKE $2
		UNION SELECT tree FROM registry WHERE tree = $1 AND origin LIKE $2`, tree, `{"receipt":%`)
	return len(found) > 0, err
}

// A Place is one path of one shelf.
type Place struct{ Shelf, Path string }

// A Subject is the skill whose history is wanted.
type Subject struct {
	Name string
	// Places are where the catalog has skills of that name now. Their history counts whatever they
	// were called before. Without any, the name may also be a folder's or a registered ID.
	Places []Place
}

// Matches reports whether a change on a shelf is to the subject.
func (s Subject) Matches(shelf string, c Change) bool {
	byRecord := c.Name == s.Name && (c.Skill == "" || len(s.Places) == 0)
	return c.Skill == s.Name || byRecord || slices.Contains(s.Places, Place{Shelf: shelf, Path: c.Path})
}

// condition is Matches in SQL, for "operations o".
func (s Subject) condition(arg func(string) string) string {
	name := arg(s.Name)
	byRecord := `name = ` + name
	if len(s.Places) > 0 {
		byRecord += ` AND skill = ''`
	}

	either := []string{`o.id IN (SELECT operation FROM changes WHERE skill = ` + name + ` OR ` + byRecord + `)`}
	for _, place := range s.Places {
		either = append(either, `o.shelf = `+arg(place.Shelf)+
			` AND o.id IN (SELECT operation FROM changes WHERE path = `+arg(place.Path)+`)`)
	}
	return `(` + strings.Join(either, ` OR `) + `)`
}

// A Filter chooses operations. A zero field chooses all.
type Filter struct {
	ID    int64
	Skill Subject // that it changed
	Path  string  // that it changed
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
	if f.Skill.Name != "" {
		conditions = append(conditions, f.Skill.condition(func(text string) string { return arg(text) }))
	}
	if f.Path != "" {
		conditions = append(conditions, `o.id IN (SELECT operation FROM changes WHERE path = `+arg(f.Path)+`)`)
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
		return []any{
			&r.ID, &r.Token, (*millis)(&r.Time), &r.Action, &r.Actor, &r.Shelf, &r.LockFile, &r.Undoes,
			&r.Path, &r.Name, &r.Skill, &r.Old.Tree, &r.New.Tree, &r.Old.Origin, &r.New.Origin,
		}
	}, `SELECT o.id, o.token, o.at, o.action, o.actor, o.shelf, o.lock_file, o.undoes,
		c.path, c.name, c.skill, c.old_tree, c.new_tree, c.old_origin, c.new_origin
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

// Forget drops operations up to an ID, and the proposals from before a time that have been decided.
func (w Writer) Forget(ctx context.Context, through int64, before time.Time) error {
	return w.change(ctx, func(tx *transaction) {
		tx.exec(`INSERT INTO touched (shelf, path, at)
			SELECT o.shelf, c.path, MAX(o.at) FROM operations o JOIN changes c ON c.operation = o.id
			WHERE o.id <= $1 AND c.new_tree <> '' GROUP BY o.shelf, c.path
			ON CONFLICT (shelf, path) DO UPDATE SET at = excluded.at`, through)
		tx.exec(`DELETE FROM operations WHERE id <= $1`, through)
		tx.exec(`DELETE FROM proposals WHERE status <> $1 AND at <= $2`, Pending, before.UnixMilli())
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
