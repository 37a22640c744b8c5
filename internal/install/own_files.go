package install

import (
	"path"
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// A person's own files are the private ones, such as .env, that they have added to an installed skill. They are no
// edit of the skill. In a project only untracked files count, or a commit could add files that the lock does not have.

// ownFiles returns the person's own files in a skill's folder, which lies at dir. Installed is the version that
// was installed, or nil if that is not at hand. In doubt, a file is not the person's own.
func ownFiles(folder, installed *tree.Tree, dir string, inProject bool) []tree.File {
	if folder == nil || !folder.IsFolder() {
		return nil
	}
	selection, err := private.SelectForCommit(folder.FS(), dir)
	if err != nil || len(selection.Omitted) == 0 {
		return nil
	}
	isTracked := func(string) bool { return false }
	if inProject {
		isTracked = origin.TrackedIn(dir)
	}

	var own []tree.File
	for _, file := range folder.Files {
		_, wasInstalled := installed.Find(file.Path)
		isIgnoreFile := path.Base(file.Path) == ".gitignore" && selection.Shares(path.Dir(file.Path))
		if selection.Hides(file.Path) && !wasInstalled && !isIgnoreFile && !isTracked(file.Path) {
			own = append(own, file)
		}
	}
	return own
}

// withoutFiles returns a tree less some of its files.
func withoutFiles(t *tree.Tree, files []tree.File) *tree.Tree {
	if len(files) == 0 {
		return t
	}
	isLeftOut := map[string]bool{}
	for _, file := range files {
		isLeftOut[file.Path] = true
	}
	rest := slices.DeleteFunc(slices.Clone(t.Files), func(f tree.File) bool { return isLeftOut[f.Path] })
	return &tree.Tree{Files: rest}
}

// setOwnFilesAside returns a skill's state without the person's own files, and those files.
func (m *Manager) setOwnFilesAside(s Shelf, dir string, state shelf.State) (shelf.State, []tree.File) {
	if !s.IsFolder() || state.Tree == nil {
		return state, nil
	}

	var installed *tree.Tree
	for _, record := range []*origin.Record{state.Receipt, state.Locked} {
		if record == nil {
			continue
		}
		if state.Tree.Is(record.Digest, record.Revision) {
			return state, nil
		}
		if installed == nil {
			installed, _ = m.Gate.Archived(record.Revision) // a clone may have no archive
		}
	}

	own := ownFiles(state.Tree, installed, dir, s.LockFile() != "")
	state.Tree = withoutFiles(state.Tree, own)
	return state, own
}

// withOwnFiles adds a person's own files to a version of their skill. If the version has one of those paths, its
// file wins only with overwrite.
func withOwnFiles(version *tree.Tree, own []tree.File, overwrite bool) (*tree.Tree, error) {
	if len(own) == 0 {
		return version, nil
	}

	files := slices.Clone(version.Files)
	for _, file := range own {
		_, isTaken := version.Find(file.Path)
		switch {
		case !isTaken:
			files = append(files, file)
		case !overwrite:
			return nil, fault.Hintf(fault.Conflictf("the locked version would replace your own %.200q", file.Path),
				"move that file away, and run 'knack install' again")
		}
	}
	return tree.New(files)
}

// listTops names some files, and a folder such as node_modules once for all that is in it.
func listTops(files []tree.File) string {
	var names []string
	for _, file := range files {
		name := file.Path
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if private.ByName(path.Base(dir), true) != "" {
				name = dir
			}
		}
		names = append(names, name)
	}
	return text.ShortList(slices.Compact(names), shownPaths)
}

// TeamFiles returns the files of a project's skill, which lies at dir, as a teammate's clone would have them.
func (m *Manager) TeamFiles(dir string, files *tree.Tree) *tree.Tree {
	s := Shelf{Ref: m.Gate.Shelf(filepath.Dir(dir))}
	reader := m.Gate.Reader(s.Ref)
	lock, _ := reader.ReadLock() // 'knack verify' tells of a damaged lock
	name := filepath.Base(dir)

	state := shelf.State{Tree: files, Origin: shelf.Origin{Receipt: reader.Receipt(name), Locked: lock[name]}}
	state, _ = m.setOwnFilesAside(s, dir, state)
	return state.Tree
}
