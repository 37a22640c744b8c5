package fleet

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/parallel"
	"github.com/knack/knack/internal/storage/store"
)

// A server registers its built-in skills and its skills directory as it starts. It leaves
// alone a skill that an operator has registered under the same ID, and one that a newer
// replica has.

// SeedBuiltIns registers the skills that ship with knack. built is the time of the build, or the zero time.
func (f *Fleet) SeedBuiltIns(ctx context.Context, bundle shelf.Shelf, built time.Time) error {
	listing, err := bundle.List(ctx)
	if err != nil {
		return err
	}

	for _, entry := range listing.Entries {
		files, err := bundle.Tree(entry)
		if err != nil {
			return err
		}
		_, err = f.seed(ctx, entry.Path, files, origin.Registration{
			Name:        entry.Name,
			Description: entry.Description,
			BuiltIn:     true,
			Stamp:       max(built.Unix(), 0),
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// SeedDir registers the skills in a directory, and returns a note for each that it did not take.
// One bad skill does not stop the others.
func (f *Fleet) SeedDir(ctx context.Context, dir string) ([]string, error) {
	found, notes, err := Scan(dir, f.Gate.Limits())
	if err != nil {
		return nil, err
	}

	reasons := make([]string, len(found))
	err = parallel.Try(len(found), func(i int) error {
		reason, err := f.seedFolder(ctx, found[i])
		if stopsBatch(ctx, err) {
			return batchError(ctx, err)
		}
		if err != nil {
			reason = err.Error()
		}
		reasons[i] = reason
		return nil
	})

	for i, reason := range reasons {
		if reason != "" {
			notes = append(notes, "skipped "+found[i].Path+": "+reason)
		}
	}
	return notes, err
}

func (f *Fleet) seedFolder(ctx context.Context, entry Entry) (whyKept string, err error) {
	files, _, err := ReadFolder(entry.Path, f.Gate.Limits())
	if err != nil {
		return "", err
	}
	return f.seed(ctx, entry.ID, files, origin.Registration{
		Name:        entry.Name,
		Description: entry.Description,
		Link:        entry.Path,
		Stamp:       newest(entry.Path, files),
	})
}

// newest returns when any of a folder's files was last touched, in Unix milliseconds.
func newest(dir string, files *tree.Tree) int64 {
	var stamp int64
	for _, file := range files.Files {
		touched := disk.Touched(filepath.Join(dir, filepath.FromSlash(file.Path)))
		stamp = max(stamp, touched.UnixMilli())
	}
	return stamp
}

// seed registers one skill of this server's. If the registry keeps other content, seed returns why.
func (f *Fleet) seed(
	ctx context.Context, id string, files *tree.Tree, mine origin.Registration,
) (whyKept string, err error) {
	row := f.Registry.Last().Row(registry.System, id)
	if row != nil && row.Tree == files.ID() {
		stored := row.Records.Registered
		if stored.BuiltIn == mine.BuiltIn && stored.Link == mine.Link {
			return "", nil
		}
	}

	_, err = f.change(ctx, id, request{action: gate.Register}, func(old shelf.State) (shelf.State, error) {
		stored := old.Registered
		sameFiles := old.Tree.ID() == files.ID()
		next := shelf.State{Tree: files, Origin: shelf.Origin{Registered: &mine}}
		next.Receipt = f.receiptFor(files, "", mine.Link)

		switch {
		case stored == nil:
			return next, nil
		case stored.Skip == files.ID():
			whyKept = "an operator has gone back from this version; the next change there is taken"
			return old, nil
		case stored.BuiltIn && !mine.BuiltIn:
			return next, nil
		case sameFiles && hasMoved(*stored, mine):
			mine.Metadata = stored.Metadata
			return next, nil
		case sameFiles:
			return old, nil
		case belongsToOperator(*stored, mine):
			whyKept = "an operator has registered that id; 'knack fleet register --link' points it here"
			return old, nil
		}

		older, err := f.isOlder(ctx, id, files, mine.Stamp, stored.Stamp)
		if err != nil {
			return next, err
		}
		if older {
			whyKept = "the registry has a newer version; 'knack fleet sync' reads this one anyway"
			return old, nil
		}
		mine.Metadata = stored.Metadata
		return next, nil
	})
	if _, isRollingOut := errors.AsType[*store.RolloutError](err); isRollingOut {
		return "a rollout of it is under way", nil
	}
	return whyKept, err
}

// hasMoved reports whether a skill was seeded from a directory that is gone, and is now in another.
func hasMoved(stored, mine origin.Registration) bool {
	wasSeeded := stored.Link != "" && stored.Stamp != 0
	return wasSeeded && mine.Link != "" && !disk.Exists(stored.Link)
}

// belongsToOperator reports whether an operator has put the stored skill there: by hand, which
// leaves no stamp, or in place of a built-in skill.
func belongsToOperator(stored, mine origin.Registration) bool {
	byHand := !stored.BuiltIn && stored.Stamp == 0
	return byHand || stored.BuiltIn != mine.BuiltIn
}

// isOlder reports whether files are older than the registry's. It asks history where the stamps
// cannot tell, as in images whose files all have one time.
func (f *Fleet) isOlder(ctx context.Context, id string, files *tree.Tree, mine, theirs int64) (bool, error) {
	if mine != theirs && mine != 0 && theirs != 0 {
		return mine < theirs, nil
	}

	history, err := f.historyOf(ctx, id)
	if err != nil {
		return false, err
	}
	replacedThem := func(op store.Operation) bool { return op.Changes[0].Old.Tree == files.ID() }
	return slices.ContainsFunc(history, replacedThem), nil
}
