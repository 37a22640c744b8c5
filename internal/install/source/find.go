package source

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// places returns where the skills lie at or below a path, in order of precedence.
func (fl *files) places(at string) ([]layout.Place, error) {
	at = path.Clean(cmp.Or(at, "."))
	if layout.IsEntry(path.Base(at)) {
		at = path.Dir(at)
	}
	target, info, err := resolve(fl.fsys, at)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", at, disk.Cause(err))
	}
	if !info.IsDir() {
		return []layout.Place{{Path: target}}, nil
	}
	below, err := fs.Sub(fl.fsys, target)
	if err != nil {
		return nil, err
	}
	places, _ := layout.WalkSource(layout.FS(below)) // what cannot be read is not offered
	if slices.ContainsFunc(places, func(p layout.Place) bool { return !p.Loose() }) && target == "." && fl.hasReadme() {
		places = slices.DeleteFunc(places, func(p layout.Place) bool { return p.Loose() }) // a repository's own documents
	}
	for i := range places {
		places[i].Path = path.Join(target, places[i].Path)
	}
	// A skill in a dot-folder is often a copy, made for one client.
	hidden := func(p layout.Place) int { return min(strings.Count("/"+strings.TrimPrefix(p.Path+"/", "./"), "/."), 1) }
	slices.SortStableFunc(places, func(a, b layout.Place) int { return hidden(a) - hidden(b) })
	return places, nil
}

func (fl *files) hasReadme() bool {
	top, _ := fs.ReadDir(fl.fsys, ".") // it has just been walked
	return slices.ContainsFunc(top, func(f fs.DirEntry) bool { return strings.HasPrefix(strings.ToLower(f.Name()), "readme") })
}

// find reads each skill's document, and nothing else of it yet.
func (f *Fetcher) find(ctx context.Context, spec Spec, fl *files) (*Source, error) {
	places, err := fl.places(spec.Path)
	if err != nil {
		return nil, err
	}
	var documents []string
	var failure error
	places = slices.DeleteFunc(places, func(p layout.Place) bool {
		target, info, err := resolve(fl.fsys, p.Document())
		if err == nil && !info.Mode().IsRegular() {
			err = fault.Invalidf("it is not a regular file")
		}
		if err != nil {
			failure = fmt.Errorf("%s: %w", p.Document(), disk.Cause(err))
			return true
		}
		documents = append(documents, target)
		return false
	})
	contents, err := fl.read(ctx, documents)
	if err != nil || len(places) == 0 && failure != nil {
		return nil, cmp.Or(err, failure)
	}
	source, seen := &Source{Spec: spec}, map[string]bool{}
	for i, p := range places {
		s := f.describe(fl, p, contents[i])
		var others []string
		if p.Path == path.Clean(cmp.Or(spec.Path, ".")) { // the skill at the top of a collection
			others = slices.DeleteFunc(layout.Below(places), func(other string) bool { return other == p.Path })
		}
		if fl.dir != "" && !p.Loose() {
			s.Folder = filepath.Join(fl.dir, filepath.FromSlash(p.Path))
			s.selection = sync.OnceValues(func() (*private.Selection, error) {
				return private.Select(disk.Dir(s.Folder), s.Folder)
			})
		}
		s.load = func(ctx context.Context) (*tree.Tree, error) { return f.collect(ctx, fl, s, p, others) }
		if s.Name != "" && !seen[s.Name] {
			seen[s.Name], source.Skills = true, append(source.Skills, s)
		}
	}
	slices.SortFunc(source.Skills, func(a, b *Skill) int { return strings.Compare(a.Name, b.Name) })
	return source, nil
}

// describe offers even a skill that cannot be read, so that installing it says why.
func (f *Fetcher) describe(fl *files, p layout.Place, document []byte) *Skill {
	folder := layout.Stem(p.Path, p.Loose())
	if p.Path == "." {
		folder = fl.name
	}
	s := &Skill{Name: skill.Slug(folder), Path: p.Path}
	if parsed, err := skill.Parse(folder, document, skill.WithLimits(f.Limits)); err == nil {
		s.Name, s.Description = parsed.Name, parsed.Description
	}
	if p.Path == "." || p.Loose() {
		_, err := skill.Parse("", document, skill.WithLimits(f.Limits))
		s.Unnamed = err != nil
	}
	return s
}

