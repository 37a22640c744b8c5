package install

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/install/patch"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// Patch makes the edits of a project's skills the team's: it writes them to a patch file, and locks the result.
// If the patch file has been edited instead, the skill's files follow it.
func (m *Manager) Patch(ctx context.Context, names []string, opts Options) (*Report, error) {
	return m.onShelves(ctx, m.Shelves, names, gate.Patch, opts, func(d *openShelf, _ string, o *Outcome) error {
		p, err := m.startPatching(ctx, d, o)
		if err != nil {
			return err
		}
		return p.planPatch(ctx, opts.Force)
	})
}

// DropPatch takes the team's changes out of a project's skills, and removes their patch files. Other edits stay.
func (m *Manager) DropPatch(ctx context.Context, names []string, opts Options) (*Report, error) {
	return m.onShelves(ctx, m.Shelves, names, gate.Unpatch, opts, func(d *openShelf, _ string, o *Outcome) error {
		p, err := m.startPatching(ctx, d, o)
		if err != nil {
			return err
		}
		return p.planDrop(ctx)
	})
}

// A patching is a change to one skill's patch.
type patching struct {
	manager *Manager
	shelf   *openShelf
	outcome *Outcome
	old     shelf.State

	base   *tree.Tree // the source's files, as knack adapted them
	locked *tree.Tree // the base with the patch that is on record; nil if that patch is lost
}

func (m *Manager) startPatching(ctx context.Context, d *openShelf, o *Outcome) (*patching, error) {
	old, err := d.reader.Read(o.Name, o.Name, d.lock)
	if err != nil {
		return nil, err
	}
	o.describe(old)
	o.Status = Current

	switch {
	case d.LockFile() == "":
		return nil, fault.Invalidf("it is not installed in a project, so it has no lock to hold a patch; " +
			"updates keep your edits without one")
	case old.Locked == nil:
		return nil, errUnlocked(o.Name)
	case old.Locked.Adopted:
		return nil, fault.Hintf(fault.Invalidf("it was imported, and the version that it started from is not known"),
			"run 'knack update %s --ours' first", o.Name)
	case old.Tree.IsLink():
		return nil, fault.Invalidf("it is a link to a folder of yours, which needs no patch")
	}

	p := &patching{manager: m, shelf: d, outcome: o, old: old}
	p.locked, err = m.lockedFiles(ctx, d, o.Name, old)
	if _, isPatchLost := errors.AsType[*PatchError](err); err != nil && !isPatchLost {
		return nil, err
	}
	p.base, err = m.unpatchedFiles(ctx, d, o.Name, old, p.locked)
	return p, err
}

func (p *patching) planPatch(ctx context.Context, force bool) error {
	o := p.outcome
	folder, err := p.caughtUp(ctx)
	if err != nil {
		return err
	}
	var patched *tree.Tree
	if folder != nil {
		patched, err = patchable(folder, cmp.Or(p.locked, p.base), o)
		if err != nil {
			return err
		}
	}

	if p.isFileEdited() {
		folder, patched, err = p.followFile(ctx, folder, patched)
		if err != nil {
			return err
		}
	}
	if folder == nil {
		return fault.Hintf(fault.Invalidf("its folder is missing"), "run: knack install %s", o.Name)
	}
	if p.locked == nil && p.old.Patch == nil && (p.isBehind() || patched.Revision() == p.base.Revision()) {
		lost := patchErrorf(o.Name, "is missing, and the skill's folder does not have its changes")
		return fault.Hintf(lost, "restore it from version control, or run: knack patch %s --drop", o.Name)
	}

	isAsLocked := patched.Revision().String() == p.old.Locked.Revision
	if isAsLocked && p.manager.checkPatch(o.Name, p.old, patched) == nil {
		o.warnf("it has no edits that the lock does not have already")
		return nil
	}
	if err := checkNewCredentials(p.base, patched); err != nil {
		return err
	}
	if err := checkNewMarkers(cmp.Or(p.locked, p.base), patched); err != nil && !force {
		return err
	}
	return p.plan(ctx, folder, patched)
}

// isBehind reports whether the lock has moved on since knack last wrote the skill's folder.
func (p *patching) isBehind() bool {
	return p.old.Receipt != nil && p.old.Receipt.Revision != p.old.Locked.Revision
}

// caughtUp returns the skill's folder with what a pull has brought to the lock since it was installed, or a patch
// of it would take that back. It returns nil if the folder is missing.
func (p *patching) caughtUp(ctx context.Context) (*tree.Tree, error) {
	if p.old.Tree == nil || p.locked == nil || !p.isBehind() {
		return p.old.Tree, nil
	}
	start := p.manager.baseOf(ctx, p.shelf, p.outcome.Name, p.old)
	if start == nil {
		return p.old.Tree, nil
	}
	return p.rebase(ctx, start, p.old.Tree, p.locked)
}

// rebase moves the edits in a folder from the version that they started from to another.
func (p *patching) rebase(ctx context.Context, from, folder, to *tree.Tree) (*tree.Tree, error) {
	if folder == nil || folder.Revision() == from.Revision() {
		return to, nil
	}
	moved, _, err := mergeUpdate(ctx, from, folder, to, Options{})
	if conflict, ok := errors.AsType[*tree.ConflictError](err); ok {
		p.outcome.Conflicts = conflict.Paths
		cause := fault.Conflictf("your edits conflict with the team's version in %s",
			text.ShortList(conflict.Paths, shownPaths))
		return nil, fault.Hintf(cause,
			"'knack install --force %s' restores the team's version, and keeps yours in history", p.outcome.Name)
	}
	return moved, err
}

