package gate

import (
	"bytes"
	"cmp"
	"context"
	"path/filepath"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
)

// A Reversal is the result of going back to earlier content.
type Reversal struct {
	ID      int64 // in history; 0 if all was so already
	Undoes  int64
	Shelf   shelf.Ref
	Changes []*Checked
}

// An EditedError says that going back would overwrite later changes.
type EditedError struct{ Skills []EditedSkill }

// An EditedSkill is one that has changed since the entry that is to be undone.
type EditedSkill struct {
	Name     string
	Place    string     // what has changed: its folder, or its entry in a lock
	Now      *tree.Tree // nil if it has no files
	Restored *tree.Tree // what an undo by force would leave; nil for nothing
}

func (e *EditedError) Error() string {
	return e.Skills[0].Place + " has changed since, and was left alone; " + e.Hint()
}

// Hint implements [fault.Hinter].
func (e *EditedError) Hint() string {
	return "--force goes back anyway, and keeps the present version in history"
}

// FaultKind marks the error as a conflict.
func (e *EditedError) FaultKind() fault.Kind { return fault.Conflict }

// Undoable returns the entries that repeated undos reverse, in that order. History is the latest first.
//
// An undo and the entry that it reversed cancel out, so the next undo goes further back. An undo
// of an undo makes the change again, and can be undone like any change.
func Undoable(history []store.Operation) []store.Operation {
	targets := make(map[int64]int64, len(history))
	for _, op := range history {
		targets[op.ID] = op.Undoes
	}

	// An entry goes back if an odd number of undos lead from it to an ordinary change: an undo
	// goes back, the undo of that undo goes forward again, and so on.
	goesBack := func(op store.Operation) bool {
		back := false
		// An entry only undoes an earlier one, so the chain ends, whatever a planted intent says.
		for id := op.ID; targets[id] != 0 && targets[id] < id; id = targets[id] {
			back = !back
		}
		return back
	}

	var undoable []store.Operation
	undone := map[int64]bool{}
	for _, op := range history {
		// What knack does by itself, such as registering at a server's start, would only be done again.
		if undone[op.ID] || op.Actor == ServerName {
			continue
		}
		undone[op.Undoes] = true
		if !goesBack(op) {
			undoable = append(undoable, op)
		}
	}
	return undoable
}

// Irreversible returns why an actor cannot undo an entry, whatever has happened since, or nil.
func Irreversible(actor Actor, entry store.Operation) error {
	if entry.Shelf == "" {
		return mayUndoSettings(actor, entry)
	}
	for _, change := range entry.Changes {
		if entry.Actor == ServerName && entry.Shelf == store.SystemShelf && change.Old.Tree == "" {
			return fault.Invalidf("the server registers %s whenever it starts, so an undo would not last; "+
				"turn the skill off instead", change.Path)
		}
	}
	return nil
}

// UndoOptions say what a person has agreed to.
type UndoOptions struct {
	Force       bool // go back over later changes
	DeleteTurns bool // turn recording off, which deletes the recorded turns
}

// Undo reverses one entry of history, as a new entry. The scan reports on what comes back, and
// blocks it only for an actor who could not have accepted the verdict.
func (g *Gate) Undo(ctx context.Context, actor Actor, entry store.Operation, opts UndoOptions) (*Reversal, error) {
	if entry.Shelf == "" {
		return g.undoSettings(ctx, actor, entry.ID, opts)
	}

	p, err := g.planUndo(ctx, actor, entry, opts)
	if err != nil {
		return nil, err
	}
	if note, _ := entry.CutApplied(); note.Kind != "" {
		return g.undoApplied(ctx, p, entry.ID, opts)
	}
	p.id, err = p.op.commit(ctx, p.intent, store.Effects{}, p.changes)
	return p.reversal(), err
}

// planUndo checks the reversal of an entry on a shelf.
func (g *Gate) planUndo(ctx context.Context, actor Actor, entry store.Operation, opts UndoOptions) (*part, error) {
	ref := g.shelves.Recorded(entry.Shelf, entry.LockFile)
	op := g.Begin(actor, ref, undo)
	err := op.Permit(ctx)
	if err != nil {
		return nil, err
	}
	err = Irreversible(actor, entry)
	if err != nil {
		return nil, err
	}

	project := filepath.Dir(entry.LockFile)
	if entry.LockFile != "" && !disk.Exists(project) {
		return nil, fault.Conflictf("the project is no longer at %s; "+
			"move it back, or make that folder to get the files there", project)
	}
	err = g.Settle(ctx, ref)
	if err != nil {
		return nil, err
	}
	lock, err := g.Reader(ref).ReadLock()
	if err != nil {
		return nil, err
	}

	changes, err := op.reversals(entry, lock, opts.Force)
	if err != nil {
		return nil, err
	}
	p := &part{op: op, intent: shelf.Intent{Actor: actor.name, Undoes: entry.ID, Reverses: entry.Token}}
	for _, change := range changes {
		checked, err := op.Check(ctx, change)
		if err != nil {
			return nil, err
		}
		p.changes = append(p.changes, checked)
	}
	return p, nil
}

