package doctor

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/stack"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/database"
	"github.com/knack/knack/internal/storage/outage"
	"github.com/knack/knack/internal/storage/parallel"
	"github.com/knack/knack/internal/text"
)

// damage lists those of knack's own files that cannot be used.
type damage struct {
	items []Item
	// hidesTrust says that a record of reviews or installs is among them. Every skill that could be
	// a third party's then counts as unreviewed, so a list of those would mislead.
	hidesTrust bool
}

// findDamage reads all of knack's own files that a view rests on.
func (d *Doctor) findDamage(ctx context.Context, c *catalog.Catalog, view *catalog.View) damage {
	items := damagedDatabase(ctx, d.Database)
	i := slices.IndexFunc(view.Problems, isDatabaseProblem)
	if items == nil && i >= 0 {
		items = []Item{damagedFile(d.Database.Path(), view.Problems[i].Reason)}
	}
	hidesTrust := items != nil

	if d.Loads != d.Database {
		items = append(items, damagedDatabase(ctx, d.Loads)...)
	}
	items = append(items, d.damagedContentLog()...)

	checked := map[string]bool{}
	for _, layer := range c.Layers() {
		folder, isFolder := layer.TrustSource.(*stack.FolderTrust)
		if !isFolder || checked[folder.Dir()] {
			continue
		}
		checked[folder.Dir()] = true

		provenance := damagedProvenance(folder.ProvenanceFiles(), checked)
		if provenance != nil {
			hidesTrust = true
		}
		items = slices.Concat(items, provenance, d.damagedRecords(folder.Dir()))
	}
	return damage{items: append(items, d.lostArchives(view)...), hidesTrust: hidesTrust}
}

func isDatabaseProblem(p catalog.Problem) bool { return p.Whole && shelf.InRegistry(p.Path) }

func damagedFile(path, reason string) Item {
	message, remedy := text.CutRemedy(reason, "make it readable, or restore it from a backup or version control")
	return Item{Names: []string{}, Path: path, Message: message, Remedy: remedy}
}

// damagedFileOf is damagedFile for a file that belongs to one skill.
func damagedFileOf(name, path, reason string) Item {
	item := damagedFile(path, reason)
	item.Names = []string{name}
	item.Message = name + ": " + item.Message
	return item
}

func damagedDatabase(ctx context.Context, db *database.Database) []Item {
	if !db.HasStore() {
		return nil
	}
	opened, err := db.Store(ctx)
	if err != nil {
		return []Item{damagedFile(db.Path(), err.Error())}
	}
	err = opened.Check(ctx)
	if err != nil {
		return []Item{damagedFile(db.Path(), err.Error())}
	}
	return nil
}

func (d *Doctor) damagedContentLog() []Item {
	_, err := d.ThirdParty.Contents()
	if err == nil {
		return nil
	}

	item := damagedFile(d.ThirdParty.Path(), err.Error())
	item.Message += ", and so a third party's skill that is moved by hand counts as local"
	return []Item{item}
}

// damagedProvenance reads each file that is not yet checked, since one lock can cover several folders.
func damagedProvenance(files []string, checked map[string]bool) []Item {
	var items []Item
	for _, file := range files {
		if checked[file] {
			continue
		}
		checked[file] = true

		_, err := origin.ReadProvenanceFile(file)
		if err != nil {
			item := damagedFile(file, err.Error())
			item.Message += ", and so every skill beside it counts as community"
			items = append(items, item)
		}
	}
	return items
}

// damagedRecords reads a folder's intent and receipts.
func (d *Doctor) damagedRecords(dir string) []Item {
	var items []Item
	managed := install.ShelfAt(d.Folders, dir)
	reader := d.Gate.Reader(managed.Ref)

	_, err := reader.Intent()
	if err != nil {
		items = append(items, damagedFile(filepath.Join(dir, origin.StateDir), err.Error()))
	}

	lock, _ := reader.ReadLock() // a damaged lock is reported with the provenance files
	for _, name := range reader.Receipts() {
		receipt, err := origin.ReadReceipt(dir, name)
		if receipt.Damaged() {
			err = managed.DamagedReceipt(name, lock[name] != nil)
		}
		if err != nil {
			items = append(items, damagedFileOf(name, origin.ReceiptPath(dir, name), err.Error()))
		}
	}
	return items
}

// lostArchives reads the archive of each skill that has no other copy.
func (d *Doctor) lostArchives(view *catalog.View) []Item {
	errs := make([]error, len(view.Skills))
	_ = parallel.Try(len(view.Skills), func(i int) error { // errs has whatever this returns
		tree := view.Skills[i].Tree
		if tree == "" {
			return nil
		}
		_, errs[i] = d.Archives.Get(tree)
		if outage.Is(errs[i]) {
			return errs[i] // to stop, since each of the rest would wait as long
		}
		return nil
	})

	var items []Item
	for i, s := range view.Skills {
		if errs[i] != nil {
			items = append(items, damagedFileOf(s.Name, s.Location(), errs[i].Error()))
		}
	}
	return items
}

// recoveredEdits lists the edited copies that wait in a catalog's folders, whichever process put them there.
func (d *Doctor) recoveredEdits(c *catalog.Catalog) []Item {
	var items []Item
	seen := map[string]bool{}
	for _, layer := range c.Layers() {
		dir := layer.Shelf.Path(".")
		if !filepath.IsAbs(dir) || seen[dir] {
			continue
		}
		seen[dir] = true

		reader := d.Gate.Reader(d.Gate.Shelf(dir))
		for _, edited := range reader.Recovered() {
			paths := text.ShellWord(reader.Path(edited.Name)) + " " + text.ShellWord(edited.Path)
			items = append(items, Item{
				Names:   []string{edited.Name},
				Path:    edited.Path,
				Message: edited.String(),
				Remedy:  "take what you need from the copy, and delete it; compare with: diff -r " + paths,
			})
		}
	}
	return items
}
