package install

import (
	"context"
	"slices"

	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/storage/parallel"
	"github.com/knack/knack/internal/text/fault"
)

// Verify compares installed skills with their records. It needs no network, and
// says which files differ if the recorded version is at hand.
func (m *Manager) Verify(ctx context.Context, names []string) (*Report, error) {
	return m.eachShelf(ctx, names, gate.Update, Options{DryRun: true, looking: true}, func(d *desk, name string, o *Outcome) error {
		now, err := d.reader.Read(name, name, d.lock)
		if err != nil {
			return err
		}
		o.describe(now)
		switch r := now.Known(); {
		case d.hasLeft(now):
			o.left()
			o.Links = m.danglingLinks(d.Shelf, name)
			for i := range o.Links {
				o.Links[i].Error = "it leads nowhere; run: knack install"
			}
		case now.Receipt.Damaged():
			return d.DamagedReceipt(name, now.Locked != nil)
		case now.Tree == nil:
			o.fail(Missing, fault.Invalidf("its folder is missing; run: knack install %s", name))
		case d.inForce(now.Origin) == nil:
			o.fail(Edited, errUnlocked(name))
		case !now.Tree.Is(r.Digest, r.Revision):
			if base, err := m.Gate.Archived(r.Revision); err == nil {
				o.compare(base, now.Tree)
			}
			o.fail(Edited, fault.Invalidf("it differs from what was installed; see: knack diff %s", name))
		default:
			o.Status, o.Links = Current, m.brokenLinks(d.Shelf, name, now)
		}
		return nil
	})
}

// VerifyAuthored compares what agents wrote with its records. An edit by hand is no
// failure: it has made the skill a person's.
func (m *Manager) VerifyAuthored(ctx context.Context) (*Report, error) {
	report := &Report{}
	for _, s := range m.Shelves {
		d := &desk{Shelf: s, reader: m.Gate.Reader(s.Ref)}
		names := d.reader.Authored()
		outcomes := make([]*Outcome, len(names))
		if err := parallel.Try(len(names), func(i int) error {
			now, err := d.reader.Read(names[i], names[i], nil)
			if o := d.outcome(names[i]); err != nil {
				outcomes[i] = o.fail(Failed, err)
			} else if now.Tree != nil && now.Authored != nil && (now.Receipt == nil || !now.Receipt.HasSource()) {
				o.Status, o.Source, o.Digest, outcomes[i] = Edited, "agent:"+now.Authored.Agent, now.Tree.Digest().String(), o
				if now.ByAgent() {
					o.Status = Current
				}
			}
			return ctx.Err()
		}); err != nil {
			return report, err
		}
		report.Skills = append(report.Skills, slices.DeleteFunc(outcomes, func(o *Outcome) bool { return o == nil })...)
	}
	return report, nil
}

// LocalEdits reports what has been changed in an installed skill since its recorded version.
func (m *Manager) LocalEdits(ctx context.Context, name string) (*Report, error) {
	return m.eachShelf(ctx, []string{name}, gate.Update, Options{DryRun: true, looking: true}, func(d *desk, name string, o *Outcome) error {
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
