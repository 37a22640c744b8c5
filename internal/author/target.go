package author

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/skill"
)

// A Target is one skill that a person pointed at, which may be unreadable.
type Target struct {
	Path string // its folder or loose file
	Name string // as far as is known

	open     func() (*skill.Skill, error)
	document string // on disk; "" if it is not there
	stray    bool   // a loose file in a collection, which may be no skill at all

	folder string       // of skills, or the shelf in the database, that it lies in
	entry  *shelf.Entry // nil for a file that was named by its path
	files  func() (*tree.Tree, error)

	// selection tells its private files from the rest. It is nil, or gives nil, for a loose file.
	selection func() (*private.Selection, error)
}

// Open reads the skill.
func (t Target) Open() (*skill.Skill, error) { return t.open() }

// AtPath returns the skills at a path: a document, a skill's folder, or a
// collection of them.
func AtPath(ctx context.Context, path string, opts shelf.Options) ([]Target, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	path = filepath.Clean(path)
	info, err := os.Stat(abs)
	if err != nil || !info.IsDir() {
		return atFile(path, abs, opts)
	}

	folder := shelf.NewFolder(abs, opts)
	listing, err := folder.List(ctx)
	if err != nil {
		return nil, err
	}

	var targets []Target
	for _, entry := range listing.Entries {
		t := onShelf(folder, entry)
		t.Path = filepath.Join(path, entry.Path)
		t.stray = entry.Loose()
		t.selection = func() (*private.Selection, error) { return shelf.Select(folder, entry, folder.Path(entry.Path)) }
		targets = append(targets, t)
	}
	for _, problem := range listing.Problems {
		stem := layout.Stem(filepath.Base(folder.Path(problem.Path)), problem.Loose)
		targets = append(targets, unreadable(skill.Slug(stem), filepath.Join(path, problem.Path), problem.Reason))
	}
	if len(targets) == 0 {
		return nil, fmt.Errorf("%s holds no skill; a skill is a folder with a %s", path, layout.Entry)
	}

	slices.SortFunc(targets, func(a, b Target) int { return strings.Compare(a.Path, b.Path) })
	return targets, nil
}

// atFile returns the skill of one Markdown file: the file's folder for a SKILL.md, and otherwise the file alone.
func atFile(path, abs string, opts shelf.Options) ([]Target, error) {
	if !layout.IsMarkdown(abs) {
		return nil, fmt.Errorf("%s is neither a folder nor a Markdown file", path)
	}
	dir, file := filepath.Dir(abs), filepath.Base(abs)
	limits := opts.Limits

	var fsys fs.FS = disk.Dir(dir)
	followed, linkErr := opts.Own.Follow(abs)
	if followed != nil {
		fsys = followed
	}

	t := Target{Path: path, document: abs, folder: folderAround(abs)}
	root := abs
	folderName := layout.Stem(file, true)
	if layout.IsEntry(file) {
		root = dir
		folderName = filepath.Base(dir)
		t.Path = filepath.Dir(path)
		t.selection = func() (*private.Selection, error) { return private.Select(fsys, dir) }
	}

	t.Name = skill.Slug(folderName)
	t.files = func() (*tree.Tree, error) {
		files, _, err := tree.Read(root, limits)
		return files, err
	}
	t.open = func() (*skill.Skill, error) {
		if linkErr != nil {
			return nil, linkErr
		}
		return skill.Open(fsys, file, skill.WithLimits(limits), skill.WithFolderName(folderName))
	}
	return []Target{t}, nil
}

// Named returns the skill that a name means, or else an unreadable skill of that name.
func Named(view *catalog.View, name string) (Target, error) {
	s, err := view.Find(name, catalog.Person)
	if err != nil {
		problems := view.ProblemsNamed(name)
		if len(problems) == 0 {
			return Target{}, err
		}
		return unreadable(problems[0].Name, problems[0].Path, problems[0].Reason), nil
	}

	t := onShelf(s.Shelf, s.Entry)
	t.selection = s.Selection
	return t, nil
}

func onShelf(sh shelf.Shelf, e *shelf.Entry) Target {
	t := Target{
		Path:   sh.Path(e.Path),
		Name:   e.Name,
		open:   func() (*skill.Skill, error) { return sh.Open(e) },
		folder: sh.Path("."),
		entry:  e,
		files:  func() (*tree.Tree, error) { return sh.Tree(e) },
	}

	_, onDisk := sh.(*shelf.Folder)
	if onDisk {
		t.document = sh.Path(e.Document())
	}
	if onDisk && e.Path == "." {
		t.folder = folderAround(t.document)
	}
	return t
}

// canMend reports whether the document is a file, or an agent's own skill in the database.
func (t Target) canMend() bool {
	return t.document != "" || strings.HasPrefix(t.folder, shelf.OwnPrefix)
}

func unreadable(name, path, reason string) Target {
	return Target{Name: name, Path: path, open: func() (*skill.Skill, error) { return nil, errors.New(reason) }}
}
