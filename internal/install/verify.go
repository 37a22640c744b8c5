package install

import (
	"context"
	"fmt"
)

// Verify compares installed skills with their records. It needs no network, and
// says which files differ if the recorded version is at hand.
func (m *Manager) Verify(ctx context.Context, names []string) (*Report, error) {
	return m.eachShelf(ctx, names, false, "verify", Options{DryRun: true}, func(d *desk, name string, o *Outcome) error {
		now, err := d.reader.Read(name, name, d.lock)
		if err != nil {
			return err
		}
		o.describe(now)
		switch r := now.Known(); {
		case now.Tree == nil:
			o.fail(Missing, fmt.Errorf("its folder is missing; run: knack install %s", name))
		case d.inForce(now.Origin) == nil:
			o.fail(Edited, errUnlocked(name))
		case !now.Tree.Is(r.Digest, r.Revision):
			if base, err := m.Gate.Archives.Get(r.Revision); err == nil {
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
