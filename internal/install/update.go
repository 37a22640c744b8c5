package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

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
	report, err := m.eachShelf(ctx, names, gate.Update, opts, plan)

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
	return func(d *desk, name string, o *Outcome) error {
		old, err := d.reader.Read(name, name, d.lock)
		if err != nil {
			return err
		}
		r := d.inForce(old.Origin)
		switch o.describe(old); {
		case d.hasLeft(old):
			return m.planForgetting(ctx, d, o)
		case old.Known().Damaged():
			return d.DamagedReceipt(name, false)
		case r == nil:
			o.fail(Refused, errUnlocked(name))
			return nil
		case old.Tree == nil:
			o.fail(Missing, fault.Invalidf("its folder is missing; 'knack install %s' brings it back, and 'knack remove %[1]s' forgets it", name))
			return nil
		}
		pick, err := m.latest(ctx, d, name, old.Known())
		gone, isGone := errors.AsType[*source.NoSkillError](err)
		_, moved := errors.AsType[movedError](err)
		switch {
		case isGone && opts.Prune && !opts.Force && !old.Tree.Is(r.Digest, r.Revision):
			o.fail(Gone, fault.Invalidf("its source no longer has it, but you have edited it; 'knack remove %s' removes it anyway", name))
		case isGone && opts.Prune:
			o.Status = Removed
			return m.planRemoval(ctx, d, name, name, o)
		case isGone:
			o.fail(Gone, d.explainGone(gone))
		case moved:
			o.fail(Refused, err)
		case err != nil:
			return err
		default:
			return m.planUpdate(ctx, d, old, pick, opts, o)
		}
		return nil
	}
}

func (d *desk) explainGone(gone *source.NoSkillError) error {
	installed := d.installed()
	others := slices.DeleteFunc(gone.Source.Names(), func(name string) bool { return slices.Contains(installed, name) })
	instead := ""
	if len(others) > 0 {
		instead = " (it has, not installed: " + text.Shorten(strings.Join(others, ", "), 200) + ")"
	}
	return fault.Invalidf("its source no longer has it%s; it stays until 'knack remove %s' or 'knack update --prune'", instead, gone.Name)
}

type movedError struct{ tap, name, to string }

func (e movedError) Error() string {
	return fmt.Sprintf("the tap %s now points it at %s, which is not where it came from; if you trust that, run: knack install --force %s", e.tap, e.to, e.name)
}

// FaultKind implements [fault.Error].
func (e movedError) FaultKind() fault.Kind { return fault.Invalid }

// latest finds a skill in its recorded source, wherever in it that now lies.
func (m *Manager) latest(ctx context.Context, d *desk, name string, r *origin.Record) (Pick, error) {
	if r.Damaged() {
		return Pick{}, d.DamagedReceipt(name, false)
	} else if r == nil || r.Source == "" {
		return Pick{}, fault.Invalidf("its source is not on record; install it again: knack install --force %s --source SOURCE", name)
	}
	if err := m.checkImportedSource(d, name, r); err != nil {
		return Pick{}, err
	}
	spec, pick := d.specOf(r), Pick{Tap: r.Tap}
	if offer := m.offerOf(ctx, r.Tap, name); offer != nil {
		if !offer.Spec.SameAs(spec) {
			return pick, movedError{r.Tap, name, offer.Spec.String()}
		}
		if r.Tap == source.BundledTap {
			spec.Commit, pick.Revision = offer.Spec.Commit, offer.Revision
		}
	}
	return m.pickFrom(ctx, spec, name, pick, r.Author == gate.PersonName || strings.HasPrefix(r.Author, "admin:") || r.Tap != "")
}

