package app

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/outage"
	"github.com/knack/knack/internal/storage/parallel"
	"github.com/knack/knack/internal/text"
)

// damage reads all of knack's own files that a view rests on, and returns those that it cannot use.
// While trustUnknown, every skill that could be a stranger's counts as one.
func (a *App) damage(ctx context.Context, c *catalog.Catalog, view *catalog.View) (items []Item, trustUnknown bool) {
	items = damagedDatabase(ctx, &a.Database)
	if i := slices.IndexFunc(view.Problems, isRegistry); i >= 0 && items == nil {
		items = []Item{damaged(a.path, view.Problems[i].Reason)}
	}
	if trustUnknown = items != nil; a.Loads != &a.Database {
		items = append(items, damagedDatabase(ctx, a.Loads)...)
	}
	items = append(items, a.damagedContentLog()...)
	asked := map[string]bool{}
	for _, layer := range c.Layers() {
		l, isFolder := layer.TrustSource.(*ledger)
		if !isFolder || asked[l.dir] {
			continue
		}
		for _, witness := range l.witnesses() {
			if asked[witness] {
				continue
			}
			if _, err := origin.ReadProvenanceFile(witness); err != nil {
				item := damaged(witness, err.Error())
				item.Message += ", and so every skill beside it counts as community"
				items, trustUnknown = append(items, item), true
			}
			asked[witness] = true
		}
		items, asked[l.dir] = append(items, a.damagedRecords(l.dir)...), true
	}
	return append(items, a.lostArchives(view)...), trustUnknown
}

func isRegistry(p catalog.Problem) bool { return p.Whole && shelf.InRegistry(p.Path) }

func damaged(path, reason string, names ...string) Item {
	message, remedy := text.CutRemedy(reason, "make it readable, or restore it from a backup or version control")
	if len(names) > 0 {
		message = names[0] + ": " + message
	}
	return Item{append([]string{}, names...), path, message, remedy}
}

func damagedDatabase(ctx context.Context, d *Database) []Item {
	if !d.HasStore() {
		return nil
	}
	db, err := d.Store(ctx)
	if err == nil {
		err = db.Check(ctx)
	}
	if err != nil {
		return []Item{damaged(d.path, err.Error())}
	}
	return nil
}

// damagedRecords reads a folder's intent and receipts.
func (a *App) damagedRecords(dir string) (items []Item) {
	s := a.shelfIn(dir)
	w := a.gateOver(nil, "").Reader(s.Ref)
	if _, err := w.Intent(); err != nil {
		items = append(items, damaged(filepath.Join(dir, origin.StateDir), err.Error()))
	}
	lock, _ := w.ReadLock() // it is a witness too
	for _, name := range w.Receipts() {
		r, err := origin.ReadReceipt(dir, name)
		if r.Damaged() {
			err = s.DamagedReceipt(name, lock[name] != nil)
		}
		if err != nil {
			items = append(items, damaged(origin.ReceiptPath(dir, name), err.Error(), name))
		}
	}
	return items
}

// lostArchives reads the archive of each skill that has no other copy.
func (a *App) lostArchives(view *catalog.View) (items []Item) {
	errs := make([]error, len(view.Skills))
	_ = parallel.Try(len(errs), func(i int) error { // errs has it
		if id := view.Skills[i].Tree; id != "" {
			_, errs[i] = a.Archives.Get(id)
		}
		if outage.Is(errs[i]) { // each of the rest would wait as long
			return errs[i]
		}
		return nil
	})
	for i, s := range view.Skills {
		if errs[i] != nil {
			items = append(items, damaged(s.Location(), errs[i].Error(), s.Name))
		}
	}
	return items
}
