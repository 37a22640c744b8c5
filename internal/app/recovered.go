package app

import (
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/text"
)

// Notices says where this process has put edits that it could not leave in their skills.
func (a *App) Notices() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.notices)
}

func (a *App) notify(message string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.notices = append(a.notices, message)
}

// recoveredEdits lists the edited copies that wait in a catalog's folders, whichever process put them there.
func (a *App) recoveredEdits(c *catalog.Catalog) []Item {
	var items []Item
	seen := map[string]bool{}
	for _, layer := range c.Layers() {
		dir := layer.Shelf.Path(".")
		if !filepath.IsAbs(dir) || seen[dir] {
			continue
		}
		seen[dir] = true

		reader := a.gateOver(nil, "").Reader(a.locations().At(dir))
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
