package source

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/text/fault"
)

// Surroundings are the files that a source's skills can point at: the whole repository or archive, less what
// is private. A folder on this machine is left only for the rest of its own git repository.
//
// Paths are from the top of all that, unless they are said to be from the source's root.
type Surroundings struct {
	fetcher *Fetcher
	source  *Source
	files   *fileSet
	root    string         // the source's root
	rules   *private.Rules // nil unless the files are in a folder on this machine

	onFailure func(error)             // may be nil
	whole     func() (*Source, error) // the source without the path that narrowed it
}

// Surroundings returns nil for a source whose skills each come by themselves, as those of a site's index do.
func (s *Source) Surroundings() *Surroundings {
	if s.surroundings == nil {
		return nil
	}
	return s.surroundings()
}

// surround lets a source's skills see the files that they were found among.
func (f *Fetcher) surround(ctx context.Context, source *Source, files *fileSet) {
	source.files = files
	isNarrowed := source.Spec.Path != "" || source.Spec.Only != ""
	source.surroundings = sync.OnceValue(func() *Surroundings {
		s := &Surroundings{fetcher: f, source: source, files: files, root: "."}
		if files.dir != "" {
			top, root := private.OwnRepository(files.dir)
			s.files = f.openFolder(top)
			s.root = root
			s.rules = private.RulesOf(top)
			_ = s.files.addEmptySubmodules(ctx, ".") // each failure is met again where a path leads into it
		}
		s.files = s.files.whole(ctx)

		s.whole = sync.OnceValues(func() (*Source, error) {
			if !isNarrowed {
				return source, nil
			}
			spec := source.Spec
			spec.Path = ""
			whole, err := f.findSkills(ctx, spec, files)
			if err != nil {
				return nil, err
			}
			whole.repository = source.repository
			f.surround(ctx, whole, files)
			return whole, nil
		})
		return s
	})
}

// Reporting returns the same surroundings, which tell of each submodule that a path leads into and that cannot be
// fetched. Such a path otherwise only looks missing.
func (s *Surroundings) Reporting(onFailure func(error)) *Surroundings {
	reporting := *s
	reporting.onFailure = onFailure
	return &reporting
}

func (s *Surroundings) report(err error) {
	if s.onFailure != nil && errors.Is(err, ErrSubmodule) {
		s.onFailure(err)
	}
}

// FromTop turns a path from the source's root into one from the top.
func (s *Surroundings) FromTop(name string) string { return path.Join(s.root, name) }

// FromRoot is the inverse of FromTop. Its result may start with "..".
func (s *Surroundings) FromRoot(name string) string {
	relative, _ := filepath.Rel(s.root, name) // both are from the top
	return filepath.ToSlash(relative)
}

// Stat returns the path that name leads to once links are followed, and whether that is a folder.
// It reports false for what is missing, private, or neither a file nor a folder.
func (s *Surroundings) Stat(name string) (target string, isFolder, ok bool) {
	target, info, ok := s.resolve(name)
	return target, ok && info.IsDir(), ok
}

func (s *Surroundings) resolve(name string) (string, fs.FileInfo, bool) {
	if !fs.ValidPath(name) || !layout.IsPortable(name) {
		return "", nil, false
	}
	target, info, err := resolveLinks(s.files.fsys, name)
	s.report(err)
	if err != nil || !info.IsDir() && !info.Mode().IsRegular() {
		return "", nil, false
	}
	if s.hides(name, info.IsDir()) || target != name && s.hides(target, info.IsDir()) {
		return "", nil, false
	}
	if s.rules != nil && s.holdsCredential(target, info) {
		return "", nil, false
	}
	return target, info, true
}

// holdsCredential finds a key or a token that lies in a working copy, and that nobody has told git to ignore.
func (s *Surroundings) holdsCredential(name string, info fs.FileInfo) bool {
	const largestKeyFile = 64 << 10
	if info.IsDir() || info.Size() > largestKeyFile || path.Base(name) == layout.Entry {
		return false
	}
	content, _ := fs.ReadFile(s.files.fsys, name) // whoever copies the file tells of a failure
	return len(tree.CredentialsIn(content)) > 0
}

