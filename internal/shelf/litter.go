package shelf

import (
	"os"
	"path"
	"path/filepath"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/cachefile"
)

// carryLitter saves the old skill's litter: what no archive has, such as .git. The litter goes to the new
// skill, or, if there is no new folder, waits in the state folder for an undo.
func (w *Writer) carryLitter(intent *Intent, s Step, folder string, old *tree.Tree, litter []string) error {
	kept := func(token string) string {
		return w.state("kept", path.Base(s.Path)+"."+cachefile.Name(token+s.Path))
	}

	target := w.Path(s.Path)
	info, err := os.Lstat(target)
	if s.NewTree == "" || err != nil || !info.IsDir() {
		moveLitter(folder, kept(intent.Token), old, litter)
		return nil //nolint:nilerr // no folder is there to take it
	}

	moveLitter(folder, target, old, litter)
	if intent.Reverses == "" {
		return nil
	}

	waiting := kept(intent.Reverses)
	held, litter, err := tree.Read(waiting, unlimited)
	if err != nil {
		return err
	}
	moveLitter(waiting, target, held, litter)
	_ = os.Remove(waiting) // unless something could not be moved
	return nil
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
