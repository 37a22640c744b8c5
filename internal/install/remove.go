package install

import (
	"context"
	"errors"
	"slices"

	"github.com/knack/knack/internal/shelf"
)

// Remove takes skills off the highest shelf that has each. They stay in history.
func (m *Manager) Remove(ctx context.Context, names []string) (*Report, error) {
	report, err := m.eachShelf(ctx, names, true, "remove", Options{}, func(d *desk, name string, o *Outcome) error {
		path := name
		if i := slices.IndexFunc(d.entries, func(e *shelf.Entry) bool { return e.Name == name }); i >= 0 && !d.reader.Has(name) {
			path = d.entries[i].Path
		}
		if receipt := d.reader.Receipt(name); isAgent(m.Actor) && (receipt == nil || receipt.Author != m.Actor) {
			return errors.New("this agent did not install it, so only a person can remove it")
		}
		o.Status, o.Path = Removed, d.reader.Path(path)
		return m.planRemoval(ctx, d, path, name, o)
	})
	for _, o := range report.Skills {
		if errors.Is(o.Err(), ErrNotFound) && !isAgent(m.Actor) {
			m.removeDangling(o)
		}
	}
	return report, err
}

func (m *Manager) planRemoval(ctx context.Context, d *desk, path, name string, o *Outcome) error {
	old, err := d.reader.Read(path, name, d.lock)
	if err != nil {
		return err
	}
	return m.check(ctx, d, shelf.Change{Path: path, Name: name, Old: old}, o)
}
