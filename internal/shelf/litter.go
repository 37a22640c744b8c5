package shelf

import (
	"fmt"
	"os"
	"path"
	"path/filepath"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/cachefile"
	"github.com/knack/knack/internal/storage/disk"
)

// carryLitter saves the old skill's litter: what no archive has, such as .git. The litter goes to the new
// skill, or, if there is no new folder, waits in the state folder for an undo.
func (w *Writer) carryLitter(intent *Intent, s Step, folder string, old *tree.Tree, litter []string) error {
	target := w.Path(s.Path)
	info, err := os.Lstat(target)
	if s.NewTree == "" || err != nil || !info.IsDir() {
		moveLitter(folder, w.kept(intent.Token, s.Path), old, litter)
		return nil //nolint:nilerr // no folder is there to take it
	}

	moveLitter(folder, target, old, litter)
	if intent.Reverses == "" {
		return nil
	}

	waiting := w.kept(intent.Reverses, s.Path)
	held, litter, err := tree.Read(waiting, unlimited)
	if err != nil {
		return err
	}
	moveLitter(waiting, target, held, litter)
	_ = os.Remove(waiting) // unless something could not be moved
	return nil
}

// kept returns where the litter waits that the operation with a token took from a path.
func (w *Writer) kept(token, skill string) string {
	return w.state("kept", path.Base(skill)+"."+cachefile.Name(token+skill))
}

// SendLitter gives the litter that an operation took from a path to the skill's folder on another shelf,
// which may be on another file system.
func (w *Writer) SendLitter(token, skill, target string) error {
	waiting := w.kept(token, skill)
	_, litter, err := tree.Read(waiting, unlimited)
	if err != nil {
		return err
	}

	for _, name := range litter {
		local := filepath.FromSlash(name)
		from, to := filepath.Join(waiting, local), filepath.Join(target, local)
		if rename(from, to) == nil {
			continue
		}
		if err := copyLitter(from, to); err != nil {
			return fmt.Errorf("%s stays at %s: %w", name, from, disk.Cause(err))
		}
	}
	return disk.RemoveAll(waiting)
}

func copyLitter(from, to string) error {
	if disk.IsDir(from) {
		return os.CopyFS(to, os.DirFS(from))
	}
	file, _, err := tree.Read(from, unlimited)
	if err != nil || file == nil || len(file.Files) == 0 { // a pipe or a socket has no content
		return err
	}
	return file.Write(to)
}

// moveLitter leaves behind what it cannot move. It removes the folders that held only litter, so that
// from still reads as the tree that it was.
func moveLitter(from, to string, was *tree.Tree, litter []string) {
	for _, name := range litter {
		local := filepath.FromSlash(name)
		err := rename(filepath.Join(from, local), filepath.Join(to, local))

		for dir := path.Dir(name); err == nil && dir != "."; dir = path.Dir(dir) {
			_, inTree := was.Find(dir)
			if inTree {
				break
			}
			err = os.Remove(filepath.Join(from, filepath.FromSlash(dir)))
		}
	}
}
