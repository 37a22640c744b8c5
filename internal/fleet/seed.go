package fleet

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/outage"
	"github.com/knack/knack/internal/storage/parallel"
	"github.com/knack/knack/internal/storage/store"
)

// A server registers its built-in skills and its skills directory as it starts. It leaves
// alone a skill that an operator has registered under the same ID, and one that a newer
// replica has.

// SeedBuiltIns takes the time at which they were built, or the zero one.
func (f *Fleet) SeedBuiltIns(ctx context.Context, bundle shelf.Shelf, built time.Time) error {
	listing, err := bundle.List(ctx)
	if err != nil {
		return err
	}
	for _, e := range listing.Entries {
		files, err := bundle.Tree(e)
		if err == nil {
			_, err = f.seed(ctx, e.Path, files, origin.Registration{Name: e.Name, Description: e.Description, BuiltIn: true, Stamp: max(built.Unix(), 0)})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// SeedDir returns a note for each skill that it did not take. One bad skill does not stop it.
func (f *Fleet) SeedDir(ctx context.Context, dir string) (notes []string, err error) {
	found, notes, err := Scan(dir, f.Gate.Limits())
	if err != nil {
		return nil, err
	}
	more := make([]string, len(found))
	err = parallel.Try(len(found), func(i int) error {
		e := found[i]
		files, _, err := ReadFolder(e.Path, f.Gate.Limits())
		var why string
		if err == nil {
			why, err = f.seed(ctx, e.ID, files, origin.Registration{Name: e.Name, Description: e.Description, Link: e.Path, Stamp: newest(e.Path, files)})
		}
		if outage.Is(err) || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		} else if err != nil {
			why = err.Error()
		}
		if why != "" {
			more[i] = "skipped " + e.Path + ": " + why
		}
		return nil
	})
	return append(notes, slices.DeleteFunc(more, func(note string) bool { return note == "" })...), err
}

func newest(dir string, files *tree.Tree) (stamp int64) {
	for _, file := range files.Files {
		stamp = max(stamp, disk.Touched(filepath.Join(dir, filepath.FromSlash(file.Path))).UnixMilli())
	}
	return stamp
}

// seed returns why the registry keeps other content, if it does.
func (f *Fleet) seed(ctx context.Context, id string, files *tree.Tree, said origin.Registration) (kept string, err error) {
	row := f.Registry.Last().Row(registry.System, id)
	if row != nil && row.Tree == files.ID() && row.Records.Registered.BuiltIn == said.BuiltIn && row.Records.Registered.Link == said.Link {
		return "", nil
	}

	_, err = f.change(ctx, id, request{action: gate.Register}, func(old shelf.State) (shelf.State, error) {
		next, was := shelf.State{Tree: files, Origin: shelf.Origin{Registered: &said}}, old.Registered
		next.Receipt = f.receiptFor(files, "", said.Link)
		switch {
		case was != nil && was.Skip == files.ID():
			kept = "an operator has gone back from this version; the next change there is taken"
			return old, nil
		case was == nil || was.BuiltIn && !said.BuiltIn:
			return next, nil
		case old.Tree.ID() == files.ID() && was.Link != "" && was.Stamp != 0 && said.Link != "" && !disk.Exists(was.Link): // the directory has moved
			said.Metadata = was.Metadata
			return next, nil
		case old.Tree.ID() == files.ID():
			return old, nil
		case was.BuiltIn != said.BuiltIn || !was.BuiltIn && was.Stamp == 0:
			kept = "an operator has registered that id; 'knack fleet register --link' points it here"
			return old, nil
		}
		said.Metadata = was.Metadata
		older, err := f.isOlder(ctx, id, files, said.Stamp, was.Stamp)
		if older {
			kept, next = "the registry has a newer version; 'knack fleet sync' reads this one anyway", old
		}
		return next, err
	})
	return kept, err
}

// isOlder asks history where the stamps cannot tell, as in images whose files all have one time.
func (f *Fleet) isOlder(ctx context.Context, id string, files *tree.Tree, mine, theirs int64) (bool, error) {
	if mine != theirs && mine != 0 && theirs != 0 {
		return mine < theirs, nil
	}
	history, err := f.historyOf(ctx, id)
	return slices.ContainsFunc(history, func(op store.Operation) bool {
		return op.Changes[0].Old.Tree == files.ID()
	}), err
}
