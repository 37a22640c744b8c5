package install

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/install/patch"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text/fault"
)

// An update of a patched skill is two merges. The first takes the team's patch to the source's new version. The
// second, which every update has, takes a person's own edits to the result. So those never get into the patch.

// A lockable is a version of a skill with its entry for the lock, and the patch file that the entry names.
type lockable struct {
	files  *tree.Tree
	record *origin.Record
	patch  []byte // nil to leave the file as it is
	// settled are the paths at which the patch conflicted with the source.
	settled []string
}

// state returns a folder with the version's records.
func (v lockable) state(d *openShelf, folder *tree.Tree) shelf.State {
	s := d.state(folder, v.record)
	s.Patch = v.patch
	return s
}

// carryPatch returns a source's version with the skill's patch, if it has one. A conflict fails the outcome.
func (m *Manager) carryPatch(
	ctx context.Context, d *openShelf, old shelf.State, theirs lockable, opts Options, o *Outcome,
) (lockable, error) {
	if !old.Locked.IsPatched() {
		return theirs, nil
	}
	if _, err := patchOnRecord(o.Name, old.Locked, old.Patch); err != nil {
		return lockable{}, err
	}

	source := regularFiles(theirs.files)
	patched, settled, err := m.mergePatch(ctx, d, old, source, opts, o)
	if err != nil || o.Error != "" {
		return lockable{}, err
	}
	carried := lockable{files: patched, settled: settled}
	carried.record, carried.patch, err = m.withPatch(theirs.record, source, patched)
	if err != nil {
		return lockable{}, err
	}

	if !carried.record.IsPatched() {
		o.warnf("nothing is left of its patch in the new version, so %s is removed", patchFileOf(o.Name))
		return carried, nil
	}
	// Another release of knack may spell the same change otherwise, which is no reason for an update.
	if carried.record.Revision == old.Locked.Revision && theirs.record.Revision == old.Locked.Patch.BaseRevision {
		carried.record.Patch = old.Locked.Patch
		carried.patch = nil
	}
	o.upstream = patched
	o.official = false
	return carried, nil
}

// mergePatch returns a source's files with the changes of a patch that is on record, and the paths that conflicted.
func (m *Manager) mergePatch(
	ctx context.Context, d *openShelf, old shelf.State, source *tree.Tree, opts Options, o *Outcome,
) (patched *tree.Tree, settled []string, err error) {
	locked, err := m.lockedFiles(ctx, d, o.Name, old)
	if err != nil {
		// The source no longer gives the version that was patched, but the patch may fit the new one as it is.
		patched, applyErr := patch.Apply(source, old.Patch, m.Gate.Limits())
		if applyErr != nil {
			lost := patchErrorf(o.Name, "does not fit the new version (%v), "+
				"and the version that it was made for cannot be had", applyErr)
			return nil, nil, fault.Hintf(lost, "update the skill where it is installed already, "+
				"or run 'knack remove %s' and install it again without the patch", o.Name)
		}
		return patched, nil, nil
	}
	base, err := m.revertPatch(o.Name, old, locked)
	if err != nil {
		return nil, nil, err
	}

	patched, err = tree.Merge(ctx, base, locked, source, tree.Neither)
	if conflict, ok := errors.AsType[*tree.ConflictError](err); ok {
		settled = conflict.Paths
		resolutions := resolutionsFor(settled, opts.Resolutions, old.Tree)
		patched, err = tree.Merge(ctx, base, locked, source, opts.Prefer, resolutions...)
	}
	if err != nil {
		err = fmt.Errorf("its patch cannot be carried over: %w", err)
		return nil, nil, m.explainConflict(ctx, o, base, locked, source, err)
	}
	return patched, settled, nil
}

// resolutionsFor returns those of some resolutions that are for some paths. The current file is the folder's,
// and not the patch's.
func resolutionsFor(paths []string, all []tree.Resolution, folder *tree.Tree) []tree.Resolution {
	var chosen []tree.Resolution
	for _, resolution := range all {
		if !slices.Contains(paths, resolution.Path) {
			continue
		}
		if resolution.Take == tree.TakeCurrent {
			resolution.Take = tree.TakeNothing
			if file, exists := folder.AsFolder().Find(resolution.Path); exists {
				resolution.Take = tree.TakeContent
				resolution.Content = file.Content
			}
		}
		chosen = append(chosen, resolution)
	}
	return chosen
}

// mergeEdits takes a person's edits from the version that they started from to this one.
func (v lockable) mergeEdits(
	ctx context.Context, name string, base, folder *tree.Tree, opts Options,
) (*tree.Tree, Status, error) {
	isSettled := func(r tree.Resolution) bool { return slices.Contains(v.settled, r.Path) }
	opts.Resolutions = slices.DeleteFunc(slices.Clone(opts.Resolutions), isSettled)

	merged, status, err := mergeUpdate(ctx, base, folder, v.files, opts)
	if conflict, ok := errors.AsType[*tree.ConflictError](err); ok && v.settled != nil {
		// One merge by hand cannot show the conflicts of both.
		return nil, "", fault.Hintf(fault.Conflictf("besides its patch, %s", conflict.Error()),
			"add them to the patch with 'knack patch %s', or discard them with 'knack install --force %[1]s'", name)
	}
	return merged, status, err
}
