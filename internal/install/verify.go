package install

import (
	"context"
	"slices"

	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/parallel"
	"github.com/knack/knack/internal/text/fault"
)

// Verify compares installed skills with their records. It needs no network, and
// says which files differ if the recorded version is at hand.
func (m *Manager) Verify(ctx context.Context, names []string) (*Report, error) {
	return m.inspect(ctx, names, m.verifySkill)
}

// inspect reports on named skills, or on all installed skills, and changes nothing.
func (m *Manager) inspect(ctx context.Context, names []string, plan planner) (*Report, error) {
	return m.onShelves(ctx, m.Shelves, names, gate.Update, Options{DryRun: true, readOnly: true}, plan)
}

func (m *Manager) verifySkill(d *openShelf, name string, o *Outcome) error {
	now, err := d.reader.Read(name, name, d.lock)
	if err != nil {
		return err
	}
	o.describe(now)

	folder := now
	now, own := m.setOwnFilesAside(d.Shelf, o.Path, folder)
	if len(own) > 0 {
		o.hasOwnFiles = true
		o.warnf("your own private files in it are on no record: %s", listTops(own))
	}

	record := now.Known()
	patchErr := m.checkPatch(name, now, now.Tree)
	switch {
	case d.hasLeft(now):
		o.markLeft()
		o.Links = m.danglingLinks(d.Shelf, name)
		for i := range o.Links {
			o.Links[i].Error = "it leads nowhere; run: knack install"
		}
	case now.Receipt.Damaged():
		return d.DamagedReceipt(name, now.Locked != nil)
	case patchErr != nil:
		o.fail(Edited, patchErr)
	case now.Tree == nil:
		o.fail(Missing, fault.Invalidf("its folder is missing; run: knack install %s", name))
	case d.inForce(now.Origin) == nil:
		o.fail(Edited, errUnlocked(name))
	case !now.Tree.Is(record.Digest, record.Revision):
		if base, err := m.Gate.Archived(record.Revision); err == nil {
			o.compare(base, now.Tree)
		}
		o.fail(Edited, d.explainDrift(name, now))
	default:
		o.Status = Current
		m.verifySignature(d, now, o)
		o.Links = m.brokenLinks(d.Shelf, name, folder)
		for _, need := range record.Needs {
			if !d.hasSkill(need) {
				o.warnf("it needs the skill %s, which is missing; run: knack update %s", need, name)
			}
		}
	}
	return nil
}

// explainDrift says why a skill's files are not those on record.
func (d *openShelf) explainDrift(name string, s shelf.State) error {
	switch {
	case d.LockFile() == "":
		return fault.Invalidf("it differs from what was installed; see: knack diff %s", name)
	case isAsReceived(s):
		return fault.Invalidf("the lock has another version than the one that is installed; run: knack install")
	}
	return fault.Invalidf("it differs from what was installed; "+
		"see 'knack diff %s', and 'knack patch %[1]s' to make the edits the team's", name)
}

// VerifyAuthored compares what agents wrote with its records. An edit by hand is no
// failure: it has made the skill a person's.
func (m *Manager) VerifyAuthored(ctx context.Context) (*Report, error) {
	report := &Report{}
	for _, s := range m.Shelves {
		d := m.forReading(s)
		names := d.reader.Authored()

		outcomes := make([]*Outcome, len(names))
		err := parallel.Try(len(names), func(i int) error {
			outcomes[i] = d.verifyAuthored(names[i])
			return ctx.Err()
		})
		if err != nil {
			return report, err
		}

		outcomes = slices.DeleteFunc(outcomes, func(o *Outcome) bool { return o == nil })
		report.Skills = append(report.Skills, outcomes...)
	}
	return report, nil
}

// verifyAuthored checks one skill that an agent wrote. It returns nil if the skill is gone, or
// has been installed from a source since.
func (d *openShelf) verifyAuthored(name string) *Outcome {
	o := d.outcome(name)
	now, err := d.reader.Read(name, name, nil)
	if err != nil {
		o.fail(Failed, err)
		return o
	}
	installed := now.Receipt != nil && now.Receipt.HasSource()
	if now.Tree == nil || now.Authored == nil || installed {
		return nil
	}

	o.Source = "agent:" + now.Authored.Agent
	o.Digest = now.Tree.Digest().String()
	o.Status = Edited
	if now.ByAgent() {
		o.Status = Current
	}
	return o
}

// LocalEdits reports what has been changed in an installed skill since its recorded version.
func (m *Manager) LocalEdits(ctx context.Context, name string) (*Report, error) {
	return m.inspect(ctx, []string{name}, func(d *openShelf, name string, o *Outcome) error {
		now, err := d.reader.Read(name, name, d.lock)
		if err != nil {
			return err
		}
		o.Status = Current

		base := m.baseOf(ctx, d, name, now)
		if base == nil {
			o.Warnings = []string{"the version that it started from is not known, so local edits cannot be told apart"}
			return nil
		}
		o.compare(base, now.Tree)
		if len(o.Changes) > 0 {
			o.Status = Edited
		}
		return nil
	})
}
