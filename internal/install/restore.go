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
	"github.com/knack/knack/skill"
)

// baseOf returns the version that a skill's local edits started from, or nil if that version cannot
// be had. After a pull the lock and the receipt may differ; the version nearer to the folder is the base.
func (m *Manager) baseOf(ctx context.Context, d *openShelf, name string, s shelf.State) *tree.Tree {
	var base *tree.Tree
	for _, record := range []*origin.Record{s.Receipt, s.Locked} {
		if record == nil || record.Adopted {
			continue
		}
		if base != nil && base.ID() == record.Revision {
			continue
		}
		if s.Tree.ID() == record.Revision {
			return s.Tree
		}

		files, err := m.recorded(ctx, d, name, record)
		if err != nil {
			continue
		}
		if base == nil || patchLines(files, s.Tree) <= patchLines(base, s.Tree) {
			base = files
		}
	}
	return base
}

// patchLines measures how far two versions are apart.
func patchLines(from, to *tree.Tree) int {
	return strings.Count(tree.Patch(from, to), "\n")
}

// recorded returns exactly the files that a record describes.
func (m *Manager) recorded(ctx context.Context, d *openShelf, name string, r *origin.Record) (*tree.Tree, error) {
	if files, err := m.Gate.Archived(r.Revision); err == nil {
		return files, nil
	}
	if r.IsPatched() {
		return m.replayPatch(ctx, d, name, r)
	}

	spec := d.specOf(r)
	pick, err := m.pickAtCommit(ctx, d.Shelf, spec, r.Commit, cmp.Or(r.SourceName, name))
	if err != nil {
		return nil, err
	}
	files, err := pick.Skill.Load(ctx)
	if err != nil {
		return nil, err
	}
	if len(r.Adaptations) > 0 && files.Revision().String() == r.SourceRevision {
		draft, err := m.replay(ctx, pick, files, r)
		if err != nil {
			return nil, fmt.Errorf("cannot repeat the changes that are on record for it: %w", err)
		}
		files = draft.Files
	}
	if !files.Is(r.Digest, r.Revision) || files.Digest().String() != r.Digest {
		return nil, fault.Invalidf("%s now gives other files than were locked (%s, not %s); "+
			"to take them, run: knack install %s --source %s",
			r.Source, files.Digest(), r.Digest, installWords(name, r), text.ShellWord(spec.String()))
	}
	return files, nil
}

// installWords returns the arguments that install a record's skill under its name.
func installWords(name string, r *origin.Record) string {
	if r.SourceName == "" {
		return name
	}
	return text.ShellWord(r.SourceName) + " --as " + name
}

// pickAtCommit finds a skill at a commit, or else at the source's latest version, since the
// source's history may have been rewritten and the files still be the same.
func (m *Manager) pickAtCommit(ctx context.Context, s Shelf, spec source.Spec, commit, name string) (Pick, error) {
	pinned := spec
	pinned.Commit = commit
	pick, pinnedErr := m.pickFrom(ctx, s, pinned, name, false)
	if pinnedErr == nil || commit == "" {
		return pick, pinnedErr
	}

	pick, err := m.pickFrom(ctx, s, spec, name, false)
	if err != nil {
		return Pick{}, pinnedErr
	}
	return pick, nil
}

// Recorded reports whether installing a bare name means restoring it: it is on
// record, and is not being forced over to where a tap now points.
func (m *Manager) Recorded(ctx context.Context, s Shelf, name string, force bool) bool {
	name = skill.Slug(name)
	d := m.forReading(s)
	lock, _ := d.reader.ReadLock() // Check has refused a damaged lock
	record := d.inForce(shelf.Origin{Receipt: d.reader.Receipt(name), Locked: lock[name]})
	if record == nil || record.Source == "" {
		return false
	}
	if !force {
		return true
	}

	offer, err := m.lookUp(ctx, s, name)
	if err != nil {
		return errors.Is(err, ErrNoOffer)
	}
	return offer.Spec.SameAs(d.specOf(record))
}

// inForce returns the record that a skill should match: in a project, only the lock's.
func (d *openShelf) inForce(o shelf.Origin) *origin.Record {
	if d.LockFile() != "" {
		return o.Locked
	}
	return o.Receipt
}

func errUnlocked(name string) error {
	return fault.Hintf(fault.Invalidf("the lock no longer has it"), "'knack remove %s' removes it here too, "+
		"and installing it from its source locks it again", name)
}

