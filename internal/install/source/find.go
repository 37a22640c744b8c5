package source

import (
	"bytes"
	"context"
	"crypto/sha256"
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

// findSkills returns the skills and plugins at or below the spec's path. It reads the manifests and each
// skill's SKILL.md, and leaves the other files for [Skill.Load].
func (f *Fetcher) findSkills(ctx context.Context, spec Spec, files *fileSet) (*Source, error) {
	s := f.newSurvey(spec, files)
	if err := s.run(ctx, nil); err != nil {
		return nil, err
	}
	return s.source, nil
}

// run fills in the survey's source. outside is what a marketplace elsewhere says of a plugin here, or nil.
func (s *survey) run(ctx context.Context, outside *declaration) error {
	if err := s.readSkills(ctx); err != nil {
		return err
	}
	declared, err := s.readPlugins(ctx)
	if err != nil {
		return err
	}
	// A restore does not read a marketplace elsewhere, so such a marketplace has no say in this.
	s.setPluginRoots(declared)

	plugins := s.source.Plugins
	if outside != nil {
		if err := s.readOutside(ctx, outside); err != nil {
			return err
		}
		declared = append(declared, outside)
		plugins = append(slices.Clone(plugins), outside.plugin)
	}
	s.enrol(declared, plugins)
	if err := s.judge(ctx, plugins); err != nil {
		return err
	}
	for _, plugin := range plugins {
		plugin.settle()
	}

	source := s.source
	for _, found := range s.skills {
		if found.Reason == "" {
			source.Skills = append(source.Skills, found)
		} else {
			source.LeftOut = append(source.LeftOut, found)
		}
	}
	sortByName(source.Skills)
	slices.SortFunc(source.LeftOut, func(a, b *Skill) int { return strings.Compare(a.Path, b.Path) })
	slices.SortFunc(source.Plugins, func(a, b *Plugin) int { return strings.Compare(a.Name, b.Name) })
	source.markSharedNames()
	s.surround(ctx, source, s.files)
	return nil
}

// readSkills finds the skills by walking the source, and reads their documents and the manifests above them.
func (s *survey) readSkills(ctx context.Context) error {
	root := path.Clean(s.source.Spec.Path) // "." if the spec has no path
	if folder, ok := marketplaceFolder(root); ok {
		root = folder
	}
	root, places, err := s.files.skillPlaces(root)
	if err != nil {
		return err
	}
	s.root = root
	places, documents, err := s.files.resolveDocuments(places)
	if err != nil {
		return err
	}

	s.queueManifests(root)
	for _, base := range slices.Compact([]string{root, "."}) {
		for _, file := range marketplaceFiles {
			s.queue(path.Join(base, file.path))
		}
	}
	return s.readBatch(ctx, places, documents)
}

// addSkill adds the skill at one of some places. document is the path of its SKILL.md, with links resolved.
func (s *survey) addSkill(place layout.Place, document string, content []byte, places []layout.Place) {
	f, files := s.Fetcher, s.files
	found := f.describe(files, place, content)
	if found.Name == "" {
		return
	}
	found.entry = place.Entry
	found.document = document
	found.documentSum = sha256.Sum256(content)
	found.usesPlugin = bytes.Contains(content, []byte("PLUGIN_ROOT"))
	found.linked = document != place.Document()
	found.place = placementOf(place.Path)

	// A skill at the root of a collection does not include the other skills.
	var nested []string
	if place.Path == s.root {
		nested = slices.DeleteFunc(layout.Below(places), func(other string) bool { return other == s.root })
	}
	found.load = func(ctx context.Context) (*tree.Tree, error) {
		return f.collect(ctx, files, found, place, nested)
	}
	s.index(found)
}

// skillPlaces returns a folder or file with its links resolved, and where the skills are at or below it.
func (files *fileSet) skillPlaces(root string) (string, []layout.Place, error) {
	if layout.IsEntry(path.Base(root)) {
		root = path.Dir(root)
	}
	target, info, err := resolveLinks(files.fsys, root)
	if err != nil {
		return "", nil, fmt.Errorf("%s: %w", root, disk.Cause(err))
	}
	if !info.IsDir() {
		return target, []layout.Place{{Path: target}}, nil
	}

	below, err := fs.Sub(files.fsys, target)
	if err != nil {
		return "", nil, err
	}
	places, _ := layout.WalkSource(layout.FS(below)) // a folder that cannot be read is not offered

	// Beside a README and skill folders, loose Markdown files are the repository's own documents.
	hasFolders := slices.ContainsFunc(places, func(place layout.Place) bool { return !place.Loose() })
	if hasFolders && target == "." && files.hasReadme() || files.hasManifest(target) {
		places = slices.DeleteFunc(places, func(place layout.Place) bool { return place.Loose() })
	}

	for i := range places {
		places[i].Path = path.Join(target, places[i].Path)
	}
	return target, places, nil
}

// hasManifest reports whether a folder is a marketplace or a plugin, in which a skill is always a folder.
func (files *fileSet) hasManifest(folder string) bool {
	return slices.ContainsFunc(slices.Concat(marketplaceFiles, pluginFiles), func(file manifestFile) bool {
		_, err := fs.Lstat(files.fsys, path.Join(folder, file.path))
		return err == nil && file.path != agentPluginFile
	})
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
		found.mark = markOf(parsed)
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
