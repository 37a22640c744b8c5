package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// updateRetries bounds how often an update starts again for a skill that keeps being edited.
const updateRetries = 3

// Update brings named skills, or all, to their recorded source's latest version.
// An edit that is saved meanwhile is merged like an earlier one.
func (m *Manager) Update(ctx context.Context, names []string, opts Options) (*Report, error) {
	plan := m.updatePlanner(ctx, opts)
	report, err := m.onShelves(ctx, m.Shelves, names, gate.Update, opts, plan)

	for _, s := range m.Shelves {
		for try := 0; err == nil && try < updateRetries; try++ {
			err = m.retryUpdate(ctx, s, report, opts, plan)
		}
	}
	return report, err
}

// retryUpdate plans again for the skills on one shelf whose commit met an edit, and replaces their outcomes.
func (m *Manager) retryUpdate(ctx context.Context, s Shelf, report *Report, opts Options, plan planner) error {
	var names []string
	raced := map[string]*Outcome{}
	for _, o := range report.Skills {
		_, changed := errors.AsType[*shelf.ChangedError](o.cause)
		if changed && o.Path == m.Gate.Reader(s.Ref).Path(o.Name) {
			names = append(names, o.Name)
			raced[o.Name] = o
		}
	}
	if names == nil {
		return nil
	}

	again, err := m.onShelves(ctx, []Shelf{s}, names, gate.Update, opts, plan)
	for _, o := range again.Skills {
		if raced[o.Name] != nil {
			*raced[o.Name] = *o
		}
	}
	report.Add(&Report{History: again.History, NewLock: again.NewLock})
	return err
}

func (m *Manager) updatePlanner(ctx context.Context, opts Options) planner {
	return func(d *openShelf, name string, o *Outcome) error {
		old, err := d.reader.Read(name, name, d.lock)
		if err != nil {
			return err
		}
		o.describe(old)

		switch {
		case d.hasLeft(old):
			return m.planForgetting(ctx, d, o)
		case old.Known().Damaged():
			return d.DamagedReceipt(name, false)
		case d.inForce(old.Origin) == nil:
			o.fail(Refused, errUnlocked(name))
			return nil
		case old.Tree == nil:
			o.fail(Missing, fault.Invalidf("its folder is missing; "+
				"'knack install %s' brings it back, and 'knack remove %[1]s' forgets it", name))
			return nil
		}

		pick, err := m.latest(ctx, d, name, old.Known())
		if gone, ok := errors.AsType[*source.NoSkillError](err); ok {
			if opts.Prune {
				return m.planPruning(ctx, d, old, opts, o)
			}
			o.fail(Gone, d.explainGone(gone))
			return nil
		}
		if _, moved := errors.AsType[movedError](err); moved {
			o.fail(Refused, err)
			return nil
		}
		if err != nil {
			return err
		}
		return m.planUpdate(ctx, d, old, pick, opts, o)
	}
}

// planPruning removes a skill that its source no longer has. Only force removes an edited skill.
func (m *Manager) planPruning(ctx context.Context, d *openShelf, old shelf.State, opts Options, o *Outcome) error {
	record := d.inForce(old.Origin)
	if !opts.Force && !old.Tree.Is(record.Digest, record.Revision) {
		o.fail(Gone, fault.Invalidf("its source no longer has it, but you have edited it; "+
			"'knack remove %s' removes it anyway", o.Name))
		return nil
	}
	o.Status = Removed
	return m.planRemoval(ctx, d, o.Name, o.Name, o)
}

// explainGone names the source's other skills, since one of them may be the skill under a new name.
func (d *openShelf) explainGone(gone *source.NoSkillError) error {
	const maxNames = 8

	installed := d.installed()
	others := slices.DeleteFunc(gone.Source.Names(), func(name string) bool { return slices.Contains(installed, name) })
	instead := ""
	if len(others) > 0 {
		instead = " (it has, not installed: " + text.ShortList(others, maxNames) + ")"
	}
	return fault.Invalidf("its source no longer has it%s; "+
		"it stays until 'knack remove %s' or 'knack update --prune'", instead, gone.Name)
}

