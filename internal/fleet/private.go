package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/parallel"
)

// DropPrivateFiles gives a new version to each skill that was registered with environment
// files or ignored files in it, since a sandbox gets a registered version exactly as it is.
// It reads every archive, so it does its work once. It returns a note for each such skill.
func (f *Fleet) DropPrivateFiles(ctx context.Context) ([]string, error) {
	const chore = "drop-private-files"
	done, err := f.Store.IsDone(ctx, chore)
	if err != nil || done {
		return nil, err
	}

	state, err := f.Registry.Now(ctx)
	if err != nil {
		return nil, err
	}
	rows := state.Rows(registry.System)
	notes := make([]string, len(rows))
	failed := make([]bool, len(rows))
	err = parallel.Try(len(rows), func(i int) error {
		omitted, err := f.dropPrivateFiles(ctx, rows[i])
		switch {
		case stopsBatch(ctx, err):
			return batchError(ctx, err)
		case errors.Is(err, blob.ErrLost): // nothing of it can be delivered
		case err != nil:
			failed[i] = true
			notes[i] = fmt.Sprintf("cannot take the private files out of %s: %v; register it again", rows[i].Path, err)
		case len(omitted) > 0:
			notes[i] = fmt.Sprintf("%s has a new version, which %s; change any secret that was in them",
				rows[i].Path, private.Describe(omitted))
		}
		return nil
	})
	if err == nil && !slices.Contains(failed, true) {
		err = f.Store.MarkDone(ctx, chore)
	}
	return slices.DeleteFunc(notes, func(note string) bool { return note == "" }), err
}

func (f *Fleet) dropPrivateFiles(ctx context.Context, row *registry.Row) ([]private.Omission, error) {
	files, err := f.Registry.Tree(row.Tree)
	if err != nil {
		return nil, err
	}
	_, omitted, err := files.Shared("")
	if err != nil {
		return nil, err
	}

	// Packages are no secret, and taking them from a skill that works is left to its next registration.
	if !slices.ContainsFunc(omitted, func(o private.Omission) bool { return o.Reason != private.Dependencies }) {
		return nil, nil
	}

	// Every change leaves private files behind. This one adds nothing for the scan to judge.
	keep := func(old shelf.State) (shelf.State, error) { return old, nil }
	_, err = f.change(ctx, row.Path, request{action: gate.Sync, force: true}, keep)
	return omitted, err
}