// isFileEdited reports whether a person, or a merge of two branches, has changed the patch file.
func (p *patching) isFileEdited() bool {
	if p.old.Patch == nil {
		return false
	}
	_, isOnRecord := p.old.Locked.Patch.Match(p.old.Patch)
	return !isOnRecord
}

// followFile returns the folder and the patched files that an edited patch file leads to. Edited is what a patch
// can hold of the folder as it is.
func (p *patching) followFile(
	ctx context.Context, folder, edited *tree.Tree,
) (newFolder, patched *tree.Tree, err error) {
	name := p.outcome.Name
	patched, err = patch.Apply(p.base, p.old.Patch, p.manager.Gate.Limits())
	if err != nil {
		return nil, nil, fault.Hintf(patchErrorf(name, "cannot be applied: %w", err),
			"mend it, or delete it and run 'knack patch %s' to write it from the skill's folder", name)
	}
	if folder == nil {
		return patched, patched, nil
	}

	known := []string{p.old.Locked.Revision, patched.Revision().String()}
	if p.old.Receipt != nil {
		known = append(known, p.old.Receipt.Revision)
	}
	if !slices.Contains(known, edited.Revision().String()) {
		return nil, nil, fault.Hintf(patchErrorf(name, "and its folder have both been edited"),
			"delete the one that you do not want, and run 'knack patch %s' again", name)
	}
	newFolder, err = p.rebase(ctx, edited, folder, patched)
	return newFolder, patched, err
}

func (p *patching) planDrop(ctx context.Context) error {
	o := p.outcome
	if !p.old.Locked.IsPatched() {
		o.warnf("it has no patch")
		return nil
	}

	folder, err := p.caughtUp(ctx)
	if err != nil {
		return err
	}
	if folder != nil && p.locked == nil && folder.Revision() != p.base.Revision() {
		o.warnf("its folder stays as it is, since without the patch your edits cannot be told from the team's")
	}
	folder, err = p.rebase(ctx, cmp.Or(p.locked, p.base), folder, p.base)
	if err != nil {
		return err
	}
	return p.plan(ctx, folder, p.base)
}

// plan has the gate check the skill with a new folder, and a patch that leads to some files.
func (p *patching) plan(ctx context.Context, folder, patched *tree.Tree) error {
	o := p.outcome
	record := *p.old.Locked.Unpatched()
	record.Author = p.manager.Actor.Name()
	if p.old.Receipt != nil {
		record.Author = p.old.Receipt.Author
	}
	locked, content, err := p.manager.withPatch(&record, p.base, patched)
	if err != nil {
		return err
	}
	if err := p.checkPlaceIsFree(content); err != nil {
		return err
	}

	o.Status = Patched
	if content == nil {
		o.Status = Unpatched
	}
	o.upstream = patched
	o.official = isBundled(o.Name, locked)
	next := p.shelf.state(folder, locked)
	next.Patch = content
	change := shelf.Change{Path: o.Name, Name: o.Name, Old: p.old, New: next}
	if err := p.manager.check(ctx, p.shelf, change, o); err != nil {
		return err
	}
	if content != nil {
		o.compare(p.base, patched)
		o.Adds = p.manager.Gate.Adds(ctx, p.base, patched)
	}
	return nil
}

// checkPlaceIsFree refuses to write a first patch over a file that the lock does not name, which history
// would not keep.
func (p *patching) checkPlaceIsFree(content []byte) error {
	if p.old.Locked.IsPatched() {
		return nil
	}
	name := p.outcome.Name
	stray, err := origin.ReadPatch(p.shelf.LockFile(), name)
	if err != nil || len(stray) == 0 || bytes.Equal(stray, content) {
		return err
	}
	return fault.Conflictf("%s is in the way, and the lock does not name it; move it away first", patchFileOf(name))
}

// checkNewCredentials keeps a credential that was typed into a skill out of a file that is to be committed.
func checkNewCredentials(base, patched *tree.Tree) error {
	hasNoNew := func(file tree.File) bool {
		before, _ := base.Find(file.Path)
		if bytes.Equal(before.Content, file.Content) {
			return true
		}
		return len(tree.CredentialsIn(file.Content)) <= len(tree.CredentialsIn(before.Content))
	}
	suspects := &tree.Tree{Files: slices.DeleteFunc(slices.Clone(patched.Files), hasNoNew)}
	return suspects.CheckCredentials()
}

// checkNewMarkers keeps a merge that is not finished from being locked, since an agent would read both sides.
func checkNewMarkers(before, patched *tree.Tree) error {
	for _, file := range patched.Files {
		old, _ := before.Find(file.Path)
		if patch.HasConflictMarkers(file.Content) && !patch.HasConflictMarkers(old.Content) {
			return fault.Hintf(fault.Invalidf("%.200q has a merge conflict's markers", file.Path),
				"settle the conflict, or if the markers are only an example, use --force")
		}
	}
	return nil
}

func (o *Outcome) noteLeftOut(private []tree.File) {
	if len(private) > 0 {
		o.warnf("private files, and those that git ignores, are left out of the patch: %s", listTops(private))
	}
}
