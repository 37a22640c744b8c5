package source

import (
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

// findSkills returns the skills at or below the spec's path, sorted by name. It reads each skill's
// SKILL.md, and leaves the other files for [Skill.Load].
func (f *Fetcher) findSkills(ctx context.Context, spec Spec, files *fileSet) (*Source, error) {
	root := path.Clean(spec.Path) // "." if the spec has no path
	places, err := files.skillPlaces(root)
	if err != nil {
		return nil, err
	}
	places, documents, err := files.resolveDocuments(places)
	if err != nil {
		return nil, err
	}
	contents, err := files.read(ctx, documents)
	if err != nil {
		return nil, err
	}

	source := &Source{Spec: spec}
	seen := map[string]bool{}
	for i, place := range places {
		found := f.describe(files, place, contents[i])
		if found.Name == "" {
			continue
		}
		found.PluginRoot = files.pluginRootOf(place.Path)

		// A skill at the root of a collection does not include the other skills.
		var nested []string
		if place.Path == root {
			nested = slices.DeleteFunc(layout.Below(places), func(other string) bool { return other == root })
		}
		found.load = func(ctx context.Context) (*tree.Tree, error) {
			return f.collect(ctx, files, found, place, nested)
		}
		if seen[found.Name] {
			source.LeftOut = append(source.LeftOut, found)
			continue
		}
		seen[found.Name] = true
		source.Skills = append(source.Skills, found)
	}

	slices.SortFunc(source.Skills, func(a, b *Skill) int { return strings.Compare(a.Name, b.Name) })
	slices.SortFunc(source.LeftOut, func(a, b *Skill) int { return strings.Compare(a.Path, b.Path) })
	return source, nil
}

// skillPlaces returns where the skills are at or below root. Of two skills with the same name, the
// earlier is the one to offer.
func (files *fileSet) skillPlaces(root string) ([]layout.Place, error) {
	if layout.IsEntry(path.Base(root)) {
		root = path.Dir(root)
	}
	target, info, err := resolveLinks(files.fsys, root)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", root, disk.Cause(err))
	}
	if !info.IsDir() {
		return []layout.Place{{Path: target}}, nil
	}

	below, err := fs.Sub(files.fsys, target)
	if err != nil {
		return nil, err
	}
	places, _ := layout.WalkSource(layout.FS(below)) // a folder that cannot be read is not offered

	// Beside a README and skill folders, loose Markdown files are the repository's own documents.
	hasFolders := slices.ContainsFunc(places, func(place layout.Place) bool { return !place.Loose() })
	if hasFolders && target == "." && files.hasReadme() {
		places = slices.DeleteFunc(places, func(place layout.Place) bool { return place.Loose() })
	}

	// A skill in a dot-folder is often a copy that was made for one coding agent, so it comes last.
	var visible, hidden []layout.Place
	for _, place := range places {
		place.Path = path.Join(target, place.Path)
		if inDotFolder(place.Path) {
			hidden = append(hidden, place)
		} else {
			visible = append(visible, place)
		}
	}
	return append(visible, hidden...), nil
}

// inDotFolder reports whether any element of a clean path starts with a dot.
func inDotFolder(name string) bool {
	return name != "." && strings.Contains("/"+name, "/.")
}

func (files *fileSet) hasReadme() bool {
	entries, _ := fs.ReadDir(files.fsys, ".") // the caller has just walked this folder
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return strings.HasPrefix(strings.ToLower(entry.Name()), "readme")
	})
}

// resolveDocuments returns the places whose SKILL.md is, or links to, a regular file, and the path
// of each such file. A broken skill is an error only if the source has no other skill.
func (files *fileSet) resolveDocuments(places []layout.Place) (usable []layout.Place, documents []string, err error) {
	var lastErr error
	for _, place := range places {
		document, err := resolveRegularFile(files.fsys, place.Document())
		if err != nil {
			lastErr = fmt.Errorf("%s: %w", place.Document(), disk.Cause(err))
			continue
		}
		usable = append(usable, place)
		documents = append(documents, document)
	}

	if len(usable) == 0 {
		return nil, nil, lastErr
	}
	return usable, documents, nil
}

func resolveRegularFile(fsys fs.FS, name string) (string, error) {
	target, info, err := resolveLinks(fsys, name)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", fault.Invalidf("it is not a regular file")
	}
	return target, nil
}

// describe returns the skill at a place, without a way to load it. A skill whose document cannot be
// parsed is named after its folder and still offered, so that installing it reports the reason.
func (f *Fetcher) describe(files *fileSet, place layout.Place, document []byte) *Skill {
	folder := layout.Stem(place.Path, place.Loose())
	if place.Path == "." {
		folder = files.name
	}

	found := &Skill{Name: skill.Slug(folder), Path: place.Path}
	if parsed, err := skill.Parse(folder, document, skill.WithLimits(f.Limits)); err == nil {
		found.Name = parsed.Name
		found.Description = parsed.Description
	}
	if place.Path == "." || place.Loose() {
		// With no folder name to fall back on, parsing succeeds only if the header has a name.
		_, err := skill.Parse("", document, skill.WithLimits(f.Limits))
		found.Unnamed = err != nil
	}

	if files.dir != "" && !place.Loose() {
		found.Folder = filepath.Join(files.dir, filepath.FromSlash(place.Path))
		found.selection = sync.OnceValues(func() (*private.Selection, error) {
			return private.Select(disk.Dir(found.Folder), found.Folder)
		})
	}
	return found
}
