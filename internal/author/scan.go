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
	"github.com/knack/knack/internal/format/linked"
	"github.com/knack/knack/internal/shelf"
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

// SubjectNamed returns the skill that a name means, or else an unreadable skill of that name.
func SubjectNamed(view *catalog.View, name string) (Subject, error) {
	s, err := view.FindToInspect(name)
	if err != nil {
		problems := view.ProblemsNamed(name)
		if len(problems) == 0 {
			return Subject{}, err
		}
		return subjectAt(problems[0].Path, shelf.OwnFolders{})
	}

	fsys, at := s.Shelf.Files(s.Entry)
	return Subject{Name: s.Name, Path: s.Location(), isFile: s.Loose(), fsys: fsys, at: at}, nil
}

// SubjectsAt returns a file, each skill of a collection, or else the whole folder.
// A skill is scanned with all that is in its folder, other skills too.
func SubjectsAt(path string, own shelf.OwnFolders) ([]Subject, error) {
	whole, err := subjectAt(path, own)
	if err != nil || whole.isFile {
		return []Subject{whole}, err
	}

	root, err := layout.OpenDisk(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, disk.Cause(err))
	}
	defer root.Close()

	places, problems := layout.WalkSource(root)
	if !isCollection(path, places) {
		return []Subject{whole}, nil
	}

	var subjects []Subject
	for _, place := range places {
		subject, err := subjectAt(filepath.Join(path, place.Path), own)
		if err != nil {
			subject.fsys = failingFS{err: err}
		}
		subjects = append(subjects, subject)
	}
	for _, problem := range problems {
		subject := Subject{Path: filepath.Join(path, problem.Path), fsys: failingFS{err: problem.Err}, at: "."}
		subjects = append(subjects, subject)
	}
	slices.SortFunc(subjects, func(a, b Subject) int { return strings.Compare(a.Path, b.Path) })
	return subjects, nil
}

// isCollection reports whether a folder holds skills' folders, or nothing but loose skills.
func isCollection(dir string, places []layout.Place) bool {
	if slices.ContainsFunc(places, func(p layout.Place) bool { return !p.Loose() }) {
		return true
	}
	return places != nil && !hasOtherFiles(dir)
}

// Outside returns a path at the top of a collection that none of its subjects
// covers, preferring a folder, or "".
func Outside(path string, subjects []Subject) string {
	files, _ := os.ReadDir(path) // a file or a name has none

	outside := ""
	for _, f := range files {
		if strings.HasPrefix(f.Name(), ".") || (outside != "" && !f.IsDir()) {
			continue
		}

		full := filepath.Join(path, f.Name())
		covers := func(s Subject) bool {
			isBelow := strings.HasPrefix(s.Path, full+string(filepath.Separator))
			return s.Path == filepath.Clean(path) || s.Path == full || isBelow
		}
		if !slices.ContainsFunc(subjects, covers) {
			outside = full
		}
	}
	return outside
}

// A failingFS stands for what could not be read, so that its scan reports why.
type failingFS struct{ err error }

func (f failingFS) Open(string) (fs.File, error) { return nil, f.err }

func hasOtherFiles(dir string) bool {
	files, _ := os.ReadDir(dir) // the scan reports a folder that cannot be read
	return slices.ContainsFunc(files, func(f fs.DirEntry) bool { return !layout.IsMarkdown(f.Name()) })
}

// subjectAt returns a file or a folder as one subject. Even with an error, the subject has its path.
func subjectAt(path string, own shelf.OwnFolders) (Subject, error) {
	s := Subject{Path: filepath.Clean(path), at: "."}
	cannotRead := func(err error) error { return fmt.Errorf("cannot read %s: %w", path, disk.Cause(err)) }

	abs, err := filepath.Abs(path)
	if err != nil {
		return s, cannotRead(err)
	}
	target, err := filepath.EvalSymlinks(abs)
	if err != nil {
		return s, cannotRead(err)
	}
	info, err := os.Stat(target)
	if err != nil {
		return s, cannotRead(err)
	}

	base := filepath.Base(abs)
	folderName := base
	s.fsys = disk.Dir(target)
	if followed := followedIn(abs, own); followed != nil {
		s.fsys = followed
	}
	if !info.IsDir() {
		s.isFile = true
		s.fsys = disk.Dir(filepath.Dir(target))
		s.at = filepath.Base(target)
		folderName = layout.Stem(base, true)
		if layout.IsEntry(base) {
			folderName = filepath.Base(filepath.Dir(abs))
		}
	}

	s.Name = cmp.Or(skill.Slug(folderName), base)
	if !s.isFile || layout.IsMarkdown(abs) {
		if opened, err := skill.Open(s.fsys, s.at, skill.WithFolderName(folderName)); err == nil {
			s.Name = opened.Name
		}
	}
	return s, nil
}

// followedIn returns the files of a skill that the user has linked into a folder from elsewhere, or nil.
func followedIn(dir string, own shelf.OwnFolders) *linked.Folder {
	files, _ := os.ReadDir(dir) // a file has none
	document := layout.EntryIn(files)
	if document == "" {
		return nil
	}
	followed, _ := own.Follow(filepath.Join(dir, document)) // the scan reports a link that is not followed
	return followed
}
