package linked

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/knack/knack/internal/storage/disk"
)

// A Folder is a file system in which each link that belongs to the skill appears as what it leads to.
// Any other link appears as a link, and is never followed.
type Folder struct {
	dir      string   // with every link followed
	document string   // in dir
	sources  []string // dir, and the folders that the document's link leads into
}

var _ interface {
	fs.ReadLinkFS
	fs.ReadDirFS
	fs.StatFS
} = (*Folder)(nil)

var errNotFollowed = errors.New("it is a link that leads outside the skill")

// A node is what a name in a Folder stands for.
type node struct {
	path  string // on disk
	info  fs.FileInfo
	route []string // the real folders that led here
}

func (n node) isLink() bool { return n.info.Mode().Type() == fs.ModeSymlink }

func (f *Folder) find(name string) (node, error) {
	if !fs.ValidPath(name) {
		return node{}, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	info, err := os.Stat(f.dir)
	at := node{path: f.dir, info: info}
	if err != nil || name == "." {
		return at, err
	}

	for step := range strings.SplitSeq(name, "/") {
		if at.isLink() || !filepath.IsLocal(step) || filepath.Base(step) != step {
			return node{}, &fs.PathError{Op: "open", Path: name, Err: errNotFollowed}
		}
		at, err = f.child(at, step)
		if err != nil {
			return node{}, err
		}
	}
	return at, nil
}

func (f *Folder) child(parent node, name string) (node, error) {
	n := node{path: filepath.Join(parent.path, name), route: append(slices.Clip(parent.route), parent.path)}
	info, err := os.Lstat(n.path)
	if err != nil {
		return node{}, err
	}
	n.info = info
	if !n.isLink() {
		return n, nil
	}

	target := disk.RealPath(n.path)
	loops := slices.ContainsFunc(n.route, func(above string) bool { return disk.IsWithin(target, above) })
	if target == n.path || loops || !f.belongs(n.path, target) {
		return n, nil
	}
	info, err = os.Lstat(target)
	if err != nil {
		return node{}, err
	}
	return node{path: target, info: renamed{FileInfo: info, name: name}, route: n.route}, nil
}

// followed is find for a name that must not be a link.
func (f *Folder) followed(name string) (node, error) {
	n, err := f.find(name)
	if err == nil && n.isLink() {
		return node{}, &fs.PathError{Op: "open", Path: name, Err: errNotFollowed}
	}
	return n, err
}

// Open opens a file. It does not wait for a writer, should it be a FIFO.
func (f *Folder) Open(name string) (fs.File, error) {
	n, err := f.followed(name)
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(n.path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Stat describes a file.
func (f *Folder) Stat(name string) (fs.FileInfo, error) {
	n, err := f.followed(name)
	return n.info, err
}

// Lstat describes a file, or a link that is not followed.
func (f *Folder) Lstat(name string) (fs.FileInfo, error) {
	n, err := f.find(name)
	return n.info, err
}

// ReadLink returns the target of a link that is not followed.
func (f *Folder) ReadLink(name string) (string, error) {
	n, err := f.find(name)
	if err != nil {
		return "", err
	}
	return os.Readlink(n.path)
}

// ReadDir lists a folder, by name.
func (f *Folder) ReadDir(name string) ([]fs.DirEntry, error) {
	parent, err := f.followed(name)
	if err != nil {
		return nil, err
	}
	children, err := os.ReadDir(parent.path)
	if err != nil {
		return nil, err
	}

	for i, child := range children {
		if child.Type() != fs.ModeSymlink {
			continue
		}
		n, err := f.child(parent, child.Name())
		if err != nil {
			return nil, err
		}
		children[i] = fs.FileInfoToDirEntry(n.info)
	}
	return children, nil
}

// renamed describes a link's target under the link's name.
type renamed struct {
	fs.FileInfo
	name string
}

func (r renamed) Name() string { return r.name }