// reversals returns the changes that take an entry back. Without force, none may overwrite a later change.
func (op Operation) reversals(entry store.Operation, lock origin.Lock, force bool) ([]shelf.Change, error) {
	var changes []shelf.Change
	var edited []EditedSkill
	for _, past := range entry.Changes {
		now, err := op.gate.Reader(op.shelf).Read(past.Path, past.Name, lock)
		if err != nil {
			return nil, err
		}
		before := shelf.State{Origin: OriginOf(past.Old)}
		if past.Old.Tree != "" {
			before.Tree, err = op.restorable(past.Old.Tree)
			if err != nil {
				return nil, err
			}
		}

		changes = append(changes, shelf.Change{Path: past.Path, Name: past.Name, Old: now, New: before})
		if place := op.editedPlace(past, now); place != "" {
			name := cmp.Or(past.Name, past.Path)
			edited = append(edited, EditedSkill{Name: name, Place: place, Now: now.Tree, Restored: before.Tree})
		}
	}

	if len(edited) > 0 && !force {
		return nil, &EditedError{Skills: edited}
	}
	return changes, nil
}

// editedPlace names what is now neither as a past change left it nor as it was before, or returns "".
func (op Operation) editedPlace(past store.Change, now shelf.State) string {
	before := OriginOf(past.Old)
	after := OriginOf(past.New)

	filesEdited := !op.isVersion(now.Tree, past.New.Tree) && !op.isVersion(now.Tree, past.Old.Tree)
	registrationEdited := !now.Registered.SaysSame(before.Registered) && !now.Registered.SaysSame(after.Registered)
	if now.Tree != nil && (filesEdited || registrationEdited) || wouldReviveRollout(past, now) {
		return op.gate.Reader(op.shelf).Path(past.Path)
	}
	if now.Locked != nil && !now.Locked.Equal(before.Locked) && !now.Locked.Equal(after.Locked) {
		return "the entry of " + past.Name + " in " + op.shelf.LockFile()
	}
	if now.Patch != nil && !bytes.Equal(now.Patch, before.Patch) && !bytes.Equal(now.Patch, after.Patch) {
		if _, isOnRecord := now.Locked.Patch.Match(now.Patch); !isOnRecord {
			return origin.PatchPath(op.shelf.LockFile(), past.Name)
		}
	}
	return ""
}

// restorable returns the files of a past version. A registered skill comes back without any private
// files that an earlier release took along.
func (op Operation) restorable(version string) (*tree.Tree, error) {
	files, err := op.gate.archives.Get(version)
	if err != nil || op.shelf.Kind() != shelf.System {
		return files, err
	}
	shared, _, err := files.Shared("")
	return shared, err
}

// isVersion reports whether some files are a past version, or what restoring that version would give.
func (op Operation) isVersion(files *tree.Tree, version string) bool {
	if files.ID() == version {
		return true
	}
	if version == "" || op.shelf.Kind() != shelf.System {
		return false
	}
	restored, err := op.restorable(version)
	return err == nil && restored.ID() == files.ID()
}

// holdBackSource makes going back on a registered skill last. The skill's folder, or the binary
// for a built-in skill, still has the version that is being left. The registration remembers that
// version, so that a sync or a restart skips it and still takes any other.
func holdBackSource(change *shelf.Change) {
	present, restored := change.Old.Registered, change.New.Registered
	if present == nil || restored == nil || present.Link != restored.Link || present.BuiltIn != restored.BuiltIn {
		return
	}
	if present.Link == "" && !present.BuiltIn {
		return
	}

	held := *restored
	held.Stamp = present.Stamp
	held.Skip = cmp.Or(present.Skip, change.Old.Tree.ID())
	if held.Skip == change.New.Tree.ID() {
		held.Skip = ""
	}
	change.New.Registered = &held
}
