package gate

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/store"
)

// An entry of history is on one shelf. A change that takes several, as a move does, is a group of entries
// that are made together and undone together.

// A part is what a group does on one shelf.
type part struct {
	op      Operation
	intent  shelf.Intent
	changes []*Checked
	id      int64 // in history, once it is committed
}

// CheckArrival is Check for a skill that a move brings to the operation's shelf. Accepted says that the agent has
// the skill now. If not, nobody has accepted what its scan finds, and moving it must not.
func (op Operation) CheckArrival(ctx context.Context, change shelf.Change, accepted bool) (*Checked, error) {
	checked, err := op.Check(ctx, change)
	if err != nil {
		return nil, err
	}
	checked.verdictAccepted = checked.verdictAccepted && accepted
	return checked, nil
}

// CommitTogether commits changes of several operations as a group, a shelf at a time in the order of their first
// changes. It returns the entry of each shelf that it has changed, even with an error.
func (g *Gate) CommitTogether(ctx context.Context, changes []*Checked) ([]int64, error) {
	var parts []*part
	for _, checked := range changes {
		op := checked.operation
		at := slices.IndexFunc(parts, func(p *part) bool { return p.op == op })
		if at < 0 {
			at = len(parts)
			parts = append(parts, &part{op: op, intent: shelf.Intent{Actor: op.actor.name}})
		}
		parts[at].changes = append(parts[at].changes, checked)
	}

	err := g.commitParts(ctx, parts)
	var ids []int64
	for _, p := range parts {
		if p.id != 0 {
			ids = append(ids, p.id)
		}
	}
	return ids, err
}

// UndoGroup is Undo for an entry and all that were made together with it. It checks every one before it
// reverses any, and returns them in the order in which they were first made, even with an error.
func (g *Gate) UndoGroup(
	ctx context.Context, actor Actor, entry store.Operation, opts UndoOptions,
) ([]*Reversal, error) {
	entries, err := g.store.History(ctx, store.Filter{Group: entry.Group()})
	if err != nil {
		return nil, err
	}

	// History is the latest first, so a skill is back in its old place before it leaves the new one.
	parts := make([]*part, len(entries))
	var edited []EditedSkill // of every entry, since force would overwrite them all
	for i, member := range entries {
		parts[i], err = g.planUndo(ctx, actor, member, opts)
		if found, ok := errors.AsType[*EditedError](err); ok {
			edited = append(edited, found.Skills...)
		} else if err != nil {
			return nil, err
		}
	}
	if len(edited) > 0 {
		return nil, &EditedError{Skills: edited}
	}
	err = g.commitParts(ctx, parts)

	var reversals []*Reversal
	for _, p := range slices.Backward(parts) {
		reversals = append(reversals, p.reversal())
	}
	return reversals, err
}

func (p *part) reversal() *Reversal {
	return &Reversal{ID: p.id, Undoes: p.intent.Undoes, Shelf: p.op.shelf, Changes: p.changes}
}

func (g *Gate) commitParts(ctx context.Context, parts []*part) error {
	for _, p := range parts {
		if err := p.op.Permit(ctx, p.changes...); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}

	group := rand.Text()
	for i, p := range parts {
		var err error
		p.intent.Token = store.GroupToken(group, i)
		p.id, err = p.op.commit(ctx, p.intent, store.Effects{}, p.changes)
		if err != nil {
			return errors.Join(err, carryLitter(parts[:i+1]))
		}
		ctx = context.WithoutCancel(ctx) // an interrupt must not leave a skill in two places
	}
	return carryLitter(parts)
}

// carryLitter takes what no archive has, such as a skill's .git, to where a group has put the skill.
func carryLitter(parts []*part) error {
	arrivals := map[string]string{} // each folder's path, by its name
	var failures []error
	for _, p := range parts {
		writer := shelf.Writer{Dir: p.op.shelf.Location()}
		for _, checked := range p.changes {
			change := checked.change
			name := path.Base(change.Path)
			if change.New.Tree.IsFolder() {
				arrivals[name] = writer.Path(change.Path)
				continue
			}
			if arrivals[name] == "" || !change.Old.Tree.IsFolder() {
				continue
			}
			if err := writer.SendLitter(p.intent.Token, change.Path, arrivals[name]); err != nil {
				failures = append(failures, fmt.Errorf("not all of %s has moved: %w", name, err))
			}
		}
	}
	return errors.Join(failures...)
}
