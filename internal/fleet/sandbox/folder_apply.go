package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"github.com/knack/knack/internal/storage/disk"
)

const stage = control + "/stage"

// Apply is part of [Sandbox].
func (f Folder) Apply(ctx context.Context, c *Change) (kept []string, err error) {
	root, err := f.open(true)
	if err != nil {
		return nil, f.failure(err)
	}
	defer root.Close()

	err = makeDir(root, control, nil)
	if err != nil {
		return nil, f.failure(err)
	}
	lock, err := openIn(root, control)
	if err != nil {
		return nil, f.failure(err)
	}
	defer lock.Close()

	free := disk.TryLock(lock)
	seen, err := readIn(root, manifestFile, maxManifest)
	if err != nil || !free || !bytes.Equal(seen, c.Seen) {
		return nil, f.failure(cmp.Or(err, errRival))
	}
	defer clearStages(root)

	name := stamp()
	w := &writer{
		root: root,
		dir:  stage + "-" + name,
		kept: KeptDir + "/" + name,
		made: map[string]bool{".": true, control: true},
	}
	w.stage(ctx, c)
	if w.err == nil {
		w.commit(c)
	}

	for _, dir := range []string{w.kept + "/" + System, w.kept + "/" + User, w.kept, KeptDir} {
		if w.made[dir] {
			_ = root.Remove(dir) // unless it holds something
		}
	}
	return keptIn(root, name), f.failure(w.err)
}

// clearStages may leave one, since a container's root can make files that a gateway cannot remove.
func clearStages(root *os.Root) {
	names, _ := namesIn(root, control)
	for _, name := range names {
		if name = control + "/" + name; strings.HasPrefix(name, stage) {
			_ = removeIn(root, name)
		}
	}
}

// A writer keeps its first error, and does nothing after it.
type writer struct {
	root *os.Root
	dir  string // the stage
	kept string // where old folders go
	made map[string]bool
	err  error
}

// staged names a skill's folder in the stage, which is flat since each folder costs.
func (w *writer) staged(p string) string { return w.dir + "/" + strings.Replace(p, "/", ".", 1) }

func (w *writer) stage(ctx context.Context, c *Change) {
	for p, t := range c.Place {
		for _, f := range t.Files {
			w.err = cmp.Or(w.err, ctx.Err())
			w.write(w.staged(p)+"/"+f.Path, f.Content, f.Mode)
		}
	}
	w.write(w.dir+"/next.json", c.Manifest, 0o644)
}

func (w *writer) commit(c *Change) {
	for p, list := range c.Lists {
		w.writeList(p, list)
	}

	for _, p := range c.Remove {
		list := listIn(w.root, p)
		w.move(p, w.kept+"/"+p)
		if w.err == nil {
			_ = removeIn(w.root, listsDir+"/"+p) // a list without a folder does no harm
			w.sortOut(p, list, nil)
		}
	}
	for _, p := range c.SetAside {
		w.move(p, w.kept+"/"+p)
	}

	w.move(w.dir+"/next.json", nextFile)
	for p, t := range c.Place {
		w.place(p, encodeList(sumsOf(t)))
	}
	w.move(nextFile, manifestFile)
}

// place puts a staged skill and its file list in their places.
func (w *writer) place(p string, list []byte) {
	w.mkdir(path.Dir(p))
	if w.err != nil {
		return
	}

	_, err := w.root.Lstat(p)
	if err != nil {
		w.move(w.staged(p), p)
		w.writeList(p, list)
		return
	}

	oldList := listIn(w.root, p)
	w.swap(p)
	w.writeList(p, list)
	if w.err == nil {
		w.sortOut(p, oldList, list)
	}
}

func (w *writer) writeList(p string, list []byte) {
	staged := w.staged(p) + ".list"
	w.write(staged, list, 0o644)
	w.move(staged, listsDir+"/"+p)
}

// sortOut leaves a folder whole if its file list is not known. The new list is nil for a removal.
func (w *writer) sortOut(p string, oldList, newList []byte) {
	if listedRevision(string(oldList)) == "" {
		return
	}

	s := sorter{root: w.root, old: w.kept + "/" + p, live: p, delivered: decodeLists(oldList, newList)}
	s.sortOut(".", newList != nil)
}

// stamp names what one change makes.
func stamp() string {
	return time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:6])
}

func (w *writer) mkdir(dir string) {
	if w.err == nil && !w.made[dir] {
		if w.mkdir(path.Dir(dir)); w.err == nil {
			w.made[dir], w.err = true, makeDir(w.root, dir, nil)
		}
	}
}

// makeDir sets the mode itself, since the agent may be another user than a gateway with a strict umask.
func makeDir(root *os.Root, dir string, owner fs.FileInfo) error {
	if err := root.Mkdir(dir, 0o755); errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	made, err := openIn(root, dir)
	if err != nil {
		return err
	}
	defer made.Close()
	if owner != nil {
		disk.KeepOwner(made, owner)
	}
	_ = made.Chmod(0o755) // some file systems have no modes
	return nil
}

func (w *writer) write(name string, content []byte, mode fs.FileMode) {
	var file *os.File
	if w.mkdir(path.Dir(name)); w.err == nil {
		file, w.err = w.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	}
	if w.err == nil {
		_, w.err = file.Write(content)
		_ = file.Chmod(mode) // as for a folder
		w.err = cmp.Or(w.err, file.Close())
	}
}

func (w *writer) move(from, to string) {
	w.mkdir(path.Dir(to))
	if w.err != nil || w.root.Rename(from, to) == nil {
		return
	}

	// A read-only folder cannot change its parent, and a file cannot replace a folder.
	unlock(w.root, from)
	if to == nextFile || to == manifestFile || strings.HasPrefix(to, listsDir+"/") {
		_ = removeIn(w.root, to) // the rename tells
	}
	w.err = w.root.Rename(from, to)
}

// swap leaves no moment without the skill, where the system can exchange two folders.
// The old folder never passes through the stage, which is deleted after a crash.
func (w *writer) swap(p string) {
	kept := w.kept + "/" + p
	w.move(w.staged(p), kept)
	if w.err != nil || disk.ExchangeIn(w.root, kept, p) == nil {
		return
	}

	w.move(kept, w.staged(p))
	w.move(p, kept)
	w.move(w.staged(p), p)
}

// unlock makes a folder and those below it writable.
func unlock(root *os.Root, name string) {
	if info, err := root.Lstat(name); err != nil || !info.IsDir() {
		return
	}
	if dir, err := openIn(root, name); err == nil {
		_ = dir.Chmod(0o755) // what needed it tells
		dir.Close()
	}
	names, _ := namesIn(root, name)
	for _, child := range names {
		unlock(root, name+"/"+child)
	}
}

func removeIn(root *os.Root, name string) error {
	if root.RemoveAll(name) == nil {
		return nil
	}
	unlock(root, name)
	return root.RemoveAll(name)
}
