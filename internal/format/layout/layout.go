// Package layout knows where skills lie in a tree of folders, and finds them
// without reading any of them.
//
// A skill is a folder with a SKILL.md, in any letter case, up to six folders
// deep, or a loose Markdown file at the top. A SKILL.md below a skill is one of
// that skill's files, except under the top folder itself, which may be both a
// skill and a collection. Dot-folders and node_modules are passed over. A link
// to a folder is followed, once.
package layout

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// Entry is the specification's name for a skill's document.
	Entry = "SKILL.md"
	// Policy is the file in which Codex keeps a skill's invocation policy.
	Policy = "agents/openai.yaml"
	// MaxDepth is how many folders deep a skill may lie.
	MaxDepth = 6
)

// A Place is where one skill lies.
type Place struct {
	Path   string // its folder or loose file, from the top, with slashes
	Entry  string // its document's name in that folder; "" for a loose file
	Doc    Stamp  // of the document
	Policy Stamp  // zero if it has no policy file
	Linked bool   // the way to it passes a link
}

// Loose reports whether the skill is a single file.
func (p *Place) Loose() bool { return p.Entry == "" }

// Document returns the path of the skill's document.
func (p *Place) Document() string { return join(p.Path, p.Entry) }

// Depth is 0 for the top folder, 1 for what lies in it, and so on.
func (p *Place) Depth() int {
	if p.Path == "." {
		return 0
	}
	return 1 + strings.Count(p.Path, "/")
}

// A Problem is a path that could not be used, and why.
type Problem struct {
	Path string
	Err  error
}

// A Stamp changes whenever its file does.
type Stamp struct {
	ID           FileID
	Size         int64
	Mtime, Ctime int64 // in nanoseconds since 1970
	Type         fs.FileMode
	HardLinked   bool
}

// A FileID tells files apart. It is zero where the system offers none.
type FileID struct{ Device, Inode uint64 }

// EntryIn picks the document from a folder's listing, or returns "".
func EntryIn(files []fs.DirEntry) string {
	best := ""
	for _, f := range files {
		// The specification's spelling sorts first.
		if name := f.Name(); IsEntry(name) && !f.IsDir() && (best == "" || name == Entry || best != Entry && name < best) {
			best = name
		}
	}
	return best
}

// IsEntry reports whether a file name is SKILL.md in any letter case.
func IsEntry(name string) bool { return strings.EqualFold(name, Entry) }

// IsMarkdown reports whether a file name ends in .md.
func IsMarkdown(name string) bool { return strings.EqualFold(path.Ext(name), ".md") }

// Stem is the name by which a folder or loose file calls its skill.
func Stem(name string, loose bool) string {
	name = path.Base(name)
	if loose {
		return strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

var (
	// Documents about a repository, in any case and any translation.
	repositoryDocs = []string{"readme", "changelog", "license", "licence", "contributing", "code_of_conduct"}
	// The same, in any case.
	agentDocs = []string{"agents", "claude", "gemini", "copying", "notice", "authors"}
	// The same, but only in capitals: security.md may well be a skill.
	shoutedDocs = []string{
		"SECURITY", "SUPPORT", "TODO", "NOTES", "INDEX", "INSTALL", "HISTORY", "CHANGES", "ROADMAP",
		"GOVERNANCE", "MAINTAINERS", "CONTRIBUTORS", "CREDITS", "THIRD_PARTY_NOTICES", "SKILLS",
	}
	// Folders that hold a skill's own material, even in a collection's top.
	supportFolders = []string{"assets", "examples", "references", "scripts", "templates"}
)

// isLoose reports whether a file at the top of a shelf is a skill.
func isLoose(name string) bool {
	if !IsMarkdown(name) || IsEntry(name) {
		return false
	}
	stem := Stem(name, true)
	lower := strings.ToLower(stem)
	for _, doc := range repositoryDocs {
		// README.zh-CN.md and LICENSE-MIT.md, but not changelog-writer.md.
		if rest, ok := strings.CutPrefix(lower, doc); ok &&
			(rest == "" || rest[0] == '.' || strings.HasPrefix(stem, strings.ToUpper(doc))) {
			return false
		}
	}
	base, _, _ := strings.Cut(lower, ".")
	return !slices.Contains(agentDocs, base) && !slices.Contains(shoutedDocs, stem)
}

// IsSkipped reports whether a walk passes over this name.
func IsSkipped(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || name == "node_modules" || name == "__MACOSX"
}

// join is path.Join for parts that are already clean, at a third of the cost.
func join(dir, name string) string {
	switch {
	case name == "":
		return dir
	case dir == ".":
		return name
	}
	return dir + "/" + name
}

// HidingPolicy is a Policy that keeps a skill from Codex's model.
const HidingPolicy = "policy:\n  allow_implicit_invocation: false\n"

// IsLitter reports whether a name is one that is no part of any skill, and so never installed or counted.
func IsLitter(name string) bool {
	return strings.EqualFold(name, ".git") || name == "__pycache__" || name == ".DS_Store"
}

// IsPortable refuses the paths that sha256sum would escape, or JSON garble.
func IsPortable(name string) bool {
	return utf8.ValidString(name) && !strings.ContainsFunc(name, func(r rune) bool { return r == '\\' || unicode.IsControl(r) })
}
