package shelf

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
)

// Archive is the folder in a shelf for skills that are put away. It is a shelf itself,
// with receipts of its own, so a stranger's skill is one when it comes back.
const Archive = origin.ArchiveDir

// IsArchived takes a path in a shelf.
func IsArchived(path string) bool { return strings.HasPrefix(path, Archive+"/") }

// records returns the shelf whose state folder has a path's records.
func (w *Writer) records(path string) string {
	if IsArchived(path) {
		return w.Path(Archive)
	}
	return w.Dir
}

// movesIn pairs each change that puts a skill in an empty place with one that removes the
// same skill, if that is into or out of the archive. Such a pair is one rename,
// so the skill is never in both places or in neither.
func movesIn(changes []Change) (partner map[int]int) {
	partner = map[int]int{}
	leaving := map[string][]int{}
	for i, c := range changes {
		if c.New.Tree == nil && c.Old.Tree != nil {
			leaving[c.Old.Tree.ID()] = append(leaving[c.Old.Tree.ID()], i)
		}
	}
	for i, c := range changes {
		from := leaving[c.New.Tree.ID()]
		if c.Old.Tree == nil && len(from) > 0 && IsArchived(c.Path) != IsArchived(changes[from[0]].Path) {
			partner[i], partner[from[0]], leaving[c.New.Tree.ID()] = from[0], i, from[1:]
		}
	}
	return partner
}

// A Move is the other end of a step that is half of a rename.
type Move struct {
	Path string `json:"path"`
	Name string `json:"name"`
}

// rename replaces nothing, and makes the folders above to.
func rename(from, to string) error {
	err := disk.RenameNew(from, to)
	if disk.IsAbsent(err) && os.MkdirAll(filepath.Dir(to), 0o755) == nil {
		err = disk.RenameNew(from, to)
	}
	return err
}

// moved reports whether a rename was made.
func (w *Writer) moved(s *Step) bool {
	from, to, id := s.Move.Path, s.Path, s.NewTree
	if id == "" {
		from, to, id = to, from, s.OldTree
	}
	if there := disk.Exists(w.Path(to)); !there || !disk.Exists(w.Path(from)) {
		return there
	}
	arrived, _, _ := tree.Read(w.Path(to), unlimited) // somebody has made one of the two since
	return arrived.ID() == id
}

func (w *Writer) moveAuthorship(s *Step) {
	if to := w.records(s.Path); s.New.Authored != nil && s.Move.Name != "" && os.MkdirAll(origin.AuthorshipDir(to), 0o755) == nil {
		_ = origin.MoveAuthorship(w.records(s.Move.Path), s.Move.Name, to, s.Name) // or else it is written anew
	}
}

// syncFolders waits for the names that some steps have changed.
func (w *Writer) syncFolders(steps []Step) error {
	dirs := map[string]bool{w.Dir: true}
	for _, s := range steps {
		if s.Move != nil {
			dirs[w.Path(path.Dir(s.Path))], dirs[origin.AuthorshipDir(w.records(s.Path))] = true, true
		}
	}
	for dir := range dirs {
		if err := disk.SyncDir(dir); err != nil && !disk.IsAbsent(err) {
			return err
		}
	}
	return nil
}
