package skill

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// The reasons why a path is not one of a skill's files. Each is shown after its path.
var (
	errOutside      = fault.Invalidf("it leads outside the skill")
	errLinkLoop     = fault.Invalidf("it is a link that loops")
	errDanglingLink = fault.Invalidf("it is a link to nothing")
	errSpecial      = fault.Invalidf("it is not a regular file")
)

// An origin is where a skill was read from. All reading goes through its methods, which stay in the skill's folder.
type origin struct {
	fsys   fs.FS  // nil after Parse
	dir    string // in fsys; no read leaves this folder
	entry  string // the document, in dir
	loose  bool   // the document is the whole skill, and dir is not the skill's own
	folder string // the name that the folder or file gives
	limits Limits
}

// locate finds the folder and the document of the skill at name.
func locate(fsys fs.FS, name string) (origin, error) {
	// What is wrong with an unusable name is reported when it is read.
	info, err := fs.Stat(fsys, name)
	exists := err == nil
	isFolder := exists && info.IsDir()

	base := path.Base(name)
	switch {
	case layout.IsEntry(base):
		return folderOrigin(fsys, path.Dir(name), base), nil
	case layout.IsMarkdown(name) && !isFolder:
		return origin{fsys: fsys, dir: path.Dir(name), entry: base, loose: true, folder: layout.Stem(name, true)}, nil
	case exists && !isFolder:
		return origin{}, fault.Invalidf("%s is neither a folder nor a Markdown file", name)
	}

	files, err := fs.ReadDir(fsys, name)
	if err != nil {
		return origin{}, fmt.Errorf("cannot list %s: %w", name, disk.Cause(err))
	}
	entry := layout.EntryIn(files)
	if entry == "" {
		return origin{}, fault.Invalidf("the folder has no %s file: %w", layout.Entry, fs.ErrNotExist)
	}
	return folderOrigin(fsys, name, entry), nil
}

func folderOrigin(fsys fs.FS, dir, entry string) origin {
	o := origin{fsys: fsys, dir: dir, entry: entry}
	if dir != "." {
		o.folder = path.Base(dir)
	}
	return o
}

// isSingleFile reports whether the document is the skill's only file.
func (o *origin) isSingleFile() bool { return o.loose || o.fsys == nil }

// documentPath is the document's path among the skill's files.
func (o *origin) documentPath() string {
	if o.loose {
		return layout.Entry
	}
	return o.entry
}

// read returns a whole file, within the limit. Its errors name the file.
func (o *origin) read(name string) ([]byte, error) {
	data, err := o.readWithinLimit(name)
	if errors.Is(err, errOutside) {
		return nil, fmt.Errorf("%s: %w; copy the file in, or link the whole folder instead", name, err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, disk.Cause(err))
	}
	return data, nil
}

func (o *origin) readWithinLimit(name string) ([]byte, error) {
	file, size, err := o.open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	if err := o.checkSize(size); err != nil {
		return nil, err
	}
	var buf bytes.Buffer
	buf.Grow(int(size) + bytes.MinRead)
	size, err = buf.ReadFrom(io.LimitReader(file, o.limits.FileBytes+1))
	if err != nil {
		return nil, err
	}

	// The file may have grown since it was measured.
	if err := o.checkSize(size); err != nil {
		return nil, err
	}
	return buf.Bytes(), nil
}

func (o *origin) checkSize(size int64) error {
	if size > o.limits.FileBytes {
		return fault.Invalidf("the file is over the limit of %s; split it, or raise limits.file_bytes",
			text.Size(o.limits.FileBytes))
	}
	return nil
}

// open opens a regular file of the skill.
func (o *origin) open(name string) (file fs.File, size int64, err error) {
	target, info, err := o.resolve(name)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() {
		return nil, 0, errSpecial
	}

	file, err = o.fsys.Open(path.Join(o.dir, target))
	return file, info.Size(), err
}

// resolve follows name a step at a time, as the system would, and fails on
// the step that leaves the skill. The path that it returns has no link in it.
func (o *origin) resolve(name string) (string, fs.FileInfo, error) {
	const maxLinks = 40

	current := "."
	steps := strings.Split(name, "/")
	linksFollowed := 0
	var found fs.FileInfo

	for len(steps) > 0 {
		step := steps[0]
		steps = steps[1:]
		if step == ".." && current == "." || strings.Contains(step, `\`) {
			return "", nil, errOutside
		}
		if layout.IsLitter(step) {
			return "", nil, fs.ErrNotExist
		}

		next := path.Join(current, step)
		info, err := o.lstat(next)
		if err != nil {
			return "", nil, err
		}
		if info.Mode().Type() != fs.ModeSymlink {
			current = next
			found = info
			continue
		}

		linksFollowed++
		if linksFollowed > maxLinks {
			return "", nil, errLinkLoop
		}
		target, err := o.readLink(next)
		if err != nil {
			return "", nil, err
		}
		steps = append(strings.Split(target, "/"), steps...)
	}
	return current, found, nil
}

// lstat follows no link, except that the skill's own folder may be one.
func (o *origin) lstat(name string) (fs.FileInfo, error) {
	if name == "." {
		return fs.Stat(o.fsys, path.Clean(o.dir))
	}
	return fs.Lstat(o.fsys, path.Join(o.dir, name))
}

// readLink returns a link's target, with slashes. An absolute target counts as outside the skill.
func (o *origin) readLink(name string) (string, error) {
	target, err := fs.ReadLink(o.fsys, path.Join(o.dir, name))
	if err != nil {
		return "", err
	}

	target = filepath.ToSlash(target)
	if path.IsAbs(target) || filepath.VolumeName(target) != "" {
		return "", errOutside
	}
	return target, nil
}
