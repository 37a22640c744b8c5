package adapt

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf/origin"
)

// Surroundings are the files around a skill in its source. Paths are from the top of them.
type Surroundings interface {
	// Stat returns where a path leads, and false if nothing that may be copied is there.
	Stat(name string) (target string, isFolder, ok bool)
	Names(folder string) []string
	Read(ctx context.Context, names []string) ([]tree.File, error)
	// FromRoot returns a path as a record has it.
	FromRoot(name string) string
}

// A Setting is where a skill lies in its source, and what will lie beside it once it is installed.
type Setting struct {
	Around     Surroundings
	Folder     string // the skill's; for a loose file, that file
	PluginRoot string // "" if it is not known
	Name       string // of the folder that the skill is installed in
	// Indirect says that nobody chose the skill, so that its paths into other skills are a step further away.
	Indirect bool
	// Beside is given the folder of another skill in the source, and a path in that skill. It returns the name under
	// which that skill will lie beside this one and have that path, or "" if it will not.
	Beside func(folder, name string) string
}

// Mended is what [Draft.MendPaths] could not do.
type Mended struct {
	// NotFollowed are the paths that lie beyond the bound of what files link to in turn.
	NotFollowed []string
	// TooLarge are the paths that the skill itself names, and that are past the limits of what is copied.
	TooLarge []string
	// NeedPlugin are the skill's files that use the plugin's folder in a way that names no file.
	NeedPlugin []string
	// Computed are the skill's scripts that work out a path to the rest of the source, which cannot be mended.
	Computed []string
}

// A mender works out one skill's adaptation for paths.
type mender struct {
	own        *tree.Tree
	around     Surroundings
	folder     string
	pluginRoot string
	name       string
	indirect   bool
	beside     func(folder, name string) string
	// holdsSkills says that other skills lie in the skill's folder, and were left out of its files.
	holdsSkills bool
	maxText     int64

	listings  map[string][]string
	rootNames map[string]bool
	siblings  map[string]bool // the folders of the skills that the skill's own files reach beside it

	copier
	edits     []origin.Edit
	editIndex map[editKey]int
	result    Mended
}

// MendPaths makes each path that leaves the skill's folder, and that works in the source, work once the skill is
// installed. The path is led to a skill beside this one, or else to a copy in the skill's own folder.
func (d *Draft) MendPaths(ctx context.Context, setting Setting) (Mended, error) {
	folder, isFolder, ok := setting.Around.Stat(setting.Folder)
	if !ok {
		return Mended{}, nil
	}

	m := &mender{
		own:        d.Files,
		around:     setting.Around,
		folder:     folder,
		pluginRoot: setting.PluginRoot,
		name:       setting.Name,
		indirect:   setting.Indirect,
		beside:     setting.Beside,
		maxText:    d.limits.FileBytes,
		listings:   map[string][]string{},
		siblings:   map[string]bool{},
		copier:     newCopier(d.Files, d.limits),
		editIndex:  map[editKey]int{},
	}
	m.holdsSkills = isFolder && m.lacksFolders(".")

	texts := m.ownTexts(isFolder)
	for len(texts) > 0 {
		var err error
		texts, err = m.follow(ctx, texts)
		if err != nil {
			return Mended{}, err
		}
	}

	adaptation := origin.Adaptation{For: origin.ForPaths, Copies: m.recorded, Edits: m.edits}
	if err := d.apply(adaptation, m.copies); err != nil {
		return Mended{}, err
	}
	m.notePluginUses(d.Files)
	m.noteComputedPaths(d.Files)
	m.result.NotFollowed = slices.DeleteFunc(m.result.NotFollowed, m.isCopied)
	return m.result, nil
}

// lacksFolders reports whether the source has a folder, at or below one of the skill's, that the skill lacks.
func (m *mender) lacksFolders(name string) bool {
	for _, child := range m.names(path.Join(m.folder, name)) {
		inSkill := path.Join(name, child)
		_, isFolder, isOwn := m.ownFile(path.Join(m.folder, inSkill))
		if !isOwn {
			_, isFolder, _ = m.around.Stat(path.Join(m.folder, inSkill))
		}
		if isFolder && (!isOwn || m.lacksFolders(inSkill)) {
			return true
		}
	}
	return false
}

