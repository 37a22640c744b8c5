package doctor

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/skill"
)

// mostFolders is how many folders one search lists, so that a large project costs no more than a small one.
const mostFolders = 4000

// A finder looks on disk for the skills of one name that a catalog does not have. It returns each only once.
type finder struct {
	slug   string
	own    shelf.OwnFolders
	limits skill.Limits

	listed   map[string]bool // the paths that the catalog has tried to read
	searched map[string]bool // the real paths of folders of skills
	found    map[string]bool // the real paths of what has been returned
}

func newFinder(slug string, own shelf.OwnFolders, view *catalog.View) *finder {
	f := &finder{
		slug:     slug,
		own:      own,
		limits:   view.Limits(),
		listed:   make(map[string]bool, len(view.Skills)),
		searched: map[string]bool{},
		found:    map[string]bool{},
	}
	for _, s := range slices.Concat(view.Skills, view.Withheld) {
		f.listed[s.Location()] = true
	}
	for _, problem := range view.Problems {
		f.listed[problem.Path] = true
	}
	return f
}

// isNew reports whether a folder is a skill that has not been returned yet, and counts it as returned.
func (f *finder) isNew(dir string) bool {
	return disk.Exists(filepath.Join(dir, layout.Entry)) && f.note(dir)
}

func (f *finder) note(path string) (isNew bool) {
	realPath := disk.RealPath(path)
	isNew = !f.found[realPath]
	f.found[realPath] = true
	return isNew
}

// inFolder reads a folder of skills, and so also finds a skill whose folder has another name.
func (f *finder) inFolder(ctx context.Context, dir string) []string {
	if !filepath.IsAbs(dir) || !disk.IsDir(dir) || f.searched[disk.RealPath(dir)] {
		return nil
	}
	f.searched[disk.RealPath(dir)] = true

	folder := shelf.NewFolder(dir, shelf.Options{Limits: f.limits, Own: f.own})
	listing, err := folder.List(ctx)
	if err != nil {
		return nil
	}

	var paths []string
	for _, e := range listing.Entries {
		if e.Name == f.slug || skill.Slug(layout.Stem(e.Path, e.Loose())) == f.slug {
			paths = append(paths, folder.Path(e.Path))
		}
	}
	for _, problem := range listing.Problems {
		path := folder.Path(problem.Path)
		if _, err := os.Stat(path); err == nil && skill.Slug(layout.Stem(problem.Path, problem.Loose)) == f.slug {
			paths = append(paths, path)
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !f.note(path) })
}

// passedOver searches a folder that the catalog reads, in the places that the catalog leaves out.
func (f *finder) passedOver(ctx context.Context, dir string) []string {
	f.searched[disk.RealPath(dir)] = true
	return f.walk(ctx, dir, func(path string) bool {
		name := filepath.Base(path)
		return f.listed[path] || name == origin.StateDir || name == origin.ArchiveDir
	})
}

// below searches a project or a folder of plugins, less the packages that npm has installed there.
func (f *finder) below(ctx context.Context, dir string) []string {
	var inFolders []string
	paths := f.walk(ctx, dir, func(path string) bool {
		switch filepath.Base(path) {
		case "skills":
			inFolders = append(inFolders, f.inFolder(ctx, path)...)
			return true
		case "node_modules":
			return true
		}
		return false
	})
	return append(inFolders, paths...)
}

// walk returns the skills whose folders have the name, nearest first. It follows no link below the top.
func (f *finder) walk(ctx context.Context, top string, skips func(path string) bool) []string {
	if top == "" {
		return nil
	}

	var paths []string
	queue := []string{top}
	for i := 0; i < min(len(queue), mostFolders) && ctx.Err() == nil; i++ {
		children, _ := os.ReadDir(queue[i]) // what cannot be listed has nothing to point to
		for _, child := range children {
			path := filepath.Join(queue[i], child.Name())
			if child.Type().IsRegular() || layout.IsLitter(child.Name()) || skips(path) {
				continue
			}
			if skill.Slug(child.Name()) == f.slug && f.isNew(path) {
				paths = append(paths, path)
			} else if child.IsDir() {
				queue = append(queue, path)
			}
		}
	}
	return paths
}
