package adapt

import (
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/layout"
)

// A textFile is a file that is searched for paths: one of the skill's own, or a copy.
type textFile struct {
	name    string // in the skill
	source  string // in the surroundings
	content string
	kind    textKind
	// steps counts the links that led here from a skill that a person chose. It is 0 for a skill's own files.
	steps int
	// isAside marks a file such as a README, which lies beside SKILL.md and is not named there. What its prose
	// says of the repository is not worth a change to the skill.
	isAside bool
	// above has the folders above the skill that a shell script has put in variables so far, by their names.
	above map[string]string
	// assigned has all the values that a shell script gives its variables. It is nil until it is needed.
	assigned map[string][]string
}

// A reference is a mention that names something in the source.
type reference struct {
	mention
	in       *textFile
	spelling string // as it is written
	ending   string // what the spelling leaves out, such as ".js"
	base     base
	from     string // the folder that base stands for, in the surroundings
	target   string // in the surroundings
	isFolder bool
}

// A base is the folder from which a reference turned out to be counted.
type base int

const (
	fromFile base = iota
	fromSkill
	fromElsewhere // a folder that is not installed, such as the plugin's
)

// A start is a folder from which a mention may be counted.
type start struct {
	folder string
	base   base
	// isGuess says that only the path itself suggests this folder. It may as well be a path in the user's project.
	isGuess bool
}

// within returns a path from a folder, if it is that folder or lies in it.
func within(folder, name string) (string, bool) {
	switch folder {
	case name:
		return ".", true
	case ".":
		return name, fs.ValidPath(name)
	}
	return strings.CutPrefix(name, folder+"/")
}

// resolve returns what a mention names in the source, if that may need mending or copying.
func (m *mender) resolve(in *textFile, found mention) (*reference, bool) {
	if in.above[found.variable] != "" {
		found.anchor = atAbove
	}
	starts := m.startsOf(in, found)
	if len(starts) == 0 {
		return nil, false
	}

	endings := []string{""}
	if in.kind == javaScript && strings.HasPrefix(found.word, ".") {
		endings = append(endings, moduleEndings...)
	}
	for _, spelling := range found.spellings(in.content) {
		for _, from := range starts {
			for _, ending := range endings {
				ref := &reference{mention: found, in: in, spelling: spelling, ending: ending, base: from.base}
				ref.from = from.folder
				if m.lookUp(ref, from.folder) && (!from.isGuess || m.isPlainlyMeant(ref, from.folder)) {
					return ref, true
				}
			}
		}
	}
	return nil, false
}

// startsOf returns the folders from which a mention may be counted, the likeliest first.
func (m *mender) startsOf(in *textFile, found mention) []start {
	isCopy := in.steps > 0
	climbs := strings.Contains(found.word, "../") || found.word == ".." && found.anchor == atSomething

	switch found.anchor {
	case atPlugin:
		if in.kind == data && m.pluginRoot == m.folder {
			return nil // the skill is the whole plugin, and a client that reads this file sets the variable
		}
		return m.roots(false)
	case atAbove:
		if !strings.Contains(found.word, "/") || strings.HasPrefix(found.word, ".") {
			return nil // $ROOT/package.json is most often meant to be the user's
		}
		return []start{{folder: in.above[found.variable], base: fromElsewhere}}
	case atTop:
		return []start{{folder: ".", base: fromElsewhere}}
	case atSkill:
		return m.skillStarts(in)
	}

	// A path that does not climb stays among a skill's own files, which are all there unless it holds other skills.
	var starts []start
	isPath := strings.Contains(found.word, "/") || found.isLink || isCopy && in.kind.isScript()
	mayGuess := in.kind == prose && found.anchor == unanchored && !climbs && m.startsAtRoot(found)
	mayGuess = mayGuess && (found.isLink || !in.isAside)
	if climbs || mayGuess || isPath && (isCopy || m.holdsSkills && in.kind != data) {
		starts = append(starts, start{folder: path.Dir(in.source), base: fromFile})
		starts = append(starts, m.skillStarts(in)...)
	}
	if climbs && !isCopy {
		// A file that is a link in the source was written where the link leads.
		if target, _, ok := m.around.Stat(in.source); ok && target != in.source {
			starts = append(starts, start{folder: path.Dir(target), base: fromElsewhere})
		}
	}
	if mayGuess {
		starts = append(starts, m.roots(true)...)
	}
	return starts
}

// skillStarts returns the folder of the skill that a file belongs to.
func (m *mender) skillStarts(in *textFile) []start {
	if in.steps == 0 {
		return []start{{folder: m.folder, base: fromSkill}}
	}
	if folder := m.skillAround(in.source); folder != "" {
		return []start{{folder: folder, base: fromElsewhere}}
	}
	return nil
}

