package sandbox

import (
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

// Inspect is part of [Sandbox].
func (f Folder) Inspect(ctx context.Context, check bool) (*Snapshot, error) {
	root, err := f.open(false)
	if errors.Is(err, fs.ErrNotExist) {
		return &Snapshot{Folders: map[string]SkillFolder{}, Workspace: Workspace{}}, nil
	}
	if err != nil {
		return nil, f.failure(err)
	}
	defer root.Close()

	snapshot, err := snapshotIn(ctx, root, check)
	return snapshot, f.failure(err)
}

func snapshotIn(ctx context.Context, root *os.Root, check bool) (*Snapshot, error) {
	manifest, err := readIn(root, manifestFile, maxManifest)
	if err != nil {
		return nil, err
	}
	next, err := readIn(root, nextFile, maxManifest)
	if err != nil {
		return nil, err
	}

	folders := map[string]SkillFolder{}
	for _, dir := range []string{System, User} {
		ids, err := namesIn(root, dir)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			p := dir + "/" + id
			folders[p] = skillFolderIn(root, p, check && ctx.Err() == nil)
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	changes, _ := namesIn(root, KeptDir) // most sandboxes have none
	return &Snapshot{
		Manifest:  manifest,
		Next:      next,
		Folders:   folders,
		Kept:      keptIn(root, changes...),
		Workspace: workspaceIn(root),
	}, nil
}

func skillFolderIn(root *os.Root, p string, check bool) SkillFolder {
	list := listIn(root, p)
	held := SkillFolder{Listed: listedRevision(string(list))}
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

// failure adds the folder's path to an error, and the way out if something is in the way.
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

// open opens the skills' folder. With create, it first makes the folders that are missing below the home.
func (f Folder) open(create bool) (*os.Root, error) {
	// With a separator after the path, a FIFO in the home's place is an error and no wait.
	home, err := os.OpenRoot(f.Home + string(filepath.Separator))
	if err != nil {
		return nil, err
	}
	defer home.Close()

	root, err := home.OpenRoot(f.Dir + "/.")
	if !create || !errors.Is(err, fs.ErrNotExist) {
		return root, err
	}

	// The new folders belong to the home's owner, since the agent keeps its own skills in the last of them.
	owner, err := home.Stat(".")
	if err != nil {
		return nil, err
	}
	dir := ""
	for part := range strings.SplitSeq(f.Dir, "/") {
		dir = path.Join(dir, part)
		err = makeDir(home, dir, owner)
		if err != nil {
			return nil, err
		}
	}
	return home.OpenRoot(f.Dir + "/.")
}

// sumsIn hashes the regular files in a skill's folder: those in a set, or all if the set is nil.
// A file that cannot be read counts as missing.
func sumsIn(root *os.Root, folder string, only *fileSet) []tree.Sum {
	info, err := root.Lstat(folder)
	if err != nil || !info.IsDir() {
		return nil
	}

	var sums []tree.Sum
	budget := int64(MaxChange)
	queue := []string{"."}
	for len(queue) > 0 {
		dir := queue[0]
		queue = queue[1:]

		entries, _ := entriesIn(root, path.Join(folder, dir))
		for _, entry := range entries {
			name := path.Join(dir, entry.Name())
			isUnlisted := only != nil && !only.folders[name] && only.hashes[name] == nil
			if isUnlisted || layout.IsLitter(entry.Name()) {
				continue
			}

			if entry.IsDir() {
				queue = append(queue, name)
			} else if entry.Type().IsRegular() {
				if sum, err := hashIn(root, folder, name, &budget); err == nil {
					sums = append(sums, sum)
				}
			}
		}
	}
	return sums
}

// hashIn hashes a regular file of a skill. It takes the file's size from a budget, and fails once that is spent.
func hashIn(root *os.Root, folder, name string, budget *int64) (tree.Sum, error) {
	file, err := openIn(root, folder+"/"+name)
	if err != nil {
		return tree.Sum{}, err
	}
	defer file.Close()

	info, err := file.Stat()
	if err != nil {
		return tree.Sum{}, err
	}
	*budget -= info.Size()
	if *budget < 0 || !info.Mode().IsRegular() {
		return tree.Sum{}, fs.ErrInvalid
	}

	h := sha256.New()
	_, err = io.Copy(h, io.LimitReader(file, info.Size()+1))
	if err != nil {
		return tree.Sum{}, err
	}
	return tree.Sum{Path: name, Hex: hex.EncodeToString(h.Sum(nil)), Executable: info.Mode()&0o100 != 0}, nil
}
