package skill

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

var (
	errOutside  = fault.Invalidf("it leads outside the skill")
	errLinkLoop = fault.Invalidf("it is a link that loops")
	errSpecial  = fault.Invalidf("it is not a regular file")
)

// A File is one file of a skill.
type File struct {
	Path       string `json:"path"` // from the skill's folder, with slashes
	Size       int64  `json:"size"`
	Executable bool   `json:"executable"`
}

// ReadFile returns the exact bytes of one of the skill's files. No name leads
// outside the skill, whether by "..", an absolute path or a link.
func (s *Skill) ReadFile(name string) ([]byte, error) {
	clean := path.Clean(strings.ReplaceAll(name, `\`, "/"))
	if clean == s.documentPath() || clean == layout.Entry {
		return bytes.Clone(s.raw), nil
	}
	if path.IsAbs(clean) || filepath.VolumeName(name) != "" || clean == ".." || strings.HasPrefix(clean, "../") {
		return nil, fmt.Errorf("%s: %w; give a path within the skill's folder", name, errOutside)
	}
	if s.loose || s.fsys == nil {
		return nil, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
	if !utf8.ValidString(name) || strings.ContainsRune(name, 0) {
		return nil, fault.Invalidf("%.200q is not a file's name; give a path within the skill's folder", name)
	}

	data, err := s.read(clean)
	if errors.Is(err, syscall.ENAMETOOLONG) { // no file can have that name
		return nil, fmt.Errorf("%s: %w", text.Shorten(name, 200), fs.ErrNotExist)
	}
	if err == nil && s.pinned != nil && !s.pinned.holds(clean, data) {
		return nil, fmt.Errorf("%s: %w", name, ErrChanged)
	}
	return data, err
}

// documentPath is the document's path among the skill's files.
func (o *origin) documentPath() string {
	if o.loose {
		return layout.Entry
	}
	return o.entry
}

// read returns a whole file, within the limit.
func (o *origin) read(name string) (data []byte, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", name, disk.Cause(err))
		}
	}()
	f, size, err := o.open(name)
	if errors.Is(err, errOutside) {
		return nil, fmt.Errorf("%w; copy the file in, or link the whole folder instead", err)
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	if err := o.checkSize(size); err != nil {
		return nil, err
	}
	var buf bytes.Buffer
	buf.Grow(int(size) + bytes.MinRead)
	if _, err := buf.ReadFrom(io.LimitReader(f, o.limits.FileBytes+1)); err != nil {
		return nil, err
	}
	return buf.Bytes(), o.checkSize(int64(buf.Len()))
}

func (o *origin) checkSize(size int64) error {
	if size > o.limits.FileBytes {
		return fault.Invalidf("the file is over the limit of %s; split it, or raise limits.file_bytes", text.Size(o.limits.FileBytes))
	}
	return nil
}

// open opens a regular file of the skill.
func (o *origin) open(name string) (fs.File, int64, error) {
	target, info, err := o.resolve(name)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() {
		return nil, 0, errSpecial
	}
	f, err := o.fsys.Open(path.Join(o.dir, target))
	return f, info.Size(), err
}

// resolve follows name a step at a time, as the system would, and fails on
// the step that leaves the skill. The path that it returns has no link in it.
func (o *origin) resolve(name string) (string, fs.FileInfo, error) {
	const maxLinks = 40
	here, steps, links := ".", strings.Split(name, "/"), 0
	var info fs.FileInfo
	for len(steps) > 0 {
		step := steps[0]
		steps = steps[1:]
		if step == ".." && here == "." || strings.Contains(step, `\`) {
			return "", nil, errOutside
		}
		if layout.IsLitter(step) {
			return "", nil, fs.ErrNotExist
		}
		next := path.Join(here, step)
		stat := fs.Lstat
		if next == "." {
			stat = fs.Stat // the skill's own folder may be a link
		}
		var err error
		if info, err = stat(o.fsys, path.Join(o.dir, next)); err != nil {
			return "", nil, err
		}
		if info.Mode().Type() != fs.ModeSymlink {
			here = next
			continue
		}
		if links++; links > maxLinks {
			return "", nil, errLinkLoop
		}
		target, err := fs.ReadLink(o.fsys, path.Join(o.dir, next))
		if err != nil {
			return "", nil, err
		}
		if target = filepath.ToSlash(target); path.IsAbs(target) || filepath.VolumeName(target) != "" {
			return "", nil, errOutside
		}
		steps = append(strings.Split(target, "/"), steps...)
	}
	return here, info, nil
}

// Files lists the skill's files by path, without reading them.
func (s *Skill) Files() ([]File, error) {
	files, _, err := s.walk()
	return files, err
}

// walk lists the files, and what lies in the folder and is not one of them.
func (s *Skill) walk() ([]File, []Finding, error) {
	if s.loose || s.fsys == nil {
		return []File{{Path: layout.Entry, Size: int64(len(s.raw))}}, nil, nil
	}
	w := walker{origin: &s.origin}
	if err := w.list(".", []string{"."}); err != nil {
		return nil, nil, err
	}
	slices.SortFunc(w.files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return w.files, w.leftOut, nil
}

type walker struct {
	*origin
	files   []File
	leftOut []Finding
	folders int
	size    int64
}

// list adds a folder's content under the name as. The last of route is the
// folder's real path, and the rest are those that led to it.
func (w *walker) list(as string, route []string) error {
	dir := route[len(route)-1]
	children, err := fs.ReadDir(w.fsys, path.Join(w.dir, dir))
	if err != nil {
		return fmt.Errorf("cannot list %s: %w", as, disk.Cause(err))
	}
	w.folders++
	for _, child := range children {
		if layout.IsLitter(child.Name()) {
			continue
		}
		name, target := path.Join(as, child.Name()), path.Join(dir, child.Name())
		if !layout.IsPortable(child.Name()) {
			return fault.Invalidf("the path %q has a control character, a backslash or invalid UTF-8; rename the file", name)
		}
		info, err := child.Info()
		if child.Type() == fs.ModeSymlink {
			target, info, err = w.resolve(target)
		}
		switch {
		case err != nil:
			w.leaveOut(name, err)
		case info.IsDir() && slices.Contains(route, target):
			w.leaveOut(name, errLinkLoop)
		case info.IsDir():
			if err := w.list(name, append(route, target)); err != nil {
				return err
			}
		case !info.Mode().IsRegular():
			w.leaveOut(name, errSpecial)
		default:
			w.files, w.size = append(w.files, File{name, info.Size(), info.Mode()&0o111 != 0}), w.size+info.Size()
		}
		if err := w.checkLimits(); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) checkLimits() error {
	if max(len(w.files)+len(w.leftOut), w.folders) > w.limits.Files {
		return fault.Invalidf("the skill has more than the limit of %s; remove some, or raise limits.files", text.Count(w.limits.Files, "file"))
	}
	if w.size > w.limits.SkillBytes {
		return fault.Invalidf("the skill is over the limit of %s; remove large files, or raise limits.skill_bytes", text.Size(w.limits.SkillBytes))
	}
	return nil
}

func (w *walker) leaveOut(name string, why error) {
	if disk.IsAbsent(why) {
		why = fault.Invalidf("it is a link to nothing")
	}
	w.leftOut = append(w.leftOut, Finding{
		ruleFileLeftOut, fmt.Sprintf("%s is not part of the skill: %v", name, disk.Cause(why)), 1,
		"replace it with a regular file, or remove it",
	})
}
