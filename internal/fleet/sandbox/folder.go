package sandbox

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/disk"
)

// A Folder is a sandbox whose home is on this machine. The agent may plant links there, so
// every step goes through an os.Root. The home itself is never replaced, which keeps a bind mount whole.
//
// It does not wait for the disk: after a power cut, a check mends the skills that are wanted.
type Folder Address

// Look is part of [Sandbox].
func (f Folder) Look(ctx context.Context, check bool) (*Sight, error) {
	s := &Sight{Folders: map[string]Held{}, Workspace: Workspace{}}
	root, err := f.open(false)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	} else if err != nil {
		return nil, f.failure(err)
	}
	defer root.Close()

	var errs [2]error
	s.Manifest, errs[0] = readIn(root, manifestFile, maxManifest)
	s.Next, errs[1] = readIn(root, nextFile, maxManifest)
	err = errors.Join(errs[:]...)

	for _, dir := range []string{System, User} {
		ids, listErr := namesIn(root, dir)
		err = cmp.Or(err, listErr)
		for _, id := range ids {
			p := dir + "/" + id
			s.Folders[p] = heldIn(root, p, check && ctx.Err() == nil)
		}
	}

	changes, _ := namesIn(root, KeptDir) // most sandboxes have none
	s.Kept = keptIn(root, changes...)
	s.Workspace = workspaceIn(root)
	return s, f.failure(cmp.Or(err, ctx.Err()))
}

func heldIn(root *os.Root, p string, check bool) Held {
	list := listIn(root, p)
	held := Held{Listed: listedRevision(string(list))}
	switch {
	case !check:
	case held.Listed == "":
		held.Files = sumsIn(root, p, nil)
	default:
		held.Files = sumsIn(root, p, decodeLists(list))
	}
	return held
}

// listIn returns a skill's file list. One that cannot be read counts as none, so the folder is kept whole.
func listIn(root *os.Root, p string) []byte {
	list, _ := readIn(root, listsDir+"/"+p, maxList)
	return list
}

// Workspace reads only that. It is nil if the folder is there and cannot be read.
func (f Folder) Workspace() Workspace {
	root, err := f.open(false)
	if errors.Is(err, fs.ErrNotExist) {
		return Workspace{}
	} else if err != nil {
		return nil
	}
	defer root.Close()
	return workspaceIn(root)
}

func (f Folder) failure(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, syscall.ENOTDIR) || f.escapes(err) {
		err = fmt.Errorf("%w; remove the file or link that is in the way", err)
	}
	return fmt.Errorf("in %s: %w", filepath.Join(f.Home, f.Dir), err)
}

// escapes reports whether a link led out of the home. Package os does not export that error, so
// this provokes it to compare with. The name is refused before any file is opened.
func (f Folder) escapes(err error) bool {
	home, openErr := os.OpenRoot(f.Home + string(filepath.Separator))
	if openErr != nil {
		return false
	}
	defer home.Close()

	_, escape := home.Lstat("..")
	return errors.Is(err, disk.Cause(escape))
}

func (f Folder) open(create bool) (*os.Root, error) {
	// With a separator after it, a FIFO in its place is an error and no wait.
	home, err := os.OpenRoot(f.Home + string(filepath.Separator))
	if err != nil {
		return nil, err
	}
	defer home.Close()
	root, err := home.OpenRoot(f.Dir + "/.")
	if !create || !errors.Is(err, fs.ErrNotExist) {
		return root, err
	}
	// These folders are the agent's, which keeps its own skills in the last.
	owner, err := home.Stat(".")
	for dir, parts := "", strings.Split(f.Dir, "/"); err == nil && len(parts) > 0; parts = parts[1:] {
		dir = path.Join(dir, parts[0])
		err = makeDir(home, dir, owner)
	}
	if err != nil {
		return nil, err
	}
	return home.OpenRoot(f.Dir + "/.")
}

// openIn does not wait for a writer, should the name be a FIFO's.
func openIn(root *os.Root, name string) (*os.File, error) {
	return root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// readIn returns nil if no file is there, and at most one byte past the limit.
func readIn(root *os.Root, name string, limit int64) ([]byte, error) {
	file, err := openIn(root, name)
	if disk.IsAbsent(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(file, limit+1))
}

func entriesIn(root *os.Root, dir string) ([]fs.DirEntry, error) {
	file, err := openIn(root, dir)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.ReadDir(-1)
}

func namesIn(root *os.Root, dir string) ([]string, error) {
	file, err := openIn(root, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Readdirnames(-1)
}

func workspaceIn(root *os.Root) Workspace {
	w, size := Workspace{}, 0
	ids, _ := namesIn(root, ".") // the agent's own skills never fail a sync
	slices.Sort(ids)
	for _, id := range ids {
		if !isOwn(id) || len(w) == maxOwnSkills || size > maxWorkspaceSize {
			continue
		}
		files, _ := entriesIn(root, id)
		if entry := layout.EntryIn(files); entry != "" {
			if doc, _ := readIn(root, id+"/"+entry, maxOwnDocument); doc != nil {
				w[id], size = doc, size+len(doc)
			}
		}
	}
	return w.Within()
}

// sumsIn hashes the regular files in a folder that can be read: those in a set, or all if it is nil.
func sumsIn(root *os.Root, folder string, only *fileSet) []tree.Sum {
	info, err := root.Lstat(folder)
	if err != nil || !info.IsDir() {
		return nil
	}

	var sums []tree.Sum
	left := int64(MaxChange)
	for dirs := []string{"."}; len(dirs) > 0; dirs = dirs[1:] {
		entries, _ := entriesIn(root, path.Join(folder, dirs[0])) // what cannot be read counts as missing
		for _, e := range entries {
			sum := tree.Sum{Path: path.Join(dirs[0], e.Name())}
			switch {
			case layout.IsLitter(e.Name()):
			case only != nil && !only.folders[sum.Path] && only.hashes[sum.Path] == nil:
			case e.IsDir():
				dirs = append(dirs, sum.Path)
			case e.Type().IsRegular() && hashIn(root, folder, &sum, &left) == nil:
				sums = append(sums, sum)
			}
		}
	}
	return sums
}

func hashIn(root *os.Root, folder string, sum *tree.Sum, left *int64) error {
	file, err := openIn(root, folder+"/"+sum.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if *left -= info.Size(); *left < 0 || !info.Mode().IsRegular() {
		return fs.ErrInvalid
	}
	h := sha256.New()
	_, err = io.Copy(h, io.LimitReader(file, info.Size()+1))
	sum.Hex, sum.Executable = hex.EncodeToString(h.Sum(nil)), info.Mode()&0o100 != 0
	return err
}
