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
	"os"
	"strings"
)

const (
	// Entry is the specification's name for a skill's document.
	Entry = "SKILL.md"
	// Policy is the file in which Codex keeps a skill's invocation policy.
	Policy = "agents/openai.yaml"
	// HidingPolicy is the content of a Policy file that keeps a skill from Codex's model.
	HidingPolicy = "policy:\n  allow_implicit_invocation: false\n"
	// MaxDepth is how many folders deep a skill may lie.
	MaxDepth = 6
)

// A Place is where one skill lies.
type Place struct {
	Path   string // its folder or loose file, from the top, with slashes
	Entry  string // its document's name in that folder; "" for a loose file
	Doc    Stamp  // of the document
	Policy Stamp  // zero if the skill has no policy file
	Linked bool   // the way to the skill passes a link
}

// Loose reports whether the skill is a single file.
func (p *Place) Loose() bool { return p.Entry == "" }

// HasLinkedDocument reports whether the skill's document is a link.
func (p *Place) HasLinkedDocument() bool { return p.Doc.Type == fs.ModeSymlink }

// Document returns the path of the skill's document.
func (p *Place) Document() string { return join(p.Path, p.Entry) }

// Depth is 0 for the top folder, 1 for what lies in that folder, and so on.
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

// SameSkill reports whether two skills, given by their real paths and their
// places, are one folder or file reached in two ways.
func SameSkill(pathA, pathB string, a, b *Place) bool {
	if a.Doc.ID != b.Doc.ID || a.Doc.Size != b.Doc.Size || a.Doc.Mtime != b.Doc.Mtime {
		return false
	}

	infoA, errA := os.Stat(pathA)
	infoB, errB := os.Stat(pathB)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// Below returns the paths of all places but the top folder.
func Below(places []Place) []string {
	var paths []string
	for i := range places {
		if places[i].Path != "." {
			paths = append(paths, places[i].Path)
		}
	}
	return paths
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
