package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/text/fault"
)

// ErrSubmodule means that the files of a submodule could not be had.
var ErrSubmodule = fault.Invalidf("cannot fetch the submodule")

// A submodule is a folder of a source whose files are in another repository. Until it is fetched, it looks empty.
type submodule struct {
	path    string
	address string // with its #commit, for a person to install from; "" if it is not known
	// open fetches the submodule. The path within it is where skills are wanted.
	open func(ctx context.Context, within string) (*fileSet, error)

	// These two are set before the source is listed, and not changed afterwards.
	searched *fileSet // nil if the listing does not look inside
	failure  error    // why it could not

	once     sync.Once
	files    *fileSet
	fetchErr error
}

// fetch asks for the submodule only once, however many paths lead into it.
func (m *submodule) fetch(ctx context.Context, within string) (*fileSet, error) {
	m.once.Do(func() {
		files, err := m.open(ctx, within)
		if err != nil {
			m.fetchErr = fmt.Errorf("%w %s: %s", ErrSubmodule, m.path, Redact(err.Error()))
			return
		}
		m.files = files
	})
	return m.files, m.fetchErr
}

// relativeTo returns a path as seen from a folder, and whether it is that folder or lies below it.
func relativeTo(folder, name string) (string, bool) {
	if folder == name {
		return ".", true
	}
	if folder == "." {
		return name, true
	}
	return strings.CutPrefix(name, folder+"/")
}

// submoduleAt returns the submodule that holds a path, or nil, and the path within that submodule.
func (files *fileSet) submoduleAt(name string) (*submodule, string) {
	for folder := name; folder != "." && folder != "/"; folder = path.Dir(folder) {
		if module := files.submodules[folder]; module != nil {
			within, _ := relativeTo(folder, name)
			return module, within
		}
	}
	return nil, ""
}

// addSubmodules makes the files of submodules part of a file set. Those that may hold the skills at or below root
// are fetched at once. Any other is fetched only if [fileSet.whole] is asked for a file in it.
func (files *fileSet) addSubmodules(ctx context.Context, modules []*submodule, root string) error {
	if len(modules) == 0 {
		return nil
	}
	files.submodules = map[string]*submodule{}
	for _, module := range modules {
		files.submodules[module.path] = module
	}
	files.own = files.fsys
	files.read = files.readAcrossSubmodules(files.read)

	root = path.Clean(root)
	survey := files.surveySkills()
	for _, module := range modules {
		within, holdsRoot := relativeTo(module.path, root)
		if !holdsRoot {
			within = "."
		}
		if !holdsRoot && !survey.mayHoldSkills(module, root) {
			continue
		}

		module.searched, module.failure = module.fetch(ctx, within)
		if module.failure != nil && (holdsRoot || ctx.Err() != nil) {
			return module.failure
		}
	}

	files.fsys = mountedFS{files: files, enter: func(module *submodule) (fs.FS, error) {
		if module.searched == nil {
			return nil, nil
		}
		return module.searched.fsys, nil
	}}
	return nil
}

// whole returns the file set with nothing left out: a submodule is fetched as soon as a file in it is asked for.
// A skill's files are read from this, and a source is listed without it.
func (files *fileSet) whole(ctx context.Context) *fileSet {
	if files.submodules == nil {
		return files
	}
	whole := *files
	whole.fsys = mountedFS{files: files, enter: func(module *submodule) (fs.FS, error) {
		inner, err := module.fetch(ctx, ".")
		if err != nil {
			return nil, err
		}
		return inner.whole(ctx).fsys, nil
	}}
	return &whole
}

type readFunc = func(ctx context.Context, paths []string) ([][]byte, error)

// readAcrossSubmodules returns a function that reads each path from the repository that has it.
func (files *fileSet) readAcrossSubmodules(readOwn readFunc) readFunc {
	return func(ctx context.Context, paths []string) ([][]byte, error) {
		indexes := map[*submodule][]int{}
		names := map[*submodule][]string{}
		for i, name := range paths {
			module, within := files.submoduleAt(name)
			if module != nil {
				name = within
			}
			indexes[module] = append(indexes[module], i)
			names[module] = append(names[module], name)
		}

		contents := make([][]byte, len(paths))
		for module := range indexes {
			read := readOwn
			if module != nil {
				inner, err := module.fetch(ctx, ".")
				if err != nil {
					return nil, err
				}
				read = inner.read
			}
			part, err := read(ctx, names[module])
			if err != nil {
				return nil, err
			}
			for i, content := range part {
				contents[indexes[module][i]] = content
			}
		}
		return contents, nil
	}
}

// A skillSurvey is where a source's own skills lie, which hints at the submodules that hold more.
type skillSurvey struct {
	skills  map[string]bool // the skills' folders
	parents map[string]bool // the folders that have a skill directly in them
	linked  []string        // the targets of links that are in no skill
}