// Restore makes the first shelf's named skills exactly those on record. Without names it does so for all skills
// of [Manager.LockedShelves], and removes those that have left the lock. It overwrites an edit only if that skill
// is named, and with force.
func (m *Manager) Restore(ctx context.Context, names []string, opts Options) (*Report, error) {
	overwriteEdits := opts.Force && len(names) > 0
	asked := names
	shelves := m.Shelves[:1]
	if len(names) == 0 {
		shelves = m.LockedShelves()
	}
	names = m.withMissingNeeds(m.Shelves[0], names)

	plan := func(d *openShelf, name string, o *Outcome) error {
		old, err := d.reader.Read(name, name, d.lock)
		if err != nil {
			return err
		}
		o.describe(old)
		o.Status = Current

		record := d.inForce(old.Origin)
		switch {
		case d.hasLeft(old):
			return m.planForgetting(ctx, d, o)
		case old.Known().Damaged():
			return d.DamagedReceipt(name, false)
		case record == nil && len(asked) == 0:
			return m.planUnlocked(ctx, d, old, o)
		case record == nil:
			o.Warnings = []string{errUnlocked(name).Error()}
			return nil
		}
		shared, _ := m.setOwnFilesAside(d.Shelf, o.Path, old)
		if err := cmp.Or(m.checkOrigin(d.Shelf, record), m.checkPatch(name, old, shared.Tree)); err != nil {
			return err
		}

		matches := shared.Tree.Is(record.Digest, record.Revision)
		unedited := isAsReceived(shared)
		replace := !matches && (old.Tree == nil || unedited || overwriteEdits)
		// To ask for a companion by its name, when nothing is wrong with it, is to want it for its own sake.
		if record.Indirect && !replace && slices.Contains(asked, name) && m.brokenLinks(d.Shelf, name, old) == nil {
			o.Warnings = append(o.Warnings, "it had come along with another skill, and now stays when that is removed")
			o.promoted = true
		}
		if replace || opts.Clients != nil || o.promoted {
			return m.planRestore(ctx, d, old, replace, opts, o)
		}

		if !matches {
			o.fail(Edited, d.explainLeftAlone(name))
		}
		o.linked = old
		return nil
	}
	return m.onShelves(ctx, shelves, names, gate.InstallLocked, opts, plan)
}

func (d *openShelf) explainLeftAlone(name string) error {
	keeping := ""
	if d.LockFile() != "" {
		keeping = "'knack patch " + name + "' to make the edits the team's, "
	}
	return fault.Invalidf("it differs from what is on record, and was left alone; "+
		"see 'knack diff %s', %sand 'knack install --force %[1]s' to restore it anyway", name, keeping)
}

// withMissingNeeds adds to some names the skills that they need, and whose folders are missing.
func (m *Manager) withMissingNeeds(s Shelf, names []string) []string {
	if len(names) == 0 {
		return nil
	}
	d := m.forReading(s)
	d.lock, _ = d.reader.ReadLock() // opening the shelf tells of a damaged lock
	records := d.records()

	g := needGraph{needs: map[string][]string{}}
	for name, record := range records {
		g.needs[name] = record.Needs
	}
	all := slices.Clone(names)
	for name := range g.reach(names) {
		if records[name] != nil && !d.reader.Has(name) && !slices.Contains(names, name) {
			all = append(all, name)
		}
	}
	return all
}

// planRestore gives a skill the clients that were asked for, and with replace its recorded files.
func (m *Manager) planRestore(
	ctx context.Context, d *openShelf, old shelf.State, replace bool, opts Options, o *Outcome,
) error {
	record := *d.inForce(old.Origin)
	record.Indirect = record.Indirect && !o.promoted
	files := old.Tree

	var err error
	if replace {
		files, err = m.recorded(ctx, d, o.Name, &record)
		if err != nil {
			return err
		}
		if files.Digest().String() != record.Digest {
			return fault.Invalidf("its recorded digest and revision disagree; "+
				"mend the lock, or run: knack install %s --source SOURCE", o.Name)
		}
		if err := m.checkPatch(o.Name, old, files); err != nil {
			return err
		}
		o.Status = Restored
		o.upstream = files
		o.describeAdaptations(&record, &record)
		o.official = isBundled(o.Name, &record)

		_, own := m.setOwnFilesAside(d.Shelf, o.Path, old)
		files, err = withOwnFiles(files, own, opts.Force)
		if err != nil {
			return err
		}
	}

	record.Clients, err = m.chooseClients(d.Shelf, opts.Clients, &record)
	if err != nil {
		return err
	}
	record.Author = cmp.Or(record.Author, m.Actor.Name())
	return m.check(ctx, d, shelf.Change{Path: o.Name, Name: o.Name, Old: old, New: d.state(files, &record)}, o)
}

// isBundled reports whether a record's files are exactly those that the bundled registry has under a name.
func isBundled(name string, r *origin.Record) bool {
	return slices.ContainsFunc(source.Bundled(), func(offer source.Offer) bool {
		return offer.Name == name && offer.Revision == r.Revision
	})
}

// catchUp notes that a pull has brought a skill to the lock's version, so that
// later edits are told from it. It mends a damaged receipt too.
func (m *Manager) catchUp(ctx context.Context, d *openShelf, name string, s shelf.State) error {
	if s.Locked == nil || s.Receipt == nil || s.Receipt.Revision == s.Locked.Revision {
		return nil
	}
	if s.Tree.ID() != s.Locked.Revision && !s.Receipt.Damaged() {
		return nil
	}

	receipt := *s.Locked
	receipt.Author = s.Receipt.Author
	return d.operation.Acknowledge(ctx, name, receipt, s.Tree)
}
