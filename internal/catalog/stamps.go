package catalog

import (
	"encoding/binary"
	"hash/fnv"
	"io/fs"
	"path"
	"time"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
)

// hashStamp condenses a stamp and a name. It need not resist forgery: whoever supplies a skill's files
// does not choose their inodes and change times.
func hashStamp(name string, s layout.Stamp) uint64 {
	numbers := [...]uint64{s.ID.Device, s.ID.Inode, uint64(s.Size), uint64(s.Mtime), uint64(s.Ctime), uint64(s.Type)}
	var buf [8 * len(numbers)]byte
	for i, n := range numbers {
		binary.LittleEndian.PutUint64(buf[8*i:], n)
	}

	h := fnv.New64a()
	h.Write(buf[:])
	h.Write([]byte(name))
	return h.Sum64()
}

// documentStamp changes with a skill's document, and in the registry with any of its files.
func documentStamp(e *shelf.Entry) uint64 {
	return hashStamp(e.Tree, e.Doc)
}

// filesStamp changes with any of a skill's files. It is 0 if that cannot be promised.
func (sc *Screen) filesStamp(e *shelf.Entry, now time.Time) uint64 {
	if e.Tree != "" {
		return documentStamp(e) | 1
	}

	w := stampWalk{began: now.UnixNano(), left: 2*sc.Limits.Files + 1, followsLinks: e.Doc.Type == fs.ModeSymlink}
	if e.Loose() {
		return w.looseFile(sc.Shelf.Path("."), e.Path)
	}
	folder, err := layout.OpenDisk(sc.Shelf.Path(e.Path))
	if err != nil {
		return 0
	}
	defer folder.Close()

	w.folder(folder, ".")
	return w.result()
}

// A stampWalk adds up the stamps of files, in any order.
type stampWalk struct {
	began  int64
	left   int // how many more names to look at; the scanner gives up after as many
	sum    uint64
	unsure bool
	// followsLinks is for a skill whose files may be links to elsewhere.
	followsLinks bool
}

func (w *stampWalk) result() uint64 {
	if w.unsure {
		return 0
	}
	return w.sum | 1
}

func (w *stampWalk) add(name string, stamp layout.Stamp) {
	w.sum += hashStamp(name, stamp)
	if !origin.Predates(stamp.Ctime, w.began) {
		w.unsure = true
	}
}

func (w *stampWalk) looseFile(dir, name string) uint64 {
	top, err := layout.OpenDisk(dir)
	if err != nil {
		return 0
	}
	defer top.Close()

	stamp, err := top.Stat(name)
	if err != nil {
		return 0
	}
	w.add(name, stamp)
	return w.result()
}

func (w *stampWalk) folder(top *layout.Disk, dir string) {
	files, err := top.ReadDir(dir)
	w.left -= len(files)
	if err != nil || w.left < 0 {
		w.unsure = true
		return
	}

	for _, f := range files {
		name := path.Join(dir, f.Name())
		if f.IsDir() {
			w.folder(top, name)
			continue
		}
		stamp, err := top.Lstat(name)
		if err != nil {
			w.unsure = true
			continue
		}
		w.add(name, stamp)
		if w.followsLinks && stamp.Type == fs.ModeSymlink {
			w.target(top, name)
		}
	}
}

// target adds what a link leads to, if anything.
func (w *stampWalk) target(top *layout.Disk, link string) {
	stamp, err := top.Stat(link)
	if err != nil {
		return
	}
	w.add(link, stamp)
	if stamp.Type.IsDir() {
		w.folder(top, link)
	}
}