func (s *Surroundings) hides(name string, isFolder bool) bool {
	if private.ByName(name, isFolder) != "" || slices.ContainsFunc(strings.Split(name, "/"), layout.IsLitter) {
		return true
	}
	return s.rules != nil && s.rules.Hides(name, isFolder)
}

// Names returns the names in a folder, or none if it cannot be listed.
func (s *Surroundings) Names(folder string) []string {
	entries, err := fs.ReadDir(s.files.fsys, folder)
	s.report(err)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

// Read returns some files, in the order of their paths.
func (s *Surroundings) Read(ctx context.Context, names []string) ([]tree.File, error) {
	files := make([]tree.File, len(names))
	targets := make([]string, len(names))
	for i, name := range names {
		target, info, ok := s.resolve(name)
		if !ok || info.IsDir() {
			return nil, fault.Invalidf("its source has no file %.200q that may be copied", name)
		}
		files[i] = tree.Plain(name, nil, info.Mode()&0o111 != 0)
		targets[i] = target
	}

	contents, err := s.files.read(ctx, targets)
	if err != nil {
		return nil, err
	}
	for i, content := range contents {
		files[i].Content = content
	}
	return files, nil
}

// ReadFromRoot is Read for paths from the source's root, as a record has them. The surroundings may be nil.
func (s *Surroundings) ReadFromRoot(ctx context.Context, names []string) ([]tree.File, error) {
	if s == nil {
		return nil, fault.Invalidf("its source has no files beside the skill's own")
	}

	fromTop := make([]string, len(names))
	for i, name := range names {
		fromTop[i] = s.FromTop(name)
	}
	return s.Read(ctx, fromTop)
}

// SkillAt returns the skill in a folder, with its source. It returns nil if none is offered there.
func (s *Surroundings) SkillAt(ctx context.Context, folder string) (*Source, *Skill) {
	skillPath := s.FromRoot(folder)
	if !fs.ValidPath(skillPath) {
		// Beyond the folder that was given, a skill is a source of its own.
		location := filepath.Join(s.source.Spec.Location, filepath.FromSlash(skillPath))
		from, err := s.fetcher.Fetch(ctx, Spec{Kind: Path, Location: location})
		if err != nil {
			return nil, nil
		}
		return from, from.offeredAt(".")
	}

	if found := s.source.offeredAt(skillPath); found != nil {
		return s.source, found
	}
	whole, err := s.whole()
	if err != nil {
		return nil, nil
	}
	return whole, whole.offeredAt(skillPath)
}

// SkillNamed returns the skill of a name that lies nearest to a folder, with its source, or nil.
func (s *Surroundings) SkillNamed(ctx context.Context, name, near string) (*Source, *Skill) {
	beside := path.Join(path.Dir(near), name)
	if _, isFolder, _ := s.Stat(beside); isFolder && near != "." {
		if from, found := s.SkillAt(ctx, beside); found != nil && found.Name == name {
			return from, found
		}
	}

	whole, err := s.whole()
	if err != nil {
		return nil, nil
	}
	var best *Skill
	longest := -1
	for _, candidate := range whole.Skills {
		shared := sharedSteps(s.FromTop(candidate.Path), near)
		if candidate.Name == name && shared > longest {
			best = candidate
			longest = shared
		}
	}
	return whole, best
}

// sharedSteps counts the folders that two paths start with alike.
func sharedSteps(a, b string) int {
	stepsA, stepsB := strings.Split(a, "/"), strings.Split(b, "/")
	n := 0
	for n < min(len(stepsA), len(stepsB)) && stepsA[n] == stepsB[n] {
		n++
	}
	return n
}

func (s *Source) offeredAt(skillPath string) *Skill {
	i := slices.IndexFunc(s.Skills, func(offered *Skill) bool { return offered.Path == skillPath })
	if i < 0 {
		return nil
	}
	return s.Skills[i]
}
