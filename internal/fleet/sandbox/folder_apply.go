package sandbox

import (
	"bytes"
	"context"
	"crypto/rand"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"github.com/knack/knack/internal/storage/disk"
)

// stagePrefix begins the name of the folder in which a change is written before it takes effect.
const stagePrefix = controlDir + "/stage"

// Apply is part of [Sandbox].
func (f Folder) Apply(ctx context.Context, c *Change) (kept []string, err error) {
	root, err := f.open(true)
	if err != nil {
		return nil, f.failure(err)
	}
	defer root.Close()

	err = makeDir(root, controlDir, nil)
	if err != nil {
		return nil, f.failure(err)
	}
	lock, err := openIn(root, controlDir)
	if err != nil {
		return nil, f.failure(err)
	}
	defer lock.Close()

	free := disk.TryLock(lock)
	seen, err := readIn(root, manifestFile, maxManifest)
	if err != nil {
		return nil, f.failure(err)
	}
	if !free || !bytes.Equal(seen, c.Seen) {
		return nil, f.failure(errConcurrentSync)
	}
	defer clearStages(root)

	name := newChangeName()
	w := &writer{
		root: root,
		dir:  stagePrefix + "-" + name,
		kept: KeptDir + "/" + name,
		made: map[string]bool{".": true, controlDir: true},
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

// clearStages removes this change's stage, and any that a crash has left. A stage may stay,
// since a container's root can make files that a gateway cannot remove.
func clearStages(root *os.Root) {
	names, _ := namesIn(root, controlDir)
	for _, name := range names {
		p := controlDir + "/" + name
		if strings.HasPrefix(p, stagePrefix) {
			_ = removeIn(root, p)
		}
	}
}

// A writer makes one change to a Folder. It keeps its first error, and does nothing after that.
type writer struct {
	root *os.Root
	dir  string          // the stage
	kept string          // where old folders go
	made map[string]bool // the folders that are known to exist
	err  error
}

// staged names a skill's folder in the stage, which is flat since making a folder takes time.
func (w *writer) staged(p string) string { return w.dir + "/" + strings.Replace(p, "/", ".", 1) }

// stage writes the new skills and the new manifest where the agent does not yet read them.
func (w *writer) stage(ctx context.Context, c *Change) {
	for p, t := range c.Place {
		for _, f := range t.Files {
			if w.err == nil {
				w.err = ctx.Err()
			}
			w.write(w.staged(p)+"/"+f.Path, f.Content, f.Mode)
		}
	}
	w.write(w.dir+"/next.json", c.Manifest, 0o644)
}

// commit puts a staged change into effect, in the order that the package's comment gives.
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

// newChangeName returns the name of one change's stage and kept folder. Names sort by time.
func newChangeName() string {
	return time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:6])
}

// mkdir makes a folder and its parents.
func (w *writer) mkdir(dir string) {
	if w.err != nil || w.made[dir] {
		return
	}

	w.mkdir(path.Dir(dir))
	if w.err != nil {
		return
	}
	w.made[dir] = true
	w.err = makeDir(w.root, dir, nil)
}

func (w *writer) write(name string, content []byte, mode fs.FileMode) {
	w.mkdir(path.Dir(name))
	if w.err != nil {
		return
	}
	w.err = createIn(w.root, name, content, mode)
}

func (w *writer) move(from, to string) {
	w.mkdir(path.Dir(to))
	if w.err != nil || w.root.Rename(from, to) == nil {
		return
	}

	// A read-only folder cannot change its parent, and a file cannot replace a folder.
	makeWritable(w.root, from)
	if to == nextFile || to == manifestFile || strings.HasPrefix(to, listsDir+"/") {
		_ = removeIn(w.root, to) // if this fails, so does the rename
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