var errLeaves = fault.Invalidf("it is a link that leads outside the source; replace it with the file, or give the whole repository as the source")

// resolve follows links a step at a time, and never out of the source or into its .git.
func resolve(fsys fs.FS, name string) (string, fs.FileInfo, error) {
	const maxLinks = 40
	here, steps := ".", strings.Split(name, "/")
	for links := 0; len(steps) > 0; {
		next := path.Join(here, steps[0])
		if !fs.ValidPath(next) || strings.EqualFold(steps[0], ".git") {
			return "", nil, errLeaves
		}
		steps = steps[1:]
		info, err := fs.Lstat(fsys, next)
		if err != nil {
			return "", nil, err
		}
		if info.Mode().Type() != fs.ModeSymlink {
			here = next
			continue
		}
		target, err := fs.ReadLink(fsys, next)
		if target = filepath.ToSlash(target); err != nil || path.IsAbs(target) || filepath.VolumeName(target) != "" {
			return "", nil, cmp.Or(err, errLeaves)
		}
		if links++; links > maxLinks {
			return "", nil, fault.Invalidf("it is a link that loops")
		}
		steps = append(strings.Split(target, "/"), steps...)
	}
	info, err := fs.Lstat(fsys, here)
	return here, info, err
}

// A collector lists a skill's files, with each link replaced by what it leads to.
type collector struct {
	fsys    fs.FS
	others  []string // skills within this one
	budget  tree.Budget
	files   []tree.File
	sources []string

	selection *private.Selection // of a skill in its author's folder
}

func (f *Fetcher) collect(ctx context.Context, fl *files, s *Skill, p layout.Place, others []string) (*tree.Tree, error) {
	c := collector{fsys: fl.fsys, others: others, budget: tree.Budget{Limits: f.Limits}}
	if s.selection != nil {
		selection, err := s.selection()
		if err != nil {
			return nil, err
		}
		c.selection = selection
	}
	as := "."
	if p.Loose() {
		as = layout.Entry
	}
	if err := c.add(as, p.Path, nil); err != nil {
		return nil, err
	}
	contents, err := fl.read(ctx, c.sources)
	budget := tree.Budget{Limits: f.Limits} // a repository's sizes are known only now
	for i := 0; err == nil && i < len(contents); i++ {
		c.files[i].Content, err = contents[i], budget.Spend(int64(len(contents[i])))
	}
	if err != nil {
		return nil, err
	}
	t, err := tree.New(c.files)
	if err != nil {
		return nil, err
	}
	return t, t.CheckPortable()
}

// add takes route, the folders that led here, to notice a link back to one.
func (c *collector) add(as, name string, route []string) error {
	if c.selection != nil && c.selection.Hides(as) {
		return nil
	}
	target, info, err := resolve(c.fsys, name)
	// A link may lead out of the skill, where the selection has not looked.
	if err == nil && c.selection != nil && as != "." && private.ByName(path.Base(target), info.IsDir()) != "" {
		return nil
	}
	if err == nil {
		err = c.budget.Spend(info.Size())
	}
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", name, disk.Cause(err))
	case info.Mode().IsRegular():
		c.files, c.sources = append(c.files, tree.Plain(as, nil, info.Mode()&0o111 != 0)), append(c.sources, target)
		return nil
	case !info.IsDir():
		return fault.Invalidf("%s is a submodule or a special file, which knack cannot install", name)
	case slices.Contains(route, target):
		return fault.Invalidf("%s is a link that loops", name)
	}
	children, err := fs.ReadDir(c.fsys, target)
	for i := 0; err == nil && i < len(children); i++ {
		child := children[i].Name()
		if full := path.Join(target, child); !layout.IsLitter(child) && child != "__MACOSX" && !slices.Contains(c.others, full) {
			err = c.add(path.Join(as, child), full, append(route, target))
		}
	}
	return err
}
