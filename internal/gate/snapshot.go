package gate

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/parallel"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/skill"
)

// RecordName returns the name under which a skill's origin is recorded. For a skill at the top of
// its shelf that is its folder's name, which an edit of its header does not change. It is "" if
// the records of the skill's name are those of another skill, whose folder has that name.
func RecordName(reader shelf.Reader, e *shelf.Entry) string {
	if e.Depth() == 1 && !e.Loose() && e.Path == skill.Slug(e.Path) {
		return e.Path
	}
	if reader.Has(path.Join(e.Name, layout.Entry)) && !strings.EqualFold(e.Path, e.Name) {
		return ""
	}
	return e.Name
}

// A Surveyed is what one path of a shelf, or of its archive, holds. The files stay on the disk.
type Surveyed struct {
	Entry  *shelf.Entry
	Name   string
	At     string // the skill's path in the shelf
	Record string // the name under which its origin is recorded
	shelf.Stat
	Err error // why the skill cannot be read; usually nil
}

// Archived reports whether the curator has put the skill away.
func (s *Surveyed) Archived() bool { return shelf.IsArchived(s.At) }

// List returns a shelf's skills, or those in its archive, without reading their files.
func (g *Gate) List(ctx context.Context, ref shelf.Ref, archived bool) ([]*Surveyed, error) {
	prefix := ""
	if archived {
		prefix = shelf.Archive
	}
	reader := g.Reader(ref)
	listing, err := reader.List(ctx, archived)
	if err != nil {
		return nil, err
	}

	found := make([]*Surveyed, 0, len(listing.Entries))
	for _, entry := range listing.Entries {
		if entry.Path == "." { // the shelf's folder is itself a skill, which cannot be moved
			continue
		}
		found = append(found, &Surveyed{
			Entry:  entry,
			Name:   entry.Name,
			At:     path.Join(prefix, entry.Path),
			Record: RecordName(reader, entry),
		})
	}
	return found, nil
}

// Survey reads every skill of a shelf and of its archive, and returns them by path.
func (g *Gate) Survey(ctx context.Context, ref shelf.Ref) ([]*Surveyed, error) {
	live, err := g.List(ctx, ref, false)
	if err != nil {
		return nil, err
	}
	archived, err := g.List(ctx, ref, true)
	if err != nil {
		return nil, err
	}
	all := slices.Concat(live, archived)
	slices.SortFunc(all, func(a, b *Surveyed) int { return strings.Compare(a.At, b.At) })

	reader := g.Reader(ref)
	err = parallel.Try(len(all), func(i int) error {
		found := all[i]
		found.Stat, found.Err = reader.Stat(found.At, found.Record)
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}

	hasVanished := func(found *Surveyed) bool { return found.Err == nil && found.Tree == "" }
	return slices.DeleteFunc(all, hasVanished), nil
}

// Reread returns a surveyed skill with its files, or fails if it has changed since the survey.
func (g *Gate) Reread(ref shelf.Ref, surveyed *Surveyed) (shelf.State, error) {
	reader := g.Reader(ref)
	state, err := reader.Read(surveyed.At, surveyed.Record, nil)
	if err != nil {
		return shelf.State{}, err
	}
	if state.Tree.ID() != surveyed.Tree || !state.Origin.Equal(surveyed.Origin) {
		return shelf.State{}, &shelf.ChangedError{Path: reader.Path(surveyed.At)}
	}
	return state, nil
}

// Snapshot archives all that a survey could read, before the curator changes any of it, and
// stores that under snap's other fields.
func (g *Gate) Snapshot(ctx context.Context, snap store.Snapshot, all []*Surveyed) (int64, error) {
	return g.snapshot(ctx, snap, all, false, g.store.AddSnapshot)
}

// Backup is a Snapshot that a person asks for. It also checks the archives that were there already.
func (g *Gate) Backup(ctx context.Context, actor Actor, snap store.Snapshot, all []*Surveyed) (int64, error) {
	err := g.Reaches(actor, g.Shelf(snap.Shelf))
	if err != nil {
		return 0, err
	}
	return g.snapshot(ctx, snap, all, true, g.audited(ctx, actor, "backup", snap.Shelf).AddBackup)
}

func (g *Gate) snapshot(ctx context.Context, snap store.Snapshot, all []*Surveyed, prove bool,
	add func(context.Context, store.Snapshot) (int64, error),
) (int64, error) {
	release, err := g.holdArchives(ctx, false)
	if err != nil {
		return 0, err
	}
	defer release()

	var wanted []*Surveyed
	for _, held := range all {
		if held.Err != nil {
			continue
		}
		kept := store.SnapshotSkill{Path: held.At, Name: held.Record, Version: version(held.Tree, held.Origin)}
		snap.Skills = append(snap.Skills, kept)
		if prove || !g.archives.Has(held.Tree) {
			wanted = append(wanted, held)
		}
	}

	reader := g.Reader(g.Shelf(snap.Shelf))
	err = g.archives.PutAll(len(wanted), func(i int) (*tree.Tree, error) {
		state, err := reader.Read(wanted[i].At, "", nil)
		if err != nil {
			return nil, err
		}
		if state.Tree.ID() != wanted[i].Tree {
			return nil, &shelf.ChangedError{Path: reader.Path(wanted[i].At)}
		}
		return state.Tree, ctx.Err()
	})
	if err != nil {
		return 0, err
	}
	return add(ctx, snap)
}