func (files *fileSet) surveySkills() skillSurvey {
	survey := skillSurvey{skills: map[string]bool{}, parents: map[string]bool{}}
	places, _ := layout.WalkSource(layout.FS(files.own)) // what cannot be read gives no hint
	for _, place := range places {
		if !place.Loose() {
			survey.skills[place.Path] = true
			survey.parents[path.Dir(place.Path)] = true
		}
	}

	for _, link := range files.links {
		target, err := fs.ReadLink(files.own, link)
		if err == nil && (!survey.isInSkill(link) || layout.IsEntry(path.Base(link))) {
			survey.linked = append(survey.linked, path.Join(path.Dir(link), target))
		}
	}
	return survey
}

// isInSkill reports whether a path is within a skill. A skill at the root does not count, as it may also be a
// collection.
func (s skillSurvey) isInSkill(name string) bool {
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		if s.skills[folder] {
			return true
		}
	}
	return false
}

// mayHoldSkills reports whether a submodule is worth fetching to list the skills at or below root.
func (s skillSurvey) mayHoldSkills(module *submodule, root string) bool {
	isLinked := slices.ContainsFunc(s.linked, func(target string) bool {
		_, isInside := relativeTo(module.path, target)
		return isInside
	})
	if isLinked {
		return true
	}
	if _, isBelow := relativeTo(root, module.path); !isBelow || s.isInSkill(module.path) {
		return false
	}

	repository, _, _ := strings.Cut(path.Base(module.address), "#")
	isNamedSo := containsAny(strings.ToLower(module.path+" "+repository), "skill", "plugin")
	return isNamedSo || root != "." || len(s.skills) == 0 || s.parents[path.Dir(module.path)] && !s.skills["."]
}

// An UnreadSubmodule is a submodule that was not searched for skills.
type UnreadSubmodule struct {
	Path string
	// Reason says why, and what to do, in a sentence that names the submodule.
	Reason string
	// Err is why the submodule could not be fetched. It is nil if there was no sign of skills in it.
	Err error
}

// unreadSubmodules returns the submodules at or below root that a listing has not looked into. Those within a
// skill are left out, as they come with that skill.
func (files *fileSet) unreadSubmodules(root string) []UnreadSubmodule {
	if files.submodules == nil {
		return nil
	}
	survey := files.surveySkills()

	var unread []UnreadSubmodule
	for _, name := range slices.Sorted(maps.Keys(files.submodules)) {
		module := files.submodules[name]
		within, holdsRoot := relativeTo(name, path.Clean(root))
		_, isBelow := relativeTo(path.Clean(root), name)
		if !holdsRoot {
			within = "."
		}

		switch {
		case module.failure != nil:
			unread = append(unread, UnreadSubmodule{Path: name, Reason: module.failure.Error(), Err: module.failure})
		case module.searched != nil:
			for _, inner := range module.searched.unreadSubmodules(within) {
				inner.Path = path.Join(name, inner.Path)
				inner.Reason = "in " + name + ", " + inner.Reason
				unread = append(unread, inner)
			}
		case isBelow && !survey.isInSkill(name) && !survey.skills["."]:
			reason := "the submodule " + name + " was not searched for skills"
			if module.address != "" {
				reason += "; if it has any, install them from " + module.address
			}
			unread = append(unread, UnreadSubmodule{Path: name, Reason: reason})
		}
	}
	return unread
}

// SubmoduleFailure returns why submodules that may hold skills could not be fetched, or nil. Unless it is nil, a
// skill that the source does not offer may still be there.
func (s *Source) SubmoduleFailure() error {
	var failures []error
	for _, unread := range s.Submodules {
		failures = append(failures, unread.Err)
	}
	return errors.Join(failures...)
}

// A mountedFS shows the files of submodules in their folders.
type mountedFS struct {
	files *fileSet
	// enter returns a submodule's files, or nil to leave its folder empty.
	enter func(*submodule) (fs.FS, error)
}

// locate returns the file system that holds a path, and the path in it. A submodule's own folder is entered only
// if its content is wanted.
func (m mountedFS) locate(name string, forContent bool) (fs.FS, string, error) {
	module, within := m.files.submoduleAt(name)
	if module == nil || within == "." && !forContent {
		return m.files.own, name, nil
	}
	inner, err := m.enter(module)
	if inner == nil {
		return m.files.own, name, err
	}
	return inner, within, nil
}

// inMounted applies one of the functions of package fs to a path.
func inMounted[T any](m mountedFS, name string, forContent bool, do func(fs.FS, string) (T, error)) (T, error) {
	fsys, within, err := m.locate(name, forContent)
	if err != nil {
		var zero T
		return zero, err
	}
	return do(fsys, within)
}

func (m mountedFS) Open(name string) (fs.File, error) { return inMounted(m, name, false, fs.FS.Open) }

func (m mountedFS) Stat(name string) (fs.FileInfo, error) { return inMounted(m, name, false, fs.Stat) }

func (m mountedFS) Lstat(name string) (fs.FileInfo, error) {
	return inMounted(m, name, false, fs.Lstat)
}

func (m mountedFS) ReadLink(name string) (string, error) {
	return inMounted(m, name, false, fs.ReadLink)
}

func (m mountedFS) ReadDir(name string) ([]fs.DirEntry, error) {
	return inMounted(m, name, true, fs.ReadDir)
}