// planUpdate merges a source's version into what is on the shelf.
func (m *Manager) planUpdate(
	ctx context.Context, d *openShelf, old shelf.State, pick Pick, opts Options, o *Outcome,
) error {
	theirs, record, err := m.load(ctx, d, pick, o)
	if err != nil {
		return err
	}
	known := old.Known()
	record.Clients, err = m.chooseClients(d.Shelf, opts.Clients, known)
	if err != nil {
		return err
	}
	if old.Receipt != nil {
		record.Author = old.Receipt.Author
	}
	if known.Path != record.Path && !known.Adopted {
		o.Warnings = append(o.Warnings, fmt.Sprintf("in its source it was at %s, and is now taken from %s",
			cmp.Or(known.Path, "."), cmp.Or(record.Path, ".")))
	}

	base, err := m.baseOf(ctx, d, o.Name, old).WithoutLocalFiles(theirs, pick.Skill.Folder)
	if err != nil {
		return err
	}
	if base.ID() == theirs.ID() && d.inForce(old.Origin) != nil && isSameInstall(known, record) {
		o.describe(old)
		o.Status = Current
		o.linked = old
		return nil
	}

	merged, status, err := mergeUpdate(ctx, base, old.Tree, theirs, opts.Prefer)
	if err != nil {
		return m.explainConflict(o, base, old.Tree, theirs, err)
	}
	o.Status = status
	change := shelf.Change{Path: o.Name, Name: o.Name, Old: old, New: d.state(merged, record)}
	if err := m.check(ctx, d, change, o); err != nil {
		return err
	}

	if !opts.Force {
		m.refuseRename(old.Tree, o)
	}
	return nil
}

// isSameInstall reports whether two records have the same revision, ref and clients.
func isSameInstall(a, b *origin.Record) bool {
	return a.Revision == b.Revision && a.Ref == b.Ref && slices.Equal(a.Clients, b.Clients)
}

// mergeUpdate returns the files that an update leaves on the shelf, and the status that describes them.
func mergeUpdate(ctx context.Context, base, ours, theirs *tree.Tree, prefer tree.Side) (*tree.Tree, Status, error) {
	if base.ID() == theirs.ID() {
		return ours, Current, nil
	}
	if base.ID() == ours.ID() {
		return theirs, Updated, nil
	}

	merged, err := tree.Merge(ctx, base, ours.AsFolder(), theirs, prefer)
	if err != nil {
		return nil, "", err
	}
	if merged.Revision() == theirs.Revision() {
		return merged, Updated, nil
	}
	return merged, Merged, nil
}

// refuseRename fails an update that changes the name in the header. Under another name, the skill
// could take the place of a trusted one.
func (m *Manager) refuseRename(old *tree.Tree, o *Outcome) {
	before, err := old.Open(o.Name, m.Gate.Limits())
	if err != nil || o.Validation == nil || before.Name == o.Validation.Name {
		return
	}
	o.fail(Refused, fault.Invalidf("the new version calls itself %s; "+
		"if that is right, a person can update it with --force", o.Validation.Name))
}

// explainConflict puts a merge conflict in the outcome, and returns any other error.
func (m *Manager) explainConflict(o *Outcome, base, ours, theirs *tree.Tree, err error) error {
	if _, conflict := errors.AsType[*tree.ConflictError](err); !conflict {
		return err
	}
	o.compare(cmp.Or(base, ours), theirs)
	if base == nil {
		err = fmt.Errorf("%w, or may: the version that it started from is not known", err)
	}

	remedy := "a person must settle that"
	if m.Actor.IsPerson() {
		remedy = fmt.Sprintf("see both with 'knack diff %s', then edit yours, "+
			"or run 'knack update %[1]s' with --ours or --theirs", o.Name)
	}
	o.fail(Conflict, fmt.Errorf("%w; it stays as it is; %s", err, remedy))
	return nil
}
