package author

import (
	"context"
	"errors"
	"fmt"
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
	"github.com/knack/knack/internal/text"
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
func AtPath(ctx context.Context, path string, limits skill.Limits) ([]Target, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	path = filepath.Clean(path)
	if info, err := os.Stat(abs); err != nil || !info.IsDir() {
		return atFile(path, abs, limits)
	}
	folder := shelf.NewFolder(abs, shelf.Options{Limits: limits})
	listing, err := folder.List(ctx)
	if err != nil {
		return nil, err
	}
	var targets []Target
	for _, e := range listing.Entries {
		t := onShelf(folder, e)
		t.selection = func() (*private.Selection, error) { return shelf.Select(folder, e, folder.Path(e.Path)) }
		t.Path, t.stray = filepath.Join(path, e.Path), e.Loose()
		targets = append(targets, t)
	}
	for _, p := range listing.Problems {
		targets = append(targets, unreadable(skill.Slug(layout.Stem(filepath.Base(folder.Path(p.Path)), p.Loose)), filepath.Join(path, p.Path), p.Reason))
	}
	if len(targets) == 0 {
		return nil, fmt.Errorf("%s holds no skill; a skill is a folder with a %s", path, layout.Entry)
	}
	slices.SortFunc(targets, func(a, b Target) int { return strings.Compare(a.Path, b.Path) })
	return targets, nil
}

func atFile(path, abs string, limits skill.Limits) ([]Target, error) {
	if !layout.IsMarkdown(abs) {
		return nil, fmt.Errorf("%s is neither a folder nor a Markdown file", path)
	}
	t := Target{Path: path, Name: layout.Stem(filepath.Base(abs), true), document: abs, folder: folderAround(abs)}
	top := abs
	if layout.IsEntry(filepath.Base(abs)) {
		t.Path, t.Name = filepath.Dir(path), filepath.Base(filepath.Dir(abs))
		dir := filepath.Dir(abs)
		top = dir
		t.selection = func() (*private.Selection, error) { return private.Select(disk.Dir(dir), dir) }
	}
	t.files = func() (*tree.Tree, error) {
		files, _, err := tree.Read(top, limits)
		return files, err
	}

	folder := t.Name
	t.Name = skill.Slug(t.Name)
	t.open = func() (*skill.Skill, error) {
		return skill.Open(disk.Dir(filepath.Dir(abs)), filepath.Base(abs), skill.WithLimits(limits), skill.WithFolderName(folder))
	}
	return []Target{t}, nil
}

// Named returns the skill that a name means, or the unreadable one that it would.
func Named(view *catalog.View, name string) (Target, error) {
	s, err := view.Find(name, catalog.Person)
	if err == nil {
		t := onShelf(s.Shelf, s.Entry)
		t.selection = s.Selection
		return t, nil
	}
	if p := view.ProblemsNamed(name); len(p) > 0 {
		return unreadable(p[0].Name, p[0].Path, p[0].Reason), nil
	}
	return Target{}, err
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

// Unreadable words the reason why a skill cannot be opened as a finding.
func Unreadable(reason string) skill.Finding {
	message, remedy := text.CutRemedy(reason, "make it a readable Markdown file")
	return skill.Finding{Rule: "unreadable", Message: message, Line: 1, Remedy: remedy}
}

// A Result is a target's report, after any mending.
type Result struct {
	Name   string          `json:"name"`
	Path   string          `json:"path"`
	Errors []skill.Finding `json:"errors"`
	Advice []skill.Finding `json:"advice"`
	Fixed  []skill.Finding `json:"fixed"`
	// Fixable says that mending would change the document.
	Fixable bool `json:"fixable"`

	Document string `json:"-"` // the file that the lines are in

	opened *skill.Skill // nil if it is unreadable
}

// Check validates a target.
func Check(t Target) Result {
	r := Result{Name: t.Name, Path: t.Path, Document: t.Path, Advice: []skill.Finding{}, Fixed: []skill.Finding{}}
	if t.document != "" && !layout.IsMarkdown(t.Path) {
		r.Document = filepath.Join(t.Path, filepath.Base(t.document))
	}
	s, err := t.Open()
	if err != nil {
		r.Errors = []skill.Finding{Unreadable(err.Error())}
		return r
	}

	report := s.Validate()
	r.Name, r.Errors, r.Advice = report.Name, report.Errors, report.Advice
	r.opened = s

	hasFindings := len(r.Errors)+len(r.Advice) > 0
	isOtherText := t.stray && s.Header() == nil
	r.Fixable = hasFindings && t.canMend() && !isOtherText && s.Mend() != nil
	return r
}

// without drops one finding for each that is left: the same one, or else one of
// its rule, since mending can reword a finding that still stands.
func without(findings, left []skill.Finding) []skill.Finding {
	for _, l := range left {
		i := slices.IndexFunc(findings, func(f skill.Finding) bool { return f.Rule == l.Rule && f.Message == l.Message })
		if i < 0 {
			i = slices.IndexFunc(findings, func(f skill.Finding) bool { return f.Rule == l.Rule })
		}
		if i >= 0 {
			findings = slices.Delete(findings, i, i+1)
		}
	}
	return findings
}
