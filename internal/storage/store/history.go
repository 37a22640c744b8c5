package store

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// An Operation is one entry of history: changes that were made together, on one shelf or only to settings.
type Operation struct {
	ID       int64
	Token    string
	Time     time.Time
	Action   string
	Actor    string
	Shelf    string // "" if only settings were changed
	LockFile string // "" outside a project
	Undoes   int64
	Changes  []Change // by path
	// Settings are by agent. In a list of history they are only the first few of SettingCount.
	Settings     []SettingChange
	SettingCount int
}

// groupMark stands in a token between the group and the operation's place in it.
const groupMark = "/"

// GroupToken returns the token for one of several operations that are made, and undone, together.
func GroupToken(group string, place int) string { return group + groupMark + strconv.Itoa(place) }

// Group returns what the operation shares with those that were made together with it, or "" if it stands alone.
func (op *Operation) Group() string {
	group, _, isMember := strings.Cut(op.Token, groupMark)
	if !isMember {
		return ""
	}
	return group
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

	if op.Shelf != "" {
		t.exec(`INSERT INTO shelves (shelf, lock_file) VALUES ($1, $2) ON CONFLICT DO NOTHING`, op.Shelf, op.LockFile)
	}
	t.exec(`INSERT INTO operations (id, token, at, action, actor, shelf, lock_file, undoes)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		id, op.Token, op.Time.UnixMilli(), op.Action, op.Actor, op.Shelf, op.LockFile, op.Undoes)
	for _, c := range op.Changes {
		t.exec(`INSERT INTO changes (operation, path, name, skill, old_tree, new_tree, old_origin, new_origin)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
			id, c.Path, c.Name, effects.Skills[c.Path], c.Old.Tree, c.New.Tree, c.Old.Origin, c.New.Origin)
	}
	for _, c := range op.Settings {
		t.exec(`INSERT INTO setting_changes (operation, kind, agent, item, old_value, new_value)
			VALUES ($1, $2, $3, $4, $5, $6)`, id, string(c.Kind), c.Agent, c.Item, c.Old, c.New)
	}
	return id
}

// HasThirdParty reports whether history or the registry has a tree with a receipt.
func (s *Store) HasThirdParty(ctx context.Context, tree string) (bool, error) {
	found, err := rows(ctx, s, oneText, `SELECT new_tree FROM changes WHERE new_tree = $1 AND new_origin LIKE $2
		UNION SELECT tree FROM registry WHERE tree = $1 AND origin LIKE $2`, tree, `{"receipt":%`)
	return len(found) > 0, err
}

// HasOnShelves reports whether any shelf whose name has a prefix holds a tree.
func (s *Store) HasOnShelves(ctx context.Context, prefix, tree string) (bool, error) {
	count, err := s.count(ctx, `SELECT COUNT(*) FROM registry WHERE tree = $1 AND shelf LIKE $2`, tree, prefix+"%")
	return count > 0, err
}

// CountHistory returns how many operations a filter chooses, whatever its range.
func (s *Store) CountHistory(ctx context.Context, f Filter) (int, error) {
	where, args := f.where()
	return s.count(ctx, `SELECT COUNT(*) FROM operations o WHERE `+where, args...)
}

// History returns the operations that a filter chooses, the latest first.
func (s *Store) History(ctx context.Context, f Filter) ([]Operation, error) {
	where, args := f.where()
	chosen := fmt.Sprintf(`SELECT * FROM operations o WHERE %s AND o.id < %d ORDER BY o.id DESC LIMIT %d OFFSET %d`,
		where, f.Range.before(), f.Range.limit(), f.Range.Offset)
	query := `SELECT o.id, o.token, o.at, o.action, o.actor, o.shelf, o.lock_file, o.undoes,
		COALESCE(c.path, ''), COALESCE(c.name, ''), COALESCE(c.skill, ''),
		COALESCE(c.old_tree, ''), COALESCE(c.new_tree, ''), COALESCE(c.old_origin, ''), COALESCE(c.new_origin, '')
		FROM (` + chosen + `) AS o LEFT JOIN changes c ON c.operation = o.id ORDER BY o.id DESC, c.path`

	type row struct {
		Operation
		Change
	}
	fields := func(r *row) []any {
		return []any{
			&r.ID, &r.Token, (*millis)(&r.Time), &r.Action, &r.Actor, &r.Shelf, &r.LockFile, &r.Undoes,
			&r.Path, &r.Name, &r.Skill, &r.Old.Tree, &r.New.Tree, &r.Old.Origin, &r.New.Origin,
		}
	}
	found, err := rows(ctx, s, fields, query, args...)
	if err != nil || len(found) == 0 {
		return nil, err
	}

	// An operation has one row for each of its changes, or one empty row if it is on no shelf.
	var history []Operation
	for _, r := range found {
		if len(history) == 0 || history[len(history)-1].ID != r.ID {
			history = append(history, r.Operation)
		}
		if r.Path != "" {
			last := &history[len(history)-1]
			last.Changes = append(last.Changes, r.Change)
		}
	}
	return history, s.addSettings(ctx, history, f)
}

// UndoneBy returns, for each operation from an ID on that stands undone, the operation that undid it.
// An operation whose undo has been undone is in force again.
func (s *Store) UndoneBy(ctx context.Context, from int64) (map[int64]int64, error) {
	fields := func(op *Operation) []any { return []any{&op.ID, &op.Undoes} }
	const query = `SELECT id, undoes FROM operations WHERE id > $1 AND undoes >= $1 ORDER BY id DESC`
	undos, err := rows(ctx, s, fields, query, from)
	if err != nil {
		return nil, err
	}

	undoneBy := map[int64]int64{}
	for _, undo := range undos {
		if undoneBy[undo.ID] == 0 && undoneBy[undo.Undoes] == 0 {
			undoneBy[undo.Undoes] = undo.ID
		}
	}
	return undoneBy, nil
}

// Shelves returns every shelf that has been written to, as pairs of its location and its lock file.
func (s *Store) Shelves(ctx context.Context) ([][2]string, error) {
	return rows(ctx, s, twoTexts, `SELECT shelf, lock_file FROM shelves`)
}
