package tree

import (
	"crypto/sha256"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/skill"
)

// Lost stands for a tree of which only the ID is left, so that it can be replaced.
func Lost(id skill.Digest) *Tree {
	t := &Tree{id: id}
	t.once.Do(func() {}) // so that the ID is never computed from the missing files
	return t
}

// Digest returns the skill's digest, which covers paths and content.
func (t *Tree) Digest() skill.Digest {
	t.once.Do(t.identify)
	return t.digest
}

// Revision returns the identity that covers the digest and which files are executable.
func (t *Tree) Revision() skill.Digest {
	t.once.Do(t.identify)
	return t.revision
}

// ID returns the identity that covers all that the tree holds. It is "" for a nil tree.
func (t *Tree) ID() string {
	if t == nil {
		return ""
	}
	t.once.Do(t.identify)
	return t.id.String()
}

// Is reports whether the tree has the revision that was recorded. Windows keeps no
// executable bits, so there the recorded digest is enough.
func (t *Tree) Is(digest, revision string) bool {
	if t == nil {
		return false
	}
	if runtime.GOOS == "windows" && t.Digest().String() == digest {
		return true
	}
	return t.Revision().String() == revision
}

// identify computes the three identities that the package's comment defines.
func (t *Tree) identify() {
	sums := make([]Sum, 0, len(t.Files))
	everything := sha256.New()
	for _, f := range t.Files {
		sum := skill.Digest(sha256.Sum256(f.Content)).Hex()
		fmt.Fprintf(everything, "%o %s %+q\n", uint32(f.Mode), sum, f.Path)
		if !f.Mode.IsRegular() {
			continue
		}

		name := f.Path
		if name == "." {
			name = layout.Entry
		}
		sums = append(sums, Sum{Path: name, Hex: sum, Executable: f.Executable()})
	}

	t.digest = digestOf(sums)
	if digest, ok := t.digestThroughLinks(); ok {
		t.digest = digest
	}
	t.revision = revisionOf(t.digest, sums)

	if t.isPlain() {
		t.id = t.revision
	} else {
		t.id = skill.Digest(everything.Sum(nil))
	}
}

// isPlain reports whether the tree is a folder of only files, with the two usual modes.
func (t *Tree) isPlain() bool {
	isUnusual := func(f File) bool { return f.Mode != fileMode && f.Mode != executableMode }
	return t.IsFolder() && !slices.ContainsFunc(t.Files, isUnusual)
}

// digestThroughLinks counts a link that stays inside the tree as its content, as package skill does.
// It fails for a tree with no link, and for a tree that is no readable skill.
func (t *Tree) digestThroughLinks() (skill.Digest, bool) {
	if !slices.ContainsFunc(t.Files, File.isLink) {
		return skill.Digest{}, false
	}

	opened, err := t.Open("skill", skill.Limits{})
	if err != nil {
		return skill.Digest{}, false
	}
	resolved, err := opened.Tree()
	if err != nil {
		return skill.Digest{}, false
	}
	return resolved.Digest, true
}

// A Sum is what a regular file adds to a revision.
type Sum struct {
	Path       string
	Hex        string // the SHA-256 of the content
	Executable bool
}

// RevisionOf returns the revision of files that were hashed elsewhere. It sorts sums in place.
func RevisionOf(sums []Sum) skill.Digest {
	slices.SortFunc(sums, func(a, b Sum) int { return strings.Compare(a.Path, b.Path) })
	return revisionOf(digestOf(sums), sums)
}

func digestOf(sums []Sum) skill.Digest {
	hash := sha256.New()
	for _, sum := range sums {
		fmt.Fprintf(hash, "%s  %s\n", sum.Hex, sum.Path)
	}
	return skill.Digest(hash.Sum(nil))
}

func revisionOf(digest skill.Digest, sums []Sum) skill.Digest {
	lines := []byte(digest.Hex() + "\n")
	for _, sum := range sums {
		if sum.Executable {
			lines = append(lines, sum.Path+"\n"...)
		}
	}
	return sha256.Sum256(lines)
}
