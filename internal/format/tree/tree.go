// Package tree holds a skill's files in memory, exactly enough to write them
// back: bytes, permissions, links and empty folders.
//
// A tree has three identities, each finer than the last:
//
//   - The digest covers paths and content.
//   - The revision also covers which files are executable. It is the SHA-256 of the
//     digest's hex digits and then each executable path, a line each.
//   - The ID also covers every mode and link. For a plain tree, which is a folder of files
//     with the modes 644 and 755, it is the revision. Otherwise it is the SHA-256 of a line
//     for each entry, with its fs.FileMode in octal, the SHA-256 of its content, and its
//     path quoted in ASCII, which no new version of Unicode changes.
package tree

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// The usual modes.
const (
	fileMode       fs.FileMode = 0o644
	executableMode fs.FileMode = 0o755
	folderMode                 = fs.ModeDir | 0o755
	linkMode                   = fs.ModeSymlink | 0o777
)

// A File is a file, a link, or a folder that is empty or has an unusual mode.
type File struct {
	Path    string // with slashes; "." if the tree is this one file or link
	Mode    fs.FileMode
	Content []byte // of a link, its target
}

// Plain returns a regular file with one of the two usual modes.
func Plain(path string, content []byte, executable bool) File {
	mode := fileMode
	if executable {
		mode = executableMode
	}
	return File{Path: path, Mode: mode, Content: content}
}

// Executable reports whether f is a regular file that may be run.
func (f File) Executable() bool { return f.Mode.IsRegular() && f.Mode&0o111 != 0 }

func (f File) isLink() bool { return f.Mode.Type() == fs.ModeSymlink }

// A Tree is a skill's files, and is never modified. A nil Tree stands for nothing at all.
type Tree struct {
	Files []File // sorted by path

	// The identities are computed when one of them is first asked for.
	once                 sync.Once
	digest, revision, id skill.Digest
}

// New makes a tree of files in any order. It fails if a path is not within the tree, or is there twice.
func New(files []File) (*Tree, error) {
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	t := &Tree{Files: files}

	for i, f := range files {
		// A name on disk need not be UTF-8, although fs.ValidPath asks for that.
		if !fs.ValidPath(strings.ToValidUTF8(f.Path, "?")) {
			return nil, fault.Invalidf("the path %q leads outside the skill", f.Path)
		}
		if i > 0 && files[i-1].Path == f.Path {
			return nil, fault.Invalidf("the path %q is there twice", f.Path)
		}
		for dir := f.Path; dir != "."; {
			dir = path.Dir(dir)
			if above, ok := t.Find(dir); ok && !above.Mode.IsDir() {
				return nil, fault.Invalidf("%q is both a file or link, and the folder of %q", dir, f.Path)
			}
		}
	}
	return t, nil
}

// Find returns the entry at a path.
func (t *Tree) Find(name string) (File, bool) {
	if t == nil {
		return File{}, false
	}

	i := t.search(name)
	if i == len(t.Files) || t.Files[i].Path != name {
		return File{}, false
	}
	return t.Files[i], true
}

// search returns the index of the first entry whose path does not sort before name.
func (t *Tree) search(name string) int {
	i, _ := slices.BinarySearchFunc(t.Files, name, func(f File, name string) int {
		return strings.Compare(f.Path, name)
	})
	return i
}

// IsFolder reports whether the tree is a folder, and not a loose file or a link.
func (t *Tree) IsFolder() bool {
	if t == nil {
		return false
	}
	top, found := t.Find(".")
	return !found || top.Mode.IsDir()
}

// IsLink reports whether the tree is only a link to a skill elsewhere.
func (t *Tree) IsLink() bool {
	top, _ := t.Find(".")
	return top.isLink()
}

// AsFolder returns a loose file as a folder with a SKILL.md.
func (t *Tree) AsFolder() *Tree {
	if t == nil || t.IsFolder() {
		return t
	}

	document := t.Files[0]
	document.Path = layout.Entry
	return &Tree{Files: []File{document}}
}

// Open reads the tree as a skill in a folder of the given name.
func (t *Tree) Open(folder string, limits skill.Limits) (*skill.Skill, error) {
	opened, err := skill.Open(t.AsFolder().FS(), ".", skill.WithFolderName(folder), skill.WithLimits(limits))
	return opened, fault.Mark(fault.Invalid, err) // all is in memory, so only the files can be at fault
}

// CheckPortable refuses paths that some system could not hold, or not tell apart.
func (t *Tree) CheckPortable() error {
	spellings := map[string]string{}
	for _, f := range t.Files {
		if !layout.IsPortable(f.Path) {
			return fault.Invalidf("the path %q has a control character, a backslash or invalid UTF-8", f.Path)
		}

		for name := f.Path; name != "."; name = path.Dir(name) {
			folded := strings.ToLower(norm.NFC.String(name))
			if other, seen := spellings[folded]; seen && other != name {
				return fault.Invalidf("%q and %q differ only by letter case or accents' encoding, "+
					"so macOS and Windows would lose one", other, name)
			}
			spellings[folded] = name
		}
	}
	return nil
}

// Executables returns the paths of the files that may be run. The tree may be nil.
func (t *Tree) Executables() []string {
	if t == nil {
		return nil
	}

	var paths []string
	for _, f := range t.AsFolder().Files {
		if f.Executable() {
			paths = append(paths, f.Path)
		}
	}
	return paths
}
