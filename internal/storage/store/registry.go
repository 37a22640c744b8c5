package store

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/knack/knack/internal/text/fault"
)

// SystemShelf is the registry's shelf of the skills that can be assigned.
const SystemShelf = "registry:system"

// A Row is one path of a shelf in the registry.
type Row struct {
	Path string
	Version
	Facts            string // JSON that the store does not read
	Created, Updated time.Time
}

// Rows returns a shelf's row at a path, or for "" all its rows.
func (s *Store) Rows(ctx context.Context, shelf, path string) ([]Row, error) {
	const query = `SELECT path, tree, origin, facts, created_at, updated_at FROM registry WHERE shelf = $1`
	fields := func(r *Row) []any {
		return []any{&r.Path, &r.Tree, &r.Origin, &r.Facts, (*millis)(&r.Created), (*millis)(&r.Updated)}
	}

	if path == "" {
		return rows(ctx, s, fields, query, shelf)
	}
	return rows(ctx, s, fields, query+` AND path = $2`, shelf, path)
}

// A ChangedError says that a row is no longer what was read.
type ChangedError struct{ Path string }

func (e *ChangedError) Error() string { return e.Path + " has changed" }

// FaultKind implements [fault.Error].
func (e *ChangedError) FaultKind() fault.Kind { return fault.Conflict }

// An EnabledError says that a skill cannot be deleted, since agents have it enabled.
type EnabledError struct {
	Skill  string
	Agents []string
}

func (e *EnabledError) Error() string {
	const maxNamed = 10
	agents := strings.Join(e.Agents, ", ")
	if len(e.Agents) > maxNamed {
		agents = fmt.Sprintf("%s and %d more", strings.Join(e.Agents[:maxNamed], ", "), len(e.Agents)-maxNamed)
	}

	const remedy = "disable it there first, with 'knack fleet disable' and --agent, --group for @NAME, or --all for *"
	return fmt.Sprintf("%s is still enabled for %s; %s", e.Skill, agents, remedy)
}

// FaultKind implements [fault.Error].
func (e *EnabledError) FaultKind() fault.Kind { return fault.Invalid }

// Commit makes an operation's changes in the registry, and records it, all or nothing. Facts
// are of each change's new version. A deletion takes the skill's assignments with it, and its undo brings them back.
func (w Writer) Commit(ctx context.Context, op Operation, facts []string, effects Effects) (id int64, err error) {
	err = w.write(ctx, func(tx *transaction, entry *Event) bool {
		settings := &Settings{tx: tx}
		for i, c := range op.Changes {
			tx.put(op.Shelf, c, facts[i], op.Time)
		}
		if op.Shelf == SystemShelf {
			tx.checkRollouts(op.Changes, effects.RolloutBases)
		}

		hasOwnSettings := effects.Together.run(settings)
		for _, c := range op.Changes {
			switch {
			case op.Shelf != SystemShelf:
			case c.New.Tree == "":
				settings.unassign(c.Path, effects.KeepsAssignments)
			case op.Undoes != 0 && !hasOwnSettings:
				settings.reassign(c.Path, op.Undoes)
			}
		}
		op.Settings = settings.finish()
		id = tx.record(op, effects, entry)
		return true
	})
	return id, err
}

const insertRow = `INSERT INTO registry (shelf, path, tree, origin, facts, created_at, updated_at)
	VALUES ($1, $2, $3, $4, $5, $6, $6) ON CONFLICT DO NOTHING`

// put adds, deletes or updates one row. It fails the transaction unless the row is still what was read.
func (t *transaction) put(shelf string, c Change, facts string, at time.Time) {
	const whereUnchanged = ` WHERE shelf = $1 AND path = $2 AND tree = $3 AND origin = $4`
	t.revise(shelf, c.Path)

	var changed int64
	switch {
	case c.Old.Tree == "":
		changed = t.exec(insertRow, shelf, c.Path, c.New.Tree, c.New.Origin, facts, at.UnixMilli())
	case c.New.Tree == "":
		changed = t.exec(`DELETE FROM registry`+whereUnchanged, shelf, c.Path, c.Old.Tree, c.Old.Origin)
	default:
		changed = t.exec(`UPDATE registry SET tree = $5, origin = $6, facts = $7, updated_at = $8`+whereUnchanged,
			shelf, c.Path, c.Old.Tree, c.Old.Origin, c.New.Tree, c.New.Origin, facts, at.UnixMilli())
	}
	if changed == 0 {
		t.fail(&ChangedError{Path: c.Path})
	}
}

// Replace makes a shelf that mirrors something else hold exactly some rows. It keeps no history.
func (w Writer) Replace(ctx context.Context, shelf string, all []Row) error {
	return w.change(ctx, func(tx *transaction) {
		tx.revise(shelf, "")
		tx.exec(`DELETE FROM registry WHERE shelf = $1`, shelf)
		for _, r := range all {
			tx.exec(insertRow, shelf, r.Path, r.Tree, r.Origin, r.Facts, r.Updated.UnixMilli())
		}
	})
}
