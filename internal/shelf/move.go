package shelf

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
)

// Archive is the folder in a shelf for skills that are put away. It is a shelf itself, with receipts of
// its own, so a third party's skill is still known as such when it comes back.
const Archive = origin.ArchiveDir

// IsArchived reports whether a path in a shelf lies in the shelf's archive.
func IsArchived(path string) bool { return strings.HasPrefix(path, Archive+"/") }

// movesIn pairs each change that puts a skill in an empty place with one that removes the same skill, if
// the move is into or out of the archive. Such a pair is one rename, so the skill is never in both places
// or in neither. The result maps the index of each paired change to that of its partner.
func movesIn(changes []Change) map[int]int {
	removals := map[string][]int{} // by the ID of the tree that is removed
	for i, c := range changes {
		if c.New.Tree == nil && c.Old.Tree != nil {
			id := c.Old.Tree.ID()
			removals[id] = append(removals[id], i)
		}
	}

	partners := map[int]int{}
	for i, c := range changes {
		id := c.New.Tree.ID()
		if c.Old.Tree != nil || len(removals[id]) == 0 {
			continue
		}
		from := removals[id][0]
		if IsArchived(c.Path) == IsArchived(changes[from].Path) {
			continue
		}

		partners[i] = from
		partners[from] = i
		removals[id] = removals[id][1:]
	}
	return partners
}

// rename moves a file or folder without replacing anything, and makes the folders above its new path.
func rename(from, to string) error {
	err := disk.RenameNew(from, to)
	if disk.IsAbsent(err) && os.MkdirAll(filepath.Dir(to), 0o755) == nil {
		err = disk.RenameNew(from, to)
	}
	return err
}

// moved reports whether the rename that a step is half of was made.
func (w *Writer) moved(s *Step) bool {
	from, to := w.Path(s.Move.Path), w.Path(s.Path)
	id := s.NewTree
	if id == "" { // this is the half that the skill leaves
		from, to = to, from
		id = s.OldTree
	}

	if !disk.Exists(to) {
		return false
	}
	if !disk.Exists(from) {
		return true
	}

	// Somebody has made one of the two since, so only the content can tell.
	arrived, _, _ := tree.Read(to, unlimited)
	return arrived.ID() == id
}

// moveAuthorship takes a moved skill's authorship along. If that fails, writeOrigin writes it anew.
func (w *Writer) moveAuthorship(s *Step) {
	if s.New.Authored == nil || s.Move.Name == "" {
		return
	}

	to := w.records(s.Path)
	if err := os.MkdirAll(origin.AuthorshipDir(to), 0o755); err != nil {
		return
	}
	_ = origin.MoveAuthorship(w.records(s.Move.Path), s.Move.Name, to, s.Name)
}
