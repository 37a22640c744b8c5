// Package tree holds a skill's files in memory, exactly enough to write them
// back: bytes, permissions, links and empty folders.
//
// A tree has three identities, each finer than the last. Its digest covers paths
// and content. Its revision is the SHA-256 of the digest's hex digits and then
// each executable path, a line each. Its ID is the revision for a plain tree,
// which is a folder of files with the modes 644 and 755, and otherwise also
// covers every mode and link: it is then the SHA-256 of a line for each entry, with
// its fs.FileMode in octal, the SHA-256 of its content, and its path quoted in ASCII,
// which no new version of Unicode changes.
package tree

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// A File is a file, a link, or a folder that is empty or has an unusual mode.
type File struct {
	Path    string // with slashes; "." if the tree is this one file or link
	Mode    fs.FileMode
	Content []byte // of a link, its target
}

// Plain returns a regular file with one of the two usual modes.
func Plain(path string, content []byte, executable bool) File {
	if executable {
		return File{path, 0o755, content}
	}
	return File{path, 0o644, content}
}

// Executable reports whether it is a file that may be run.
func (f File) Executable() bool { return f.Mode.IsRegular() && f.Mode&0o111 != 0 }

// A Tree is never modified. A nil one stands for nothing at all.
type Tree struct {
	Files []File // by path

	once                 sync.Once
	digest, revision, id skill.Digest
}

// Lost stands for a tree of which only the ID is left, so that it can be replaced.
func Lost(id skill.Digest) *Tree {
	t := &Tree{id: id}
	t.once.Do(func() {})
	return t
}

// New takes files in any order. It fails if a path is not within the tree, or is
// there twice.
func New(files []File) (*Tree, error) {
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	t := &Tree{Files: files}
	for i, f := range files {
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
	if i := t.search(name); i < len(t.Files) && t.Files[i].Path == name {
		return t.Files[i], true
	}
	return File{}, false
}

func (t *Tree) search(name string) int {
	i, _ := slices.BinarySearchFunc(t.Files, name, func(f File, name string) int { return strings.Compare(f.Path, name) })
	return i
}

// IsFolder reports whether the tree is a folder, and not a loose file or a link.
func (t *Tree) IsFolder() bool {
	top, found := t.Find(".")
	return t != nil && (!found || top.Mode.IsDir())
}

// IsLink reports whether the tree is only a link to a skill elsewhere.
func (t *Tree) IsLink() bool {
	top, _ := t.Find(".")
	return top.Mode.Type() == fs.ModeSymlink
}

// AsFolder returns a loose file as a folder with a SKILL.md.
func (t *Tree) AsFolder() *Tree {
	if t == nil || t.IsFolder() {
		return t
	}
	return &Tree{Files: []File{{layout.Entry, t.Files[0].Mode, t.Files[0].Content}}}
}

// Open reads the tree as a skill in a folder of some name.
func (t *Tree) Open(folder string, limits skill.Limits) (*skill.Skill, error) {
	opened, err := skill.Open(t.AsFolder().FS(), ".", skill.WithFolderName(folder), skill.WithLimits(limits))
	return opened, fault.Mark(fault.Invalid, err) // all is in memory, so only the files can be at fault
}

// Digest returns the skill's digest.
func (t *Tree) Digest() skill.Digest { t.once.Do(t.identify); return t.digest }

// Revision also covers which files are executable.
func (t *Tree) Revision() skill.Digest { t.once.Do(t.identify); return t.revision }

// ID covers all that the tree holds. It is "" for a nil tree.
func (t *Tree) ID() string {
	if t == nil {
		return ""
	}
	t.once.Do(t.identify)
	return t.id.String()
}

// Is reports whether the tree has a recorded content. Windows keeps no executable
// bits, so there the digest decides.
func (t *Tree) Is(digest, revision string) bool {
	return t != nil && (t.Revision().String() == revision || runtime.GOOS == "windows" && t.Digest().String() == digest)
}

// A Sum is what a regular file adds to a revision.
type Sum struct {
	Path, Hex  string
	Executable bool
}

func digestOf(sums []Sum) skill.Digest {
	h := sha256.New()
	for _, s := range sums {
		fmt.Fprintf(h, "%s  %s\n", s.Hex, s.Path)
	}
	return skill.Digest(h.Sum(nil))
}

func revisionOf(digest skill.Digest, sums []Sum) skill.Digest {
	lines := []byte(digest.Hex() + "\n")
	for _, s := range sums {
		if s.Executable {
			lines = append(lines, s.Path+"\n"...)
		}
	}
	return sha256.Sum256(lines)
}

// RevisionOf is for files that were hashed elsewhere. It sorts them.
func RevisionOf(sums []Sum) skill.Digest {
	slices.SortFunc(sums, func(a, b Sum) int { return strings.Compare(a.Path, b.Path) })
	return revisionOf(digestOf(sums), sums)
}

func (t *Tree) identify() {
	sums, details := make([]Sum, 0, len(t.Files)), sha256.New()
	plain, linked := t.IsFolder(), false
	for _, f := range t.Files {
		sum := fmt.Sprintf("%x", sha256.Sum256(f.Content))
		fmt.Fprintf(details, "%o %s %+q\n", uint32(f.Mode), sum, f.Path)
		plain, linked = plain && (f.Mode == 0o644 || f.Mode == 0o755), linked || f.Mode.Type() == fs.ModeSymlink
		if f.Path == "." {
			f.Path = layout.Entry
		}
		if f.Mode.IsRegular() {
			sums = append(sums, Sum{f.Path, sum, f.Executable()})
		}
	}
	t.digest = digestOf(sums)
	if linked { // a link that stays inside counts as its content
		if s, err := t.Open("skill", skill.Limits{}); err == nil {
			if resolved, err := s.Tree(); err == nil {
				t.digest = resolved.Digest
			}
		}
	}
	t.revision = revisionOf(t.digest, sums)
	if t.id = t.revision; !plain {
		t.id = skill.Digest(details.Sum(nil))
	}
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
				return fault.Invalidf("%q and %q differ only by letter case or accents' encoding, so macOS and Windows would lose one", other, name)
			}
			spellings[folded] = name
		}
	}
	return nil
}