// roots returns the folders that may be the plugin's, and then the repository's.
func (m *mender) roots(isGuess bool) []start {
	var folders []string
	if m.pluginRoot != "" {
		folders = append(folders, m.pluginRoot)
	}
	for folder := path.Dir(m.folder); folder != "."; folder = path.Dir(folder) {
		if path.Base(folder) == "skills" || m.isPlugin(folder) {
			folders = append(folders, strings.TrimSuffix(folder, "/skills"))
		}
	}

	var starts []start
	for _, folder := range slices.Compact(append(folders, ".")) {
		if folder == "skills" {
			continue // a folder of skills at the top, whose plugin is the top
		}
		starts = append(starts, start{folder: folder, base: fromElsewhere, isGuess: isGuess})
	}
	return starts
}

// startsAtRoot is a quick test of whether a mention's first step is a name in one of the roots.
func (m *mender) startsAtRoot(found mention) bool {
	if m.rootNames == nil {
		m.rootNames = map[string]bool{}
		for _, root := range m.roots(true) {
			for _, name := range m.names(root.folder) {
				m.rootNames[name] = true
			}
		}
	}
	first, _, hasSlash := strings.Cut(strings.TrimPrefix(found.word, "./"), "/")
	return hasSlash && m.rootNames[first]
}

var (
	// sharedFolders hold what skills share, wherever they are.
	sharedFolders = []string{"references", "reference", "shared", "_shared"}
	// pluginFolders do so in a plugin. Elsewhere their names as often mean the user's own project.
	pluginFolders = []string{"scripts", "templates", "assets", "resources", "agents", "commands", "rules"}
)

// isPlainlyMeant reports whether a path that exists from a root can hardly mean anything else.
func (m *mender) isPlainlyMeant(ref *reference, root string) bool {
	first, _, _ := strings.Cut(path.Clean(ref.spelling), "/")
	switch {
	case ref.isLink:
		return true
	case ref.isFolder, strings.HasPrefix(first, "."): // .claude/skills/x is where a skill is installed
		return false
	case slices.Contains(sharedFolders, first), m.skillAround(ref.target) != "":
		return true
	}
	return m.isPlugin(root) && slices.Contains(pluginFolders, first)
}

// lookUp fills in a reference's target, and reports whether its spelling names anything from a folder.
func (m *mender) lookUp(ref *reference, folder string) bool {
	for _, name := range slices.Compact([]string{ref.spelling, unescape(ref.spelling)}) {
		target := path.Join(folder, name+ref.ending)
		if own, isFolder, ok := m.ownFile(target); ok {
			ref.target = path.Join(m.folder, own)
			ref.isFolder = isFolder
			return true
		}

		target, isFolder, ok := m.around.Stat(target)
		if ok {
			ref.target = target
			ref.isFolder = isFolder
			return true
		}
	}
	return false
}

// unescape undoes the escapes of a URL, of Markdown and of a shell.
func unescape(spelling string) string {
	spelling = strings.ReplaceAll(spelling, `\`, "")
	if decoded, err := url.PathUnescape(spelling); err == nil {
		return decoded
	}
	return spelling
}

// ownFile returns the path in the skill of something that the skill has already.
func (m *mender) ownFile(target string) (name string, isFolder, ok bool) {
	name, ok = within(m.folder, target)
	if !ok {
		return "", false, false
	}
	info, err := fs.Stat(m.own.FS(), name)
	if err != nil {
		return "", false, false
	}
	return name, info.IsDir(), true
}

// skillAround returns the folder of the skill that a path is or lies in, or "". A SKILL.md below a skill is one
// of that skill's files, and a skill at the top owns nothing that others point at.
func (m *mender) skillAround(name string) string {
	folder := ""
	for step := range strings.SplitSeq(name, "/") {
		folder = path.Join(folder, step)
		_, isAbove := within(folder, path.Dir(m.folder))
		if !isAbove && m.isSkill(folder) {
			return folder
		}
	}
	return ""
}

func (m *mender) isSkill(folder string) bool {
	return slices.ContainsFunc(m.names(folder), layout.IsEntry)
}

func (m *mender) isPlugin(folder string) bool {
	isManifest := func(name string) bool { return name == ".claude-plugin" || name == "gemini-extension.json" }
	return folder == m.pluginRoot || slices.ContainsFunc(m.names(folder), isManifest)
}

// names lists a folder of the surroundings, once.
func (m *mender) names(folder string) []string {
	names, known := m.listings[folder]
	if !known {
		names = m.around.Names(folder)
		m.listings[folder] = names
	}
	return names
}
