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

	"github.com/knack/knack/internal/disk"
)

const stage = control + "/stage"

// Apply is part of [Sandbox].
func (f Folder) Apply(ctx context.Context, c *Change) error {
	root, err := f.open(true)
	if err != nil {
		return f.failure(err)
	}
	defer root.Close()
	if err := makeDir(root, control, nil); err != nil {
		return f.failure(err)
	}
	lock, err := openIn(root, control)
	if err != nil {
		return f.failure(err)
	}
	defer lock.Close()
	free := disk.TryLock(lock)
	if seen, err := readIn(root, manifestFile, maxManifest); err != nil || !free || !bytes.Equal(seen, c.Seen) {
		return f.failure(cmp.Or(err, errRival))
	}
	defer clearStages(root)
	w := &writer{root: root, dir: stage + "-" + stamp(), made: map[string]bool{".": true, control: true}}
	if w.stage(ctx, c); w.err == nil {
		w.commit(c)
	}
	return f.failure(w.err)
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
	for _, p := range c.Remove {
		w.move(p, w.staged(p))
	}
	for _, p := range c.SetAside {
		w.move(p, keptDir+"/"+stamp()+"/"+p)
	}
	w.move(w.dir+"/next.json", nextFile)
	for p := range c.Place {
		if w.mkdir(path.Dir(p)); w.err == nil {
			w.swap(p)
		}
	}
	w.move(nextFile, manifestFile)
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
	if w.mkdir(path.Dir(to)); w.err != nil {
		return
	}
	if w.err = w.root.Rename(from, to); w.err != nil {
		// A read-only folder cannot change its parent, and a file cannot replace a folder.
		if unlock(w.root, from); to == nextFile || to == manifestFile {
			_ = removeIn(w.root, to) // the rename tells
		}
		w.err = w.root.Rename(from, to)
	}
}

// swap leaves no moment without the skill, where the system can exchange two folders.
func (w *writer) swap(p string) {
	if _, err := w.root.Lstat(p); err == nil {
		if disk.ExchangeIn(w.root, w.staged(p), p) == nil {
			return
		}
		w.move(p, w.staged(p)+".old")
	}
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