// ownTexts returns the skill's files that are worth searching, with SKILL.md first.
func (m *mender) ownTexts(isFolder bool) []*textFile {
	var texts []*textFile
	for _, file := range m.own.Files {
		in := m.textOf(file, path.Join(m.folder, file.Path), 0)
		if in == nil {
			continue
		}
		if !isFolder {
			// A loose file's neighbours are outside the skill, as those of a copy are.
			in.source = m.folder
			m.holdsSkills = true
		}

		if layout.IsEntry(file.Path) {
			texts = slices.Insert(texts, 0, in)
		} else {
			texts = append(texts, in)
		}
	}

	for _, in := range texts {
		in.isAside = path.Dir(in.name) == "." && in != texts[0] && !strings.Contains(texts[0].content, in.name)
	}
	return texts
}

// textOf returns nil for a file that can have no path to follow.
func (m *mender) textOf(file tree.File, source string, steps int) *textFile {
	if int64(len(file.Content)) > m.maxText || isBinary(file.Content) {
		return nil
	}
	kind := kindOf(file.Path, file.Content)
	if kind != prose && steps == 0 && !m.holdsSkills && !mayLeave(file.Content) {
		return nil
	}
	return &textFile{name: file.Path, source: source, content: string(file.Content), kind: kind, steps: steps}
}

// follow mends the paths in some texts, and returns the copies that this has brought, to be searched next.
func (m *mender) follow(ctx context.Context, texts []*textFile) ([]*textFile, error) {
	var outside []*reference
	for _, in := range texts {
		done := 0
		for found := range mentionsIn(in.content) {
			if found.anchorStart < done {
				continue
			}
			ref, ok := m.resolve(in, found)
			if !ok {
				continue
			}
			done = ref.start + len(ref.spelling)
			if in.meansOtherFolder(ref.mention) {
				if ref.anchor == atAbove {
					m.noteComputed(in.name) // the source's folder is one of the variable's values
				}
				continue
			}

			if place, ok := m.placeWithoutCopy(ref); ok {
				m.respell(ref, place)
			} else if _, holdsFile := within(ref.target, in.source); holdsFile || m.isAbove(ref.target) {
				in.noteVariable(ref)
			} else {
				outside = append(outside, ref)
			}
		}
		outside = append(outside, m.importsOf(in)...)
	}
	return m.copyTargets(ctx, outside)
}

// placeWithoutCopy returns where a target will lie, from the skill's folder, if it is in this skill or one beside it.
func (m *mender) placeWithoutCopy(ref *reference) (string, bool) {
	if name, _, ok := m.ownFile(ref.target); ok {
		return name, true
	}
	if _, isInside := within(m.folder, ref.target); isInside {
		return "", false
	}

	// A copy brings no skill, so that one page of links cannot install a collection.
	folder := m.skillAround(ref.target)
	if folder == "" || ref.in.steps > 0 && !m.siblings[folder] {
		return "", false
	}
	inSibling, _ := within(folder, ref.target)
	name := m.beside(folder, inSibling)
	if name == "" {
		return "", false
	}
	m.siblings[folder] = true
	return path.Join("..", name, inSibling), true
}

// isAbove reports whether a target is a folder that the skill lies in. To copy that would be to copy the collection.
func (m *mender) isAbove(target string) bool {
	_, ok := within(target, m.folder)
	return ok
}

// importsOf returns the modules that a copied Python script imports from beside itself. They have no spelling to mend.
func (m *mender) importsOf(in *textFile) []*reference {
	if in.kind != python || in.steps == 0 {
		return nil
	}

	var refs []*reference
	for _, module := range pythonModules(in.content) {
		for _, name := range []string{module + ".py", module} {
			target, isFolder, ok := m.around.Stat(path.Join(path.Dir(in.source), name))
			if ok && !m.isAbove(target) {
				refs = append(refs, &reference{in: in, target: target, isFolder: isFolder})
				break
			}
		}
	}
	return refs
}