// pickFrom reads the whole source once for all its skills, and then looks by path and by name.
func (m *Manager) pickFrom(ctx context.Context, spec source.Spec, name string, pick Pick, trusted bool) (_ Pick, err error) {
	whole := spec
	whole.Path = ""
	if pick.Source, err = m.fetch(ctx, whole, trusted); err == nil {
		if i := slices.IndexFunc(pick.Source.Skills, func(s *source.Skill) bool { return s.Path == cmp.Or(spec.Path, ".") }); i >= 0 {
			pick.Skill = pick.Source.Skills[i]
			return pick, nil
		}
	}
	// A namesake, or a loose file, is found only when it is asked for.
	if spec.Path != "" && (err == nil || errors.Is(err, source.ErrEmpty)) {
		if exact, failed := m.fetch(ctx, spec, trusted); failed == nil && exact.Skills[0].Path == spec.Path {
			pick.Source, pick.Skill = exact, exact.Skills[0]
			return pick, nil
		}
	}
	if err == nil {
		pick.Skill, err = pick.Source.Find(name)
	}
	return pick, err
}

// planUpdate merges a source's version into what is on the shelf.
func (m *Manager) planUpdate(ctx context.Context, d *desk, old shelf.State, pick Pick, opts Options, o *Outcome) error {
	theirs, record, err := m.load(ctx, d, pick, o)
	if err != nil {
		return err
	}
	known := old.Known()
	if record.Clients, err = m.chooseClients(d.Shelf, opts.Clients, known); err != nil {
		return err
	}
	if old.Receipt != nil {
		record.Author = old.Receipt.Author
	}
	if known.Path != record.Path && !known.Adopted {
		o.Warnings = append(o.Warnings, fmt.Sprintf("in its source it was at %s, and is now taken from %s", cmp.Or(known.Path, "."), cmp.Or(record.Path, ".")))
	}
	base, err := m.baseOf(ctx, d, o.Name, old).WithoutLocalFiles(theirs, pick.Skill.Folder)
	if err != nil {
		return err
	}
	merged, status := old.Tree, Current
	switch {
	case base.ID() == theirs.ID() && d.inForce(old.Origin) != nil && known.Revision == record.Revision && known.Ref == record.Ref && slices.Equal(known.Clients, record.Clients):
		o.describe(old)
		o.Status, o.linked = Current, old
		return nil
	case base.ID() == old.Tree.ID() && base.ID() != theirs.ID():
		merged, status = theirs, Updated
	case base.ID() != theirs.ID():
		if merged, err = tree.Merge(ctx, base, old.Tree.AsFolder(), theirs, opts.Prefer); err != nil {
			return m.explainConflict(o, base, old.Tree, theirs, err)
		}
		if status = Merged; merged.Revision() == theirs.Revision() {
			status = Updated
		}
	}
	o.Status = status
	if err := m.check(ctx, d, shelf.Change{Path: o.Name, Name: o.Name, Old: old, New: d.state(merged, record)}, o); err != nil {
		return err
	}
	// Under another name it could take the place of a skill that is trusted.
	if was, err := old.Tree.Open(o.Name, m.Gate.Limits()); err == nil && o.Validation != nil && was.Name != o.Validation.Name && !opts.Force {
		o.fail(Refused, fault.Invalidf("the new version calls itself %s; if that is right, a person can update it with --force", o.Validation.Name))
	}
	return nil
}

func (m *Manager) explainConflict(o *Outcome, base, ours, theirs *tree.Tree, err error) error {
	if _, conflict := errors.AsType[*tree.ConflictError](err); !conflict {
		return err
	}
	if o.compare(cmp.Or(base, ours), theirs); base == nil {
		err = fmt.Errorf("%w, or may: the version that it started from is not known", err)
	}
	wayOut := fmt.Sprintf("see both with 'knack diff %s', then edit yours, or run 'knack update %[1]s' with --ours or --theirs", o.Name)
	if !m.Actor.IsPerson() {
		wayOut = "a person must settle that"
	}
	o.fail(Conflict, fmt.Errorf("%w; it stays as it is; %s", err, wayOut))
	return nil
}
