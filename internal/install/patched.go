package install

import (
	"context"
	"fmt"
	"path"
	"runtime"

	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/install/patch"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text/fault"
)

// This file reads and writes what a team's patch consists of: a file beside the lock, and the entry that names it.

// A PatchError says that a skill's patch file is not what the lock describes.
type PatchError struct {
	File string // from the lock's folder, with slashes
	Err  error
}

func (e *PatchError) Error() string { return fmt.Sprintf("its patch %s %v", e.File, e.Err) }

// Unwrap returns what is wrong with the file.
func (e *PatchError) Unwrap() error { return e.Err }

// FaultKind implements [fault.Error].
func (e *PatchError) FaultKind() fault.Kind { return fault.Invalid }

func patchFileOf(name string) string { return path.Join(origin.PatchDir, name+".patch") }

func patchErrorf(name, format string, args ...any) error {
	return &PatchError{File: patchFileOf(name), Err: fmt.Errorf(format, args...)}
}

// patchOnRecord returns the content of a patch file, if it is the patch that a record names.
func patchOnRecord(name string, r *origin.Record, file []byte) ([]byte, error) {
	if file == nil {
		return nil, fault.Hintf(patchErrorf(name, "is missing"),
			"restore it from version control, or run 'knack patch %s' where the skill has the changes", name)
	}
	content, isOnRecord := r.Patch.Match(file)
	if !isOnRecord {
		return nil, fault.Hintf(patchErrorf(name, "has changed since it was locked"),
			"restore it from version control, or accept it with 'knack patch %s'", name)
	}
	return content, nil
}

// checkPatch fails unless a skill's patch file, if the lock names one, is on record and leads from the locked base
// to the locked files. So what a team has read in the patch is what it gets. If the files are not the locked
// ones, only the first is checked.
func (m *Manager) checkPatch(name string, s shelf.State, files *tree.Tree) error {
	if !s.Locked.IsPatched() {
		return nil
	}
	_, err := patchOnRecord(name, s.Locked, s.Patch)
	if err == nil && files.Is(s.Locked.Digest, s.Locked.Revision) {
		_, err = m.revertPatch(name, s, files)
	}
	return err
}

// revertPatch returns the files that a skill's patch applies to, given the locked ones. It needs no source.
func (m *Manager) revertPatch(name string, s shelf.State, patched *tree.Tree) (*tree.Tree, error) {
	content, err := patchOnRecord(name, s.Locked, s.Patch)
	if err != nil {
		return nil, err
	}
	base, err := patch.Revert(regularFiles(patched), content, m.Gate.Limits())
	if err != nil {
		return nil, errUnfit(name, err)
	}
	if !base.Is(s.Locked.Patch.BaseDigest, s.Locked.Patch.BaseRevision) {
		return nil, errUnfit(name, fault.Invalidf("they have changes that it does not show"))
	}
	return base, nil
}

func errUnfit(name string, cause error) error {
	return fault.Hintf(patchErrorf(name, "does not lead to the locked files: %w", cause),
		"restore it and the lock from version control")
}

// replayPatch returns the files of a patched record, from its source and its patch file.
func (m *Manager) replayPatch(ctx context.Context, d *openShelf, name string, r *origin.Record) (*tree.Tree, error) {
	file, err := origin.ReadPatch(d.LockFile(), name)
	if err != nil {
		return nil, err
	}
	content, err := patchOnRecord(name, r, file)
	if err != nil {
		return nil, err
	}
	base, err := m.recorded(ctx, d, name, r.Unpatched())
	if err != nil {
		return nil, err
	}

	files, err := patch.Apply(regularFiles(base), content, m.Gate.Limits())
	if err != nil {
		return nil, errUnfit(name, err)
	}
	if !files.Is(r.Digest, r.Revision) {
		return nil, errUnfit(name, fault.Invalidf("it leads to %s", files.Digest()))
	}
	return files, nil
}

