package gate

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/origin"
	"github.com/knack/knack/internal/parallel"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/store"
	"github.com/knack/knack/internal/tree"
	"github.com/knack/knack/skill"
)

// NameAt returns the name under which a skill's origin is recorded: its folder's,
// which an edit of its header does not change.
func NameAt(e *shelf.Entry) string {
	if e.Depth() == 1 && !e.Loose() && e.Path == skill.Slug(e.Path) {
		return e.Path
	}
	return e.Name
}

// A Held is what one path of a shelf, or of its archive, holds. The files stay on the disk.
type Held struct {
	Entry      *shelf.Entry
	Name       string
	At, Record string // its path from the shelf, and the name of its records
	shelf.Stat
	Err error // if it cannot be read
}

// Archived reports whether it is put away.
func (h *Held) Archived() bool { return shelf.IsArchived(h.At) }

// List returns a shelf's skills, or those in its archive, without reading their files.
func (g *Gate) List(ctx context.Context, p Place, archived bool) ([]*Held, error) {
	prefix := ""
	if archived {
		prefix = shelf.Archive
	}
	listing, err := g.Reader(p).List(ctx, archived)
	if err != nil {
		return nil, err
	}
	held := make([]*Held, 0, len(listing.Entries))
	for _, e := range listing.Entries {
		if e.Path != "." {
			held = append(held, &Held{Entry: e, Name: e.Name, At: path.Join(prefix, e.Path), Record: NameAt(e)})
		}
	}
	return held, nil
}

// Survey reads every skill of a shelf and of its archive, and returns them by path.
func (g *Gate) Survey(ctx context.Context, p Place) ([]*Held, error) {
	live, err := g.List(ctx, p, false)
	archived, archiveErr := g.List(ctx, p, true)
	if err = cmp.Or(err, archiveErr); err != nil {
		return nil, err
	}
	all, w := slices.Concat(live, archived), g.Reader(p)
	slices.SortFunc(all, func(a, b *Held) int { return strings.Compare(a.At, b.At) })
	err = parallel.Try(len(all), func(i int) error {
		h := all[i]
		h.Stat, h.Err = w.Stat(h.At, h.Record)
		return ctx.Err()
	})
	return slices.DeleteFunc(all, func(h *Held) bool { return h.Err == nil && h.Tree == "" }), err
}

// Reread returns a surveyed skill with its files, or fails if it has changed since.
func (g *Gate) Reread(p Place, h *Held) (shelf.State, error) {
	w := g.Reader(p)
	state, err := w.Read(h.At, h.Record, nil)
	if err == nil && (state.Tree.ID() != h.Tree || !state.Origin.Equal(h.Origin)) {
		err = &shelf.ChangedError{Path: w.Path(h.At)}
	}
	return state, err
}

// Snapshot archives all that a survey could read, and stores it under snap's other fields. With
// check it also proves that the archives which were there already are sound.
func (g *Gate) Snapshot(ctx context.Context, snap store.Snapshot, all []*Held, check bool) (id int64, err error) {
	all = slices.DeleteFunc(slices.Clone(all), func(h *Held) bool { return h.Err != nil })
	snap.Skills = make([]store.SnapshotSkill, len(all))
	err = g.holding(ctx, func() error {
		var wanted []*Held
		for i, h := range all {
			if snap.Skills[i] = (store.SnapshotSkill{Path: h.At, Name: h.Record, Version: version(h.Tree, h.Origin)}); check || !g.Archives.Has(h.Tree) {
				wanted = append(wanted, h)
			}
		}
		w := g.Reader(Place{Dir: snap.Shelf})
		err := g.Archives.PutAll(len(wanted), func(i int) (*tree.Tree, error) {
			state, err := w.Read(wanted[i].At, "", nil)
			if err == nil && state.Tree.ID() != wanted[i].Tree {
				err = &shelf.ChangedError{Path: w.Path(wanted[i].At)}
			}
			return state.Tree, cmp.Or(err, ctx.Err())
		})
		if err == nil {
			id, err = g.Store.AddSnapshot(ctx, snap)
		}
		return err
	})
	return id, err
}

// Copy returns a skill as a folder, with records that keep its trust and its author on another shelf.
func (g *Gate) Copy(s *catalog.Skill) (state shelf.State, err error) {
	files, err := s.Shelf.Tree(s.Entry)
	var source shelf.Stat
	if err == nil && s.Path != "." {
		source, err = g.Reader(Place{Dir: s.Shelf.Path(".")}).Stat(s.Path, NameAt(s.Entry))
	}
	if err != nil {
		return state, err
	}
	if state.Tree, state.Receipt = files.AsFolder(), source.Receipt; source.ByAgent {
		state.Authored = source.Authored
	}
	if s.IsStrangers() && state.Receipt == nil {
		state.Receipt = &origin.Record{Kind: origin.Copied, Digest: state.Tree.Digest().String(), Revision: state.Tree.Revision().String()}
	}
	return state, nil
}
