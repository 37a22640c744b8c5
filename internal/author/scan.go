package author

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/scan"
	"github.com/knack/knack/skill"
)

// A Subject is some files to scan as one. Unlike a Target it need not be a skill
// that can be read, since a fault in its document must not hide the rest.
type Subject struct {
	Name string `json:"name"`
	Path string `json:"path"`

	isFile bool
	fsys   fs.FS
	at     string
}

// Scan inspects the subject.
func (s Subject) Scan(ctx context.Context, limits skill.Limits) (*scan.Report, error) {
	report, err := scan.FS(ctx, s.fsys, s.at, scan.WithLimits(limits))
	if err != nil {
		return nil, fmt.Errorf("cannot scan %s: %w", s.Path, disk.Cause(err))
	}
	return report, nil
}

// Locate returns the path of a file that a report of the subject names.
func (s Subject) Locate(file string) string {
	if s.isFile {
		return s.Path + strings.TrimPrefix(file, filepath.Base(s.at))
	}
	return filepath.Join(s.Path, filepath.FromSlash(file))
}

// SubjectNamed returns the skill that a name means, or the unreadable one that it would.
func SubjectNamed(view *catalog.View, name string) (Subject, error) {
	s, err := view.FindToInspect(name)
	if err == nil {
		fsys, at := s.Shelf.Files(s.Entry)
		return Subject{s.Name, s.Location(), s.Loose(), fsys, at}, nil
	}
	if p := view.ProblemsNamed(name); len(p) > 0 {
		return subjectAt(p[0].Path)
	}
	return Subject{}, err
}

// SubjectsAt returns a file, each skill of a collection, or else the whole folder.
// A skill is scanned with all that is in its folder, other skills too.
func SubjectsAt(path string) ([]Subject, error) {
	whole, err := subjectAt(path)
	if err != nil || whole.isFile {
		return []Subject{whole}, err
	}
	tree, err := layout.OpenDisk(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, disk.Cause(err))
	}
	defer tree.Close()
	places, problems := layout.WalkSource(tree)
	if !slices.ContainsFunc(places, func(p layout.Place) bool { return !p.Loose() }) && (places == nil || hasOtherFiles(path)) {
		return []Subject{whole}, nil
	}
	subjects := make([]Subject, len(places))
	for i, p := range places {
		if subjects[i], err = subjectAt(filepath.Join(path, p.Path)); err != nil {
			subjects[i].fsys = failingFS{err}
		}
	}
	for _, p := range problems {
		subjects = append(subjects, Subject{Path: filepath.Join(path, p.Path), fsys: failingFS{p.Err}, at: "."})
	}
	slices.SortFunc(subjects, func(a, b Subject) int { return strings.Compare(a.Path, b.Path) })
	return subjects, nil
}

// Outside returns a path at the top of a collection that none of its subjects
// covers, preferring a folder, or "".
func Outside(path string, subjects []Subject) (outside string) {
	files, _ := os.ReadDir(path) // a file or a name has none
	for _, f := range files {
		full := filepath.Join(path, f.Name())
		covers := func(s Subject) bool {
			return s.Path == filepath.Clean(path) || s.Path == full || strings.HasPrefix(s.Path, full+string(filepath.Separator))
		}
		if !strings.HasPrefix(f.Name(), ".") && (outside == "" || f.IsDir()) && !slices.ContainsFunc(subjects, covers) {
			outside = full
		}
	}
	return outside
}

type failingFS struct{ err error }

func (f failingFS) Open(string) (fs.File, error) { return nil, f.err }

func hasOtherFiles(dir string) bool {
	files, _ := os.ReadDir(dir) // the scan reports a folder that cannot be read
	return slices.ContainsFunc(files, func(f fs.DirEntry) bool { return !layout.IsMarkdown(f.Name()) })
}

func subjectAt(path string) (Subject, error) {
	s := Subject{Path: filepath.Clean(path), at: "."}
	abs, err := filepath.Abs(path)
	target := abs
	if err == nil {
		target, err = filepath.EvalSymlinks(abs)
	}
	var info fs.FileInfo
	if err == nil {
		info, err = os.Stat(target)
	}
	if err != nil {
		return s, fmt.Errorf("cannot read %s: %w", path, disk.Cause(err))
	}
	folder := filepath.Base(abs)
	if s.fsys, s.isFile = disk.Dir(target), !info.IsDir(); s.isFile {
		s.fsys, s.at, folder = disk.Dir(filepath.Dir(target)), filepath.Base(target), layout.Stem(folder, true)
		if layout.IsEntry(filepath.Base(abs)) {
			folder = filepath.Base(filepath.Dir(abs))
		}
	}
	if s.Name = cmp.Or(skill.Slug(folder), filepath.Base(abs)); !s.isFile || layout.IsMarkdown(abs) {
		if opened, err := skill.Open(s.fsys, s.at, skill.WithFolderName(folder)); err == nil {
			s.Name = opened.Name
		}
	}
	return s, nil
}