// lockedFiles returns the files that the lock describes. The skill's folder spares a fetch if it has them.
func (m *Manager) lockedFiles(ctx context.Context, d *openShelf, name string, s shelf.State) (*tree.Tree, error) {
	if s.Tree != nil && s.Tree.Revision().String() == s.Locked.Revision {
		return regularFiles(s.Tree), nil
	}
	files, err := m.recorded(ctx, d, name, s.Locked)
	if err != nil {
		return nil, err
	}
	return regularFiles(files), nil
}

// unpatchedFiles returns the locked files without any patch. The locked files may be nil.
func (m *Manager) unpatchedFiles(
	ctx context.Context, d *openShelf, name string, s shelf.State, locked *tree.Tree,
) (*tree.Tree, error) {
	if locked != nil && !s.Locked.IsPatched() {
		return locked, nil
	}
	if locked != nil {
		if base, err := m.revertPatch(name, s, locked); err == nil {
			return base, nil
		}
	}
	base, err := m.recorded(ctx, d, name, s.Locked.Unpatched())
	if err != nil {
		return nil, err
	}
	return regularFiles(base), nil
}

// regularFiles returns a skill as a patch sees it: without links and empty folders, and with the two usual modes.
func regularFiles(t *tree.Tree) *tree.Tree {
	var files []tree.File
	for _, file := range t.AsFolder().Files {
		if file.Mode.IsRegular() {
			files = append(files, tree.Plain(file.Path, file.Content, file.Executable()))
		}
	}
	return &tree.Tree{Files: files}
}

// patchable returns what a patch can hold of an edited folder. Private files stay out, since the patch is
// committed. Before is the version that was edited.
func patchable(folder, before *tree.Tree, o *Outcome) (*tree.Tree, error) {
	selection, err := private.SelectForCommit(folder.AsFolder().FS(), o.Path)
	if err != nil {
		return nil, err
	}

	var files, leftOut []tree.File
	for _, file := range folder.AsFolder().Files {
		old, existed := before.Find(file.Path)
		switch {
		case file.Mode.IsDir():
		case selection.Hides(file.Path) && !existed:
			leftOut = append(leftOut, file)
		case !file.Mode.IsRegular():
			return nil, fault.Invalidf("%.200q is a link, which a patch cannot hold; "+
				"put a copy of what it leads to in its place", file.Path)
		case runtime.GOOS == "windows": // which cannot tell what is executable
			files = append(files, tree.Plain(file.Path, file.Content, old.Executable()))
		default:
			files = append(files, tree.Plain(file.Path, file.Content, file.Executable()))
		}
	}
	o.noteLeftOut(leftOut)
	return &tree.Tree{Files: files}, nil
}

// withPatch returns the record and the patch file for a base with changes. The record is the base's.
// If the two are the same there is no patch.
func (m *Manager) withPatch(record *origin.Record, base, patched *tree.Tree) (*origin.Record, []byte, error) {
	if base.Revision() == patched.Revision() {
		return record, nil, nil
	}
	content, err := patch.Write(base, patched)
	if err != nil {
		return nil, nil, err
	}
	if len(content) > origin.MaxPatchBytes {
		return nil, nil, fault.Invalidf("its patch would be over the limit of %d MiB; "+
			"install the skill from a fork instead", origin.MaxPatchBytes>>20)
	}

	// What a teammate could not apply is better refused here.
	if _, err := patch.Revert(patched, content, m.Gate.Limits()); err != nil {
		return nil, nil, fmt.Errorf("no patch can be made of that: %w", err)
	}

	next := *record
	next.Digest = patched.Digest().String()
	next.Revision = patched.Revision().String()
	next.Patch = &origin.Patch{
		Digest:       origin.PatchDigest(content),
		BaseDigest:   record.Digest,
		BaseRevision: record.Revision,
	}
	return &next, content, nil
}

// describePatch names a record's patch file, if it has one.
func (o *Outcome) describePatch(r *origin.Record) {
	o.PatchFile = ""
	if r.IsPatched() {
		o.PatchFile = patchFileOf(o.Name)
	}
}
