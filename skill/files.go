package skill

import (
	"bytes"
	"errors"
	"fmt"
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

	isAbsolute := path.IsAbs(clean) || filepath.VolumeName(name) != ""
	if isAbsolute || clean == ".." || strings.HasPrefix(clean, "../") {
		return nil, fmt.Errorf("%s: %w; give a path within the skill's folder", name, errOutside)
	}
	if s.isSingleFile() {
		return nil, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
	if !utf8.ValidString(name) || strings.ContainsRune(name, 0) {
		return nil, fault.Invalidf("%.200q is not a file's name; give a path within the skill's folder", name)
	}

	data, err := s.read(clean)
	if errors.Is(err, syscall.ENAMETOOLONG) { // no file can have that name
		return nil, fmt.Errorf("%s: %w", text.Shorten(name, 200), fs.ErrNotExist)
	}
	if err != nil {
		return nil, err
	}

	if s.pinned != nil && !s.pinned.holds(clean, data) {
		return nil, fmt.Errorf("%s: %w", name, ErrChanged)
	}
	return data, nil
}

// Files lists the skill's files by path, without reading them.
func (s *Skill) Files() ([]File, error) {
	files, _, err := s.listFiles()
	return files, err
}

// listFiles lists the skill's files, and what lies in its folder and is not one of them.
func (s *Skill) listFiles() (files []File, leftOut []Finding, err error) {
	if s.isSingleFile() {
		return []File{{Path: layout.Entry, Size: int64(len(s.raw))}}, nil, nil
	}

	l := lister{origin: &s.origin}
	if err := l.addFolder(".", []string{"."}); err != nil {
		return nil, nil, err
	}
	slices.SortFunc(l.files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return l.files, l.leftOut, nil
}

// A lister gathers a skill's files, through the links that stay inside the skill.
type lister struct {
	*origin
	files   []File
	leftOut []Finding
	folders int
	size    int64
}

// addFolder adds a folder's content under the given name. The last of route is the
// folder's real path, and the rest are the real paths of the folders that led to it.
func (l *lister) addFolder(folder string, route []string) error {
	realFolder := route[len(route)-1]
	children, err := fs.ReadDir(l.fsys, path.Join(l.dir, realFolder))
	if err != nil {
		return fmt.Errorf("cannot list %s: %w", folder, disk.Cause(err))
	}
	l.folders++

	for _, child := range children {
		if layout.IsLitter(child.Name()) {
			continue
		}
		name := path.Join(folder, child.Name())
		if !layout.IsPortable(child.Name()) {
			return fault.Invalidf(
				"the path %q has a control character, a backslash or invalid UTF-8; rename the file", name)
		}

		target, info, err := l.follow(realFolder, child)
		switch {
		case err != nil:
			l.leaveOut(name, err)
		case info.IsDir() && slices.Contains(route, target):
			l.leaveOut(name, errLinkLoop)
		case info.IsDir():
			if err := l.addFolder(name, append(route, target)); err != nil {
				return err
			}
		case !info.Mode().IsRegular():
			l.leaveOut(name, errSpecial)
		default:
			l.files = append(l.files, File{Path: name, Size: info.Size(), Executable: info.Mode()&0o111 != 0})
			l.size += info.Size()
		}

		if err := l.checkLimits(); err != nil {
			return err
		}
	}
	return nil
}

// follow returns the real path of a folder's child, and what is there.
func (l *lister) follow(realFolder string, child fs.DirEntry) (string, fs.FileInfo, error) {
	name := path.Join(realFolder, child.Name())
	if child.Type() == fs.ModeSymlink {
		return l.resolve(name)
	}
	info, err := child.Info()
	return name, info, err
}

func (l *lister) checkLimits() error {
	if len(l.files)+len(l.leftOut) > l.limits.Files || l.folders > l.limits.Files {
		return fault.Invalidf("the skill has more than the limit of %s; remove some, or raise limits.files",
			text.Count(l.limits.Files, "file"))
	}
	if l.size > l.limits.SkillBytes {
		return fault.Invalidf("the skill is over the limit of %s; remove large files, or raise limits.skill_bytes",
			text.Size(l.limits.SkillBytes))
	}
	return nil
}

func (l *lister) leaveOut(name string, reason error) {
	if disk.IsAbsent(reason) {
		reason = errDanglingLink
	}
	l.leftOut = append(l.leftOut, Finding{
		Rule:    ruleFileLeftOut,
		Line:    1,
		Message: fmt.Sprintf("%s is not part of the skill: %v", name, disk.Cause(reason)),
		Remedy:  "replace it with a regular file, or remove it",
	})
}
