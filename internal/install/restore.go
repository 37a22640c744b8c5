package install

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// baseOf returns the version that a skill's local edits started from, or nil if
// it cannot be had. After a pull the lock and the receipt may differ, and then
// the one that the folder is nearer to is the one that it came from.
func (m *Manager) baseOf(ctx context.Context, d *desk, name string, s shelf.State) (base *tree.Tree) {
	for _, r := range []*origin.Record{s.Receipt, s.Locked} {
		if r == nil || r.Adopted || base != nil && base.ID() == r.Revision {
			continue
		}
		if s.Tree.ID() == r.Revision {
			return s.Tree
		}
		if t, err := m.recorded(ctx, d, name, r); err == nil && (base == nil || strings.Count(tree.Patch(t, s.Tree), "\n") <= strings.Count(tree.Patch(base, s.Tree), "\n")) {
			base = t
		}
	}
	return base
}

// recorded returns exactly the files that a record describes.
func (m *Manager) recorded(ctx context.Context, d *desk, name string, r *origin.Record) (*tree.Tree, error) {
	if t, err := m.Gate.Archived(r.Revision); err == nil {
		return t, nil
	}
	spec := d.specOf(r)
	spec.Commit = r.Commit
	pick, err := m.pickFrom(ctx, spec, name, Pick{}, false)
	if err != nil && r.Commit != "" { // history may have been rewritten, and the files be the same
		var failed error
		if pick, failed = m.pickFrom(ctx, d.specOf(r), name, Pick{}, false); failed == nil {
			err = nil
		}
	}
	if err != nil {
		return nil, err
	}
	t, err := pick.Skill.Load(ctx)
	if err == nil && (!t.Is(r.Digest, r.Revision) || t.Digest().String() != r.Digest) {
		err = fault.Invalidf("%s now gives other files than were locked (%s, not %s); to take them, run: knack install %s --source %s",
			r.Source, t.Digest(), r.Digest, name, text.ShellWord(d.specOf(r).String()))
	}
	return t, err
}

// Recorded reports whether installing a bare name means restoring it: it is on
// record, and is not being forced over to where a tap now points.
func (m *Manager) Recorded(ctx context.Context, s Shelf, name string, force bool) bool {
	d, name := &desk{Shelf: s, reader: m.Gate.Reader(s.Ref)}, skill.Slug(name)
	lock, _ := d.reader.ReadLock() // Check has refused a damaged one
	receipt := m.Gate.Reader(s.Ref).Receipt(name)
	r := d.inForce(shelf.Origin{Receipt: receipt, Locked: lock[name]})
	if r == nil || r.Source == "" {
		return false
	}
	if !force {
		return true
	}
	offer, err := m.lookUp(ctx, name)
	return errors.Is(err, ErrNoOffer) || err == nil && offer.Spec.SameAs(d.specOf(r))
}

// inForce returns the record that a skill should match: in a project, only the lock's.
func (d *desk) inForce(o shelf.Origin) *origin.Record {
	if d.LockFile() != "" {
		return o.Locked
	}
	return o.Receipt
}

func errUnlocked(name string) error {
	return fault.Invalidf("the lock no longer has it; 'knack remove %s' removes it here too, and installing it from its source locks it again", name)
}

// Restore makes the first shelf's skills exactly those on record. It overwrites
// an edit only if that skill is named, and with force.
func (m *Manager) Restore(ctx context.Context, names []string, opts Options) (*Report, error) {
	return m.onShelves(ctx, m.Shelves[:1], names, gate.InstallLocked, opts, func(d *desk, name string, o *Outcome) error {
		old, err := d.reader.Read(name, name, d.lock)
		if err != nil {
			return err
		}
		o.describe(old)
		r := d.inForce(old.Origin)
		switch o.Status = Current; {
		case d.hasLeft(old):
			return m.planForgetting(ctx, d, o)
		case old.Known().Damaged():
			return d.DamagedReceipt(name, false)
		case r == nil:
			o.Warnings = []string{errUnlocked(name).Error()}
			return nil
		}
		matches := old.Tree.Is(r.Digest, r.Revision)
		replace := !matches && (old.Tree == nil || old.Receipt != nil && old.Tree.ID() == old.Receipt.Revision || opts.Force && len(names) > 0)
		switch {
		case replace, opts.Clients != nil:
			return m.planRestore(ctx, d, old, replace, opts, o)
		case !matches:
			o.fail(Edited, fault.Invalidf("it differs from what is on record, and was left alone; see 'knack diff %s', and 'knack install --force %[1]s' to restore it anyway", name))
		}
		o.linked = old
		return nil
	})
}

func (m *Manager) planRestore(ctx context.Context, d *desk, old shelf.State, replace bool, opts Options, o *Outcome) (err error) {
	record, files := *d.inForce(old.Origin), old.Tree
	if replace {
		if files, err = m.recorded(ctx, d, o.Name, &record); err != nil {
			return err
		}
		if files.Digest().String() != record.Digest {
			return fault.Invalidf("its recorded digest and revision disagree; mend the lock, or run: knack install %s --source SOURCE", o.Name)
		}
		o.Status, o.upstream = Restored, files
		o.official = slices.ContainsFunc(source.Bundled(), func(b source.Offer) bool { return b.Name == o.Name && b.Revision == record.Revision })
	}
	if record.Clients, err = m.chooseClients(d.Shelf, opts.Clients, &record); err != nil {
		return err
	}
	record.Author = cmp.Or(record.Author, m.Actor.Name())
	return m.check(ctx, d, shelf.Change{Path: o.Name, Name: o.Name, Old: old, New: d.state(files, &record)}, o)
}

// catchUp notes that a pull has brought a skill to the lock's version, so that
// later edits are told from it. It mends a damaged receipt too.
func (m *Manager) catchUp(ctx context.Context, d *desk, name string, s shelf.State) error {
	if s.Locked == nil || s.Tree.ID() != s.Locked.Revision && !s.Receipt.Damaged() || s.Receipt == nil || s.Receipt.Revision == s.Locked.Revision {
		return nil
	}
	receipt := *s.Locked
	receipt.Author = s.Receipt.Author
	return d.operation.Acknowledge(ctx, name, receipt, s.Tree)
}
