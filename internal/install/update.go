package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/knack/knack/internal/origin"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/source"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/tree"
)

// Update brings named skills, or all, to their recorded source's latest version.
func (m *Manager) Update(ctx context.Context, names []string, opts Options) (*Report, error) {
	return m.eachShelf(ctx, names, false, "update", opts, func(d *desk, name string, o *Outcome) error {
		old, err := d.reader.Read(name, name, d.lock)
		if err != nil {
			return err
		}
		if o.describe(old); old.Tree == nil {
			o.fail(Missing, fmt.Errorf("its folder is missing; 'knack install %s' brings it back, and 'knack remove %[1]s' forgets it", name))
			return nil
		}
		pick, err := m.latest(ctx, d, name, cmp.Or(old.Locked, old.Receipt))
		gone, isGone := errors.AsType[*source.NoSkillError](err)
		_, moved := errors.AsType[movedError](err)
		switch {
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
	})
}

func (d *desk) explainGone(gone *source.NoSkillError) error {
	installed := d.installed()
	others := slices.DeleteFunc(gone.Source.Names(), func(name string) bool { return slices.Contains(installed, name) })
	instead := ""
	if len(others) > 0 {
		instead = " (it has, not installed: " + text.Shorten(strings.Join(others, ", "), 200) + ")"
	}
	return fmt.Errorf("its source no longer has it%s; it stays until 'knack remove %s' or 'knack update --prune'", instead, gone.Name)
}

type movedError struct{ tap, name, to string }

func (e movedError) Error() string {
	return fmt.Sprintf("the tap %s now points it at %s, which is not where it came from; if you trust that, run: knack install --force %s", e.tap, e.to, e.name)
}

// latest finds a skill in its recorded source, wherever in it that now lies.
func (m *Manager) latest(ctx context.Context, d *desk, name string, r *origin.Record) (Pick, error) {
	if r == nil || r.Source == "" {
		return Pick{}, fmt.Errorf("its source is not on record; install it again: knack install --force %s --source SOURCE", name)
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
	return m.pickFrom(ctx, spec, name, pick, r.Author == Person || r.Tap != "")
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
	if spec.Path != "" && (err == nil || strings.Contains(err.Error(), "holds no skill")) {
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
	known := cmp.Or(old.Locked, old.Receipt)
	if record.Clients, err = m.chooseClients(d.Shelf, opts.Clients, known); err != nil {
		return err
	}
	if old.Receipt != nil {
		record.Author = old.Receipt.Author
	}
	base := m.baseOf(ctx, d, o.Name, old)
	merged, status := old.Tree, Current
	switch {
	case base.ID() == theirs.ID() && known.Revision == record.Revision && known.Ref == record.Ref && slices.Equal(known.Clients, record.Clients):
		o.describe(old)
		o.Status, o.linked = Current, old
		return nil
	case base.ID() == old.Tree.ID() && base.ID() != theirs.ID():
		merged, status = theirs, Updated
	case base.ID() != theirs.ID():
		if merged, err = tree.Merge(ctx, base, old.Tree.AsFolder(), theirs, opts.Prefer); err != nil {
			return m.explainConflict(o, base, theirs, err)
		}
		if status = Merged; merged.Revision() == theirs.Revision() {
			status = Updated
		}
	}
	o.Status = status
	return m.check(ctx, d, shelf.Change{Path: o.Name, Name: o.Name, Old: old, New: d.state(merged, record)}, o)
}

func (m *Manager) explainConflict(o *Outcome, base, theirs *tree.Tree, err error) error {
	if _, conflict := errors.AsType[*tree.ConflictError](err); !conflict {
		return err
	}
	if o.compare(base, theirs); base == nil {
		err = fmt.Errorf("%w, or may: the version that it started from is not known", err)
	}
	wayOut := fmt.Sprintf("see both with 'knack diff %s', then edit yours, or run 'knack update %[1]s' with --ours or --theirs", o.Name)
	if m.Actor != Person {
		wayOut = "a person must settle that"
	}
	o.fail(Conflict, fmt.Errorf("%w; it stays as it is; %s", err, wayOut))
	return nil
}

// baseOf returns the version that a skill's local edits started from, or nil if
// it cannot be had. After a pull the lock and the receipt may differ, and then
// the folder tells which it came from.
func (m *Manager) baseOf(ctx context.Context, d *desk, name string, s shelf.State) (base *tree.Tree) {
	for _, r := range []*origin.Record{s.Receipt, s.Locked} {
		if r == nil || r.Adopted || base != nil && base.ID() == r.Revision {
			continue
		}
		if s.Tree.ID() == r.Revision {
			return s.Tree
		}
		if t, err := m.recorded(ctx, d, name, r); err == nil && (base == nil || len(tree.Differences(t, s.Tree)) < len(tree.Differences(base, s.Tree))) {
			base = t
		}
	}
	return base
}

// recorded returns exactly the files that a record describes.
func (m *Manager) recorded(ctx context.Context, d *desk, name string, r *origin.Record) (*tree.Tree, error) {
	if t, err := m.Gate.Archives.Get(r.Revision); err == nil {
		return t, nil
	}
	spec := d.specOf(r)
	spec.Commit = r.Commit
	pick, err := m.pickFrom(ctx, spec, name, Pick{}, false)
	if err != nil {
		return nil, err
	}
	t, err := pick.Skill.Load(ctx)
	if err == nil && (!t.Is(r.Digest, r.Revision) || t.Digest().String() != r.Digest) {
		err = fmt.Errorf("%s now gives other files than were locked (%s, not %s); to take them, run: knack install %s", r.Source, t.Digest(), r.Digest, name)
	}
	return t, err
}

// Restore makes a project's skills exactly those that its lock records.
func (m *Manager) Restore(ctx context.Context, opts Options) (*Report, error) {
	inProject := &Manager{Gate: m.Gate, Fetcher: m.Fetcher, Guarded: m.Guarded, Shelves: m.Shelves[:1], Clients: m.Clients, Places: m.Places, Actor: m.Actor, Confirm: m.Confirm}
	return inProject.eachShelf(ctx, nil, false, "restore", opts, func(d *desk, name string, o *Outcome) error {
		old, err := d.reader.Read(name, name, d.lock)
		if err != nil {
			return err
		}
		o.describe(old)
		r, untouched := old.Locked, old.Tree == nil || old.Receipt != nil && old.Tree.ID() == old.Receipt.Revision
		switch {
		case r == nil:
			o.Status, o.Warnings = Current, []string{"the lock no longer has it; 'knack remove " + name + "' removes it here too"}
			return nil
		case old.Tree.Is(r.Digest, r.Revision) && opts.Clients == nil:
			o.Status, o.linked = Current, old
			return nil
		case !untouched && !opts.Force && !old.Tree.Is(r.Digest, r.Revision):
			o.linked = old
			o.fail(Edited, fmt.Errorf("it differs from the lock, and was left alone; see 'knack diff %s', and 'knack install --force' to restore it anyway", name))
			return nil
		}
		return inProject.planRestore(ctx, d, old, opts, o)
	})
}

func (m *Manager) planRestore(ctx context.Context, d *desk, old shelf.State, opts Options, o *Outcome) (err error) {
	record, files := *old.Locked, old.Tree
	if o.Status = Current; !files.Is(record.Digest, record.Revision) {
		if files, err = m.recorded(ctx, d, o.Name, &record); err != nil {
			return err
		}
		o.Status, o.upstream = Restored, files
	}
	if files.Digest().String() != record.Digest {
		return fmt.Errorf("the lock's digest and revision disagree; mend it, or run: knack install %s", o.Name)
	}
	o.official = o.upstream != nil && slices.ContainsFunc(source.Bundled(), func(b source.Offer) bool { return b.Name == o.Name && b.Revision == record.Revision })
	if record.Clients, err = m.chooseClients(d.Shelf, opts.Clients, old.Locked); err != nil {
		return err
	}
	record.Author = m.Actor
	return m.check(ctx, d, shelf.Change{Path: o.Name, Name: o.Name, Old: old, New: d.state(files, &record)}, o)
}

// Verify compares installed skills with their records. It needs no network, and
// says which files differ if the recorded version is at hand.
func (m *Manager) Verify(ctx context.Context, names []string) (*Report, error) {
	return m.eachShelf(ctx, names, false, "verify", Options{DryRun: true}, func(d *desk, name string, o *Outcome) error {
		now, err := d.reader.Read(name, name, d.lock)
		if err != nil {
			return err
		}
		o.describe(now)
		switch r := cmp.Or(now.Locked, now.Receipt); {
		case now.Tree == nil:
			o.fail(Missing, fmt.Errorf("its folder is missing; run: knack install %s", name))
		case r == nil || !now.Tree.Is(r.Digest, r.Revision):
			if base, err := m.Gate.Archives.Get(cmp.Or(r, &origin.Record{}).Revision); err == nil {
				o.compare(base, now.Tree)
			}
			o.fail(Edited, fmt.Errorf("it differs from what was installed; see: knack diff %s", name))
		default:
			o.Status, o.Links = Current, m.brokenLinks(d.Shelf, name, now)
		}
		return nil
	})
}

// LocalEdits reports what has been changed in an installed skill since its recorded version.
func (m *Manager) LocalEdits(ctx context.Context, name string) (*Report, error) {
	return m.eachShelf(ctx, []string{name}, false, "diff", Options{DryRun: true}, func(d *desk, name string, o *Outcome) error {
		now, err := d.reader.Read(name, name, d.lock)
		if err != nil {
			return err
		}
		base := m.baseOf(ctx, d, name, now)
		if o.Status = Current; base == nil {
			o.Warnings = []string{"the version that it started from is not known, so local edits cannot be told apart"}
		} else if o.compare(base, now.Tree); len(o.Changes) > 0 {
			o.Status = Edited
		}
		return nil
	})
}
